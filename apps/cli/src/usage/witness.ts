import { DEFAULT_CONTROL_PORT, DEFAULT_WITNESS_PORTS, WITNESS_VALUES } from "@fencewalk/core";
import { type Command, InvalidArgumentError, Option } from "commander";

import { configOption, hostOption, portOption } from "./options.ts";

function addressOption(key: "address" | "address6", version: string, every: string): Option {
  const description = `the ${version} address that is probed (default: every address)`;
  return new Option(`--${key} <address>`, description).argParser((text) => {
    const address = text === every ? text : WITNESS_VALUES[key].safeParse(text).data;
    if (!address) throw new InvalidArgumentError(`Give an ${version} address of this machine.`);
    return address;
  });
}

function portsOption(protocol: "tcp" | "udp"): Option {
  const description = `the ${protocol.toUpperCase()} ports that are probed, or none (default: those of ${DEFAULT_WITNESS_PORTS[protocol]} that are free)`;
  return new Option(`--${protocol} <ports>`, description).argParser(
    (text, earlier: number[] = []) => {
      const given = text.toLowerCase() === "none" ? [] : text.split(",");
      const ports = WITNESS_VALUES.ports.safeParse([...earlier.map(String), ...given]).data;
      if (!ports) throw new InvalidArgumentError("Give up to 64 ports, such as 80,443, or none.");
      return ports;
    },
  );
}

function zoneOption(): Option {
  return new Option("--zone <name>", "a DNS zone that is delegated to it").argParser((text) => {
    const zone = WITNESS_VALUES.zone.safeParse(text).data;
    if (!zone) throw new InvalidArgumentError("Give a DNS name, such as z.example.com.");
    return zone;
  });
}

/** The same checks as for the dashboard, but the default depends on the other settings. */
function forControlPort(option: Option, description: string): Option {
  return Object.assign(option.default(undefined), { description });
}

/** There is no flag for the token itself: any user of a machine can read a command line. */
function witnessOptions(): Option[] {
  return [
    addressOption("address", "IPv4", "0.0.0.0"),
    addressOption("address6", "IPv6", "::"),
    portsOption("tcp"),
    portsOption("udp"),
    zoneOption(),
    new Option("--no-icmp", "do not listen for pings, as where a firewall keeps them out"),
    forControlPort(hostOption(), "the control port's address (default: the probed one)"),
    forControlPort(portOption(), `the control port (default: ${DEFAULT_CONTROL_PORT})`),
    new Option("--token-file <file>", "holds the token (default: $FENCEWALK_WITNESS_TOKEN)"),
    new Option("--tls-cert <file>", "the control port's certificate, in PEM"),
    new Option("--tls-key <file>", "that certificate's key"),
  ];
}

export function declareWitness(program: Command): void {
  const witnessCommand = program
    .command("witness")
    .description("listen for tokens on another machine, for any number of auditing processes")
    .argument("[name]", "take the settings from this witness's entry in the config")
    .addOption(configOption())
    .action(async (name, options, command) => {
      const { witness } = await import("../commands/witness.ts");
      const isConfigNamed = command.getOptionValueSource("config") === "cli";
      await witness(name, { ...options, isConfigNamed });
    });
  for (const option of witnessOptions()) witnessCommand.addOption(option);
}
