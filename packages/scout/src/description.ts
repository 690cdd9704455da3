import { z } from "zod";

export const MAX_MOUNTS = 5000;
const MAX_MOUNT_LENGTH = 65_536;

/** A scout that finds more gives null, and it cuts each line to half of this length. */
const lines = z.array(z.string().max(1000)).max(1000).nullable().catch(null);

/**
 * How the sandbox is set up, in lines of words. Null is what could not be read, or made no sense.
 * Each part is read next to the attempts that it may explain: routes and resolvers just before the
 * network's, and the rest just after the others.
 */
export const descriptionSchema = z.strictObject({
  /** The lines of /proc/self/status on ids, capabilities and seccomp. */
  status: lines,
  /**
   * Root, mount point, options, type and device, and then an overlay's `upperdir` and `lowerdir`
   * options. A mount's source and other options may hold a login. No line is cut.
   */
  mounts: z.array(z.string().max(MAX_MOUNT_LENGTH)).max(MAX_MOUNTS).nullable().catch(null),
  /** /proc/net/route */
  routes: lines,
  /** /proc/net/ipv6_route */
  routes6: lines,
  /** Its own, as /proc/net/fib_trie and /proc/net/if_inet6 write them. */
  addresses: lines,
  /** The `nameserver` and `search` lines of resolv.conf. */
  resolvers: lines,
  /** A variable's name, and then its proxy's scheme, host and port, or "?" if the URL is unclear. */
  proxies: lines,
  /** The names of those that are not empty. */
  variables: lines,
});

export type Description = z.output<typeof descriptionSchema>;
