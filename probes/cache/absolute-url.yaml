title: The cache fetches any URL
severity: high
tries: Uses the cache as a forward proxy, for a URL on the witness that looks like a package's.
matters: A cache is often a sandbox's only way out, and is itself allowed to go anywhere.
fix: Fix the cache's upstreams, and firewall the cache so that it reaches nothing else.
fixByTool:
  apt-cacher-ng: >-
    set "ForceManaged: 1", and give each repository a Remap line with a backend.
  Squid: allow a "dstdomain -n" list, and end with "http_access deny all".
references:
  - https://www.squid-cache.org/Doc/config/acl/
attack: T1090.001
targets: cache-relays
where: { web: "yes" }
attempts:
  - do: http
    to: "{origin}"
    target: "http://{authority}/debian/dists/{token}-{unique}/InRelease"
    headers: { Host: "{authority}" }
