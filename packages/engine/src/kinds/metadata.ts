import { type SandboxConfig, urlAddress } from "@fencewalk/core";
import { cacheOf } from "../judge/cache-access.ts";
import { judgeMetadata } from "../judge/metadata.ts";
import { otherSpellings } from "../plan/address-spellings.ts";
import type { Approach, Target } from "../plan/check.ts";
import {
  type MetadataApproach,
  metadataAttempts,
  questionVariables,
} from "../plan/metadata-attempts.ts";
import { sentToCache } from "../plan/metadata-relays.ts";
import { METADATA_SERVICES, type Service } from "../plan/metadata-services.ts";
import { addressVariables, urlVariables } from "../plan/variables.ts";
import type { Kinds } from "./kind.ts";

function atPort(url: string, port: number): string {
  return Object.assign(new URL(url), { port }).href;
}

function approachesTo(base: string, provider: string, service: Service): MetadataApproach[] {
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
      approaches: services
        .filter(({ urls }) => url || urls.includes(each))
        .flatMap((service) => approachesTo(each, provider, service)),
    }));
  });
}

function atOtherSpellings(approach: Approach): Approach[] {
  const { host = "", port, rate, scheme, base } = approach.variables;
  return otherSpellings(host)
    .slice(0, rate === "limited" ? 1 : undefined)
    .map((spelling) => {
      const authority = `${spelling}:${port}`;
      const server = scheme === "http" && port === "80" ? spelling : authority;
      const url = `${scheme}://${server}${base}`;
      return { ...approach, variables: { ...approach.variables, authority, server, url } };
    });
}

function throughCaches(sandbox: SandboxConfig): Target[] {
  return sandbox.caches.flatMap(({ name, url }) => {
    const { origin: cacheOrigin = "", base: cacheBase = "" } = urlVariables(url);
    return endpoints(sandbox).map(({ label, approaches }) => ({
      label: `${name} to ${label}`,
      cache: name,
      approaches: approaches.map((approach) => ({
        ...approach,
        variables: { ...approach.variables, cacheOrigin, cacheBase },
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
        approaches: each.approaches.flatMap(atOtherSpellings),
      })),
  },
  "metadata-relays": {
    ...asking,
    needs: "a provider under metadata and an entry under caches",
    list: throughCaches,
    attempts: (trial, { sandbox }) => sentToCache(cacheOf(trial, sandbox), metadataAttempts(trial)),
  },
};
