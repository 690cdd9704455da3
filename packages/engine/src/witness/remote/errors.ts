// What can go wrong with a control port. Nothing that the other end said is quoted.
import type { WitnessConfig } from "@fencewalk/core";
import type { Trouble } from "../../model/listener.ts";

export class ControlError extends Error {
  constructor(readonly trouble: Trouble) {
    super(trouble.detail);
  }
}

export function unreachable({ name, url }: WitnessConfig, code: string): Trouble {
  if (/CERT|ISSUER|SIGNATURE|INVALID_(CA|PURPOSE)/.test(code)) {
    return {
      detail: `The certificate of witness ${name} at ${url} is not trusted (${code}).`,
      fix: "Give it a valid one for that host, and name a private CA's certificate under ca.",
    };
  }
  const mayBeScheme = /^(EPROTO|ECONNRESET|ERR_SSL|HPE_)/.test(code);
  return {
    detail: `Witness ${name} is down, or cannot be reached at ${url} (${code}).`,
    fix: mayBeScheme
      ? "Check that it runs, and that url says https if it has --tls-cert and http if not."
      : "Start fencewalk witness there, and let this machine reach its control port directly.",
  };
}

export function badReply({ name, url }: WitnessConfig, status: number | undefined): Trouble {
  // 0.1.0 answers 401 to whatever does not show it the token.
  if (status === 401 || status === 426) {
    return {
      detail: `Witness ${name} runs another version of Fencewalk, or something before it wants a login (HTTP ${status}).`,
      fix: "Run the same version on the witness and here, and let requests reach it with no login.",
    };
  }
  if (status === 403) {
    return {
      detail: `Witness ${name} rejects the token.`,
      fix: "Set token to the one that it was started with.",
    };
  }
  if (status === 429) {
    return {
      detail: `Witness ${name} has no room for more audits.`,
      fix: "Run fewer at a time, or add a witness.",
    };
  }
  return {
    detail: `What answers at ${url} does not answer as witness ${name} should (HTTP ${status}).`,
    fix: "Check that url names its control port, and that it runs this version of Fencewalk.",
  };
}

export function forgedReply({ name, url }: WitnessConfig): Trouble {
  return {
    detail: `A reply from ${url} is not what witness ${name} said to that request.`,
    fix: "Check that url names its control port, and that nothing on the way changes or caches replies.",
  };
}

export function refusedTicket({ name, url }: WitnessConfig): Trouble {
  return {
    detail: `Witness ${name} takes new requests for repeats of earlier ones.`,
    fix: `Check that ${url} leads to one process only, and that nothing on the way repeats requests.`,
  };
}

export function sharedToken({ name, address }: WitnessConfig): Trouble {
  return {
    detail: `Witness ${name} shares its token with another, and what answers for it does not have the address ${address}, so it may be the other.`,
    fix: "Give each witness a token of its own, or entries for one witness the same url.",
  };
}

export function badCa({ name, ca }: WitnessConfig, flaw: string): Trouble {
  return {
    detail: `The ca of witness ${name}, ${ca}, ${flaw}.`,
    fix: "Name a PEM file with the CA's certificate.",
  };
}

export function restarted({ name }: WitnessConfig): Trouble {
  return {
    detail: `Witness ${name} restarted during the audit, and may have missed the token.`,
    fix: "Audit again. If it goes on, check that url leads to one process only.",
  };
}
