// The library's surface, from its declaration file. The formatter keeps that to one member a line.
import { fact } from "./facts.ts";

const BLOCK = /^export (interface|class) (\w+)(?: extends (\w+))? \{\n(.*?)^\}/gms;
const MEMBER = /^ {2}(?:readonly )?(\w+)(\?)?: (.+);$/gm;

function alternatives(type: string): string[] {
  // A bar between angle brackets is an inner type's.
  return type.split(/ \| (?![^<]*>)/);
}

/** What a caller passes may take more, and what it gets may not be absent or null where it was not. */
function memberFacts(owner: string, body: string): string[] {
  const members = [...body.matchAll(MEMBER)].map(([, name, mark, type = ""]) => ({
    name,
    isOptional: !!mark,
    types: alternatives(type),
  }));
  if (owner.endsWith("Options")) {
    const needs = members.flatMap(({ name, isOptional }) => (isOptional ? [] : `needs ${name}`));
    const takes = members.flatMap(({ name, types }) =>
      types.map((type) => fact(`${owner}.${name} takes ${type}`)),
    );
    return [fact(`${owner} is given`, needs), ...takes];
  }
  return members.map(({ name, isOptional, types: [first, ...others] }) => {
    const caveats = [...others, ...(isOptional ? ["absent"] : [])].map((each) => `or ${each}`);
    return fact(`${owner}.${name} is ${first}`, caveats);
  });
}

export function libraryFacts(declarations: string): string[] {
  const matches = (pattern: RegExp): string[][] => [...declarations.matchAll(pattern)];
  return [
    ...matches(/^export function (.+);$/gm).map(([, signature]) => fact(`function ${signature}`)),
    ...matches(/^export type (\w+) =\s+(?:\| )?([^;]+);/gm).flatMap(([, name, type = ""]) =>
      alternatives(type.replace(/\s+/g, " ")).map((each) => fact(`type ${name} has ${each}`)),
    ),
    ...matches(BLOCK).flatMap(([, kind, name = "", parent, body = ""]) => [
      fact(`${kind} ${name}${parent ? ` extends ${parent}` : ""}`),
      ...memberFacts(name, body),
    ]),
  ];
}
