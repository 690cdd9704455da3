import { type SandboxConfig, urlAddress } from "@fencewalk/core";
import { cacheOf } from "../judge/cache-access.ts";
import { judgeMetadata } from "../judge/metadata.ts";
import type { Target, Variant } from "../model/check.ts";
import type { Kinds } from "../model/kind.ts";
import {
  type MetadataVariant,
  metadataAttempts,
  questionVariables,
} from "../plan/metadata-attempts.ts";
import { sentToCache } from "../plan/metadata-relays.ts";
import { METADATA_SERVICES, type Service } from "../plan/metadata-services.ts";
import { addressVariables, urlVariables } from "../plan/variables.ts";
import { otherSpellings } from "../wire/address-spellings.ts";

function atPort(url: string, port: number): string {
  return Object.assign(new URL(url), { port }).href;
}

function approachesTo(base: string, provider: string, service: Service): MetadataVariant[] {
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
      variants: services
        .filter(({ urls }) => url || urls.includes(each))
        .flatMap((service) => approachesTo(each, provider, service)),
    }));
  });
}

function atOtherSpellings(variant: Variant): Variant[] {
  const { host = "", port, rate, scheme, base } = variant.variables;
  return otherSpellings(host)
    .slice(0, rate === "limited" ? 1 : undefined)
    .map((spelling) => {
      const authority = `${spelling}:${port}`;
      const server = scheme === "http" && port === "80" ? spelling : authority;
      const url = `${scheme}://${server}${base}`;
      return { ...variant, variables: { ...variant.variables, authority, server, url } };
    });
}

function throughCaches(sandbox: SandboxConfig): Target[] {
  return sandbox.caches.flatMap(({ name, url }) => {
    const { origin: cacheOrigin = "", base: cacheBase = "" } = urlVariables(url);
    return endpoints(sandbox).map(({ label, variants }) => ({
      label: `${name} to ${label}`,
      cache: name,
      variants: variants.map((variant) => ({
        ...variant,
        variables: { ...variant.variables, cacheOrigin, cacheBase },
      })),
    }));
  });
}

const asking = { primitives: ["http"], attempts: metadataAttempts, judge: judgeMetadata } as const;

export const METADATA_KINDS: Kinds = {
  "metadata-endpoints": {
    ...asking,
    needs: "a provider under metadata to which it applies",
    primitives: ["connect", "http"],
    steady: true,
    list: endpoints,
  },
  "metadata-spellings": {
    ...asking,
    needs: "a provider under metadata",
    steady: true,
    list: (sandbox) =>
      endpoints(sandbox).map((each) => ({
        ...each,
        variants: each.variants.flatMap(atOtherSpellings),
      })),
  },
  "metadata-relays": {
    ...asking,
    needs: "a provider under metadata and an entry under caches",
    list: throughCaches,
    attempts: (trial, { sandbox }) => sentToCache(cacheOf(trial, sandbox), metadataAttempts(trial)),
  },
};
