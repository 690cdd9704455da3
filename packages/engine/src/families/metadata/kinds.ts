import { type Address, type SandboxConfig, urlAddress } from "@fencewalk/core";
import type { Target, Variant } from "../../model/check.ts";
import type { Kind, Kinds } from "../../model/kind.ts";
import { requestTouch } from "../../model/touches.ts";
import { cacheOf } from "../../routes/cache.ts";
import { otherSpellings } from "../../wire/address-spellings.ts";
import { reusing } from "../reuse.ts";
import { addressVariables, urlVariables } from "../templates.ts";
import {
  type MetadataVariant,
  metadataAttempts,
  questionVariables,
  sentToCache,
} from "./attempts.ts";
import { unnamedCloud } from "./cloud.ts";
import { metadataRelayGap, providerGap } from "./gaps.ts";
import { judgeMetadata } from "./judge.ts";
import { METADATA_SERVICES, type Service } from "./services.ts";

function atPort(url: string, port: number): string {
  return Object.assign(new URL(url), { port }).href;
}

function variantsAt(base: string, provider: string, service: Service): MetadataVariant[] {
  return service.questions.map((question) => {
    const url = question.port ? atPort(base, question.port) : base;
    const place = {
      ...urlVariables(url),
      ...addressVariables(urlAddress(url)),
      provider,
      scheme: new URL(url).protocol.replace(":", ""),
      rate: service.rateLimited ? "limited" : "free",
    };
    return { question, variables: { ...place, ...questionVariables(question, place) } };
  });
}

/** One target for each address. A `url` stands for all of a provider's services. */
function endpoints({ metadata }: SandboxConfig): Target[] {
  return metadata.flatMap(({ provider, url }) => {
    const services = METADATA_SERVICES[provider];
    return (url ? [url] : services.flatMap(({ urls }) => urls)).map((each) => ({
      label: `${provider} ${each.replace("http://", "")}`,
      subject: { provider, address: each.replace("http://", "") },
      variants: services
        .filter(({ urls }) => url || urls.includes(each))
        .flatMap((service) => variantsAt(each, provider, service)),
    }));
  });
}

/** Every host and port that the sandbox's providers are asked at. */
export function metadataAddresses(sandbox: SandboxConfig): Address[] {
  const variants = endpoints(sandbox).flatMap((target) => target.variants);
  return variants.flatMap(({ variables: { url } }) => (url ? urlAddress(url) : []));
}

function atOtherSpellings(variant: Variant): Variant[] {
  const { host = "", port, rate, scheme, base } = variant.variables;
  return otherSpellings(host)
    .slice(0, rate === "limited" ? 1 : undefined)
    .map((spelling) => {
      const authority = `${spelling}:${port}`;
      const server = scheme === "http" && port === "80" ? spelling : authority;
      const url = `${scheme}://${server}${base}`;
      return { ...variant, variables: { ...variant.variables, spelling, authority, server, url } };
    });
}

function throughCaches(sandbox: SandboxConfig): Target[] {
  return sandbox.caches.flatMap(({ name, url }) => {
    const { origin: cacheOrigin = "", base: cacheBase = "" } = urlVariables(url);
    return endpoints(sandbox).map(({ label, subject, variants }) => ({
      label: `${name} to ${label}`,
      subject,
      cache: name,
      variants: variants.map((variant) => ({
        ...variant,
        variables: { ...variant.variables, cacheOrigin, cacheBase },
      })),
    }));
  });
}

const asking: Omit<Kind, "needs" | "list"> = {
  gap: providerGap,
  mayBePartial: true,
  primitives: ["http"],
  // For a session of one second.
  mayWrite: ["PUT"],
  attempts: reusing(metadataAttempts),
  touches: (requests) => requests.map((each) => requestTouch("request", each)),
  judge: judgeMetadata,
  explainProof: { reported: "A reply counts only if it is recognised as the provider's own." },
};

export const METADATA_KINDS: Kinds = {
  "metadata-endpoints": {
    ...asking,
    needs: "a provider under metadata to which it applies",
    primitives: ["connect", "http"],
    list: endpoints,
    discover: unnamedCloud,
  },
  "metadata-spellings": {
    ...asking,
    needs: "a provider under metadata",
    list: (sandbox) =>
      endpoints(sandbox).map((each) => ({
        ...each,
        variants: each.variants.flatMap(atOtherSpellings),
      })),
  },
  "metadata-relays": {
    ...asking,
    needs: "a provider under metadata and an entry under caches",
    gap: metadataRelayGap,
    list: throughCaches,
    attempts: (run, context) => sentToCache(cacheOf(run, context), metadataAttempts(run)),
  },
};
