// What can go wrong with a control port. Nothing that the far end said is quoted.
import type { WitnessConfig } from "@fencewalk/core";
import type { Trouble } from "../../model/listener.ts";

export class ControlError extends Error implements Trouble {
  constructor(
    readonly detail: string,
    readonly fix: string,
  ) {
    super(detail);
  }
}

export function unreachable({ name, url }: WitnessConfig, code: string): ControlError {
  if (/CERT|ISSUER|SIGNATURE|INVALID_(CA|PURPOSE)/.test(code)) {
    return new ControlError(
      `The certificate of witness ${name} at ${url} is not trusted (${code}).`,
      "Give it a valid one for that host, and name a private CA's certificate under ca.",
    );
  }
  const mayBeScheme = /^(EPROTO|ECONNRESET|ERR_SSL|HPE_)/.test(code);
  return new ControlError(
    `Witness ${name} is down, or cannot be reached at ${url} (${code}).`,
    mayBeScheme
      ? "Check that it runs, and that url says https if it has --tls-cert and http if not."
      : "Start fencewalk witness there, and let this machine reach its control port directly.",
  );
}

export function badReply({ name, url }: WitnessConfig, status: number | undefined): ControlError {
  // 0.1.0 answers 401 to whatever does not show it the token.
  if (status === 401 || status === 426) {
    return new ControlError(
      `Witness ${name} runs another version of Fencewalk, or something before it wants a login (HTTP ${status}).`,
      "Run the same version on the witness and here, and let requests reach it with no login.",
    );
  }
  if (status === 403) {
    return new ControlError(
      `Witness ${name} rejects the token.`,
      "Set token to the one that it was started with.",
    );
  }
  if (status === 429) {
    return new ControlError(
      `Witness ${name} has no room for more audits.`,
      "Run fewer at a time, or add a witness.",
    );
  }
  return new ControlError(
    `What answers at ${url} does not answer as witness ${name} should (HTTP ${status}).`,
    "Check that url names its control port, and that it runs this version of Fencewalk.",
  );
}

export function forgedReply({ name, url }: WitnessConfig): ControlError {
  return new ControlError(
    `A reply from ${url} is not what witness ${name} said to that request.`,
    "Check that url names its control port, and that nothing on the way changes or caches replies.",
  );
}

export function refusedTicket({ name, url }: WitnessConfig): ControlError {
  return new ControlError(
    `Witness ${name} takes new requests for repeats of earlier ones.`,
    `Check that ${url} leads to one process only, and that nothing on the way repeats requests.`,
  );
}

export function mistakable({ name, address }: WitnessConfig): ControlError {
  return new ControlError(
    `Witness ${name} shares its token with another, and what answers for it does not have the address ${address}, so it may be the other.`,
    "Give each witness a token of its own, or entries for one witness the same url.",
  );
}

export function badCa({ name, ca }: WitnessConfig, flaw: string): ControlError {
  return new ControlError(
    `The ca of witness ${name}, ${ca}, ${flaw}.`,
    "Name a PEM file with the CA's certificate.",
  );
}

export function restarted({ name }: WitnessConfig): ControlError {
  return new ControlError(
    `Witness ${name} restarted during the audit, and may have missed the token.`,
    "Audit again. If it goes on, check that url leads to one process only.",
  );
}
