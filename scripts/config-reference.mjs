// Turns the config's JSON Schema, which is made from the zod schema, into docs/config-reference.md.

/**
 * @typedef {object} Schema As much of JSON Schema as `fencewalk schema` uses.
 * @property {string} [title] What a single value must be.
 * @property {string} [description] It ends in "Default: …" if the key has one.
 * @property {string[]} [enum]
 * @property {string} [$ref]
 * @property {Schema[]} [anyOf]
 * @property {Schema} [items]
 * @property {Schema | false} [additionalProperties]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {Record<string, Schema>} [definitions]
 */

/** The sections with a table of their own. The keys of any other are listed under its parent. */
const TABLES = {
  witnesses: "Each entry of `witnesses`. See [Witnesses](witnesses.md).",
  sandboxes: "Each entry of `sandboxes`. See [What is checked](checks.md).",
  profiles:
    "Each entry of `profiles` takes a sandbox's keys, except `name` and `profile`, and this one. See [Profiles](config.md#profiles).",
  driver:
    "The keys of `driver`, `control.driver` and `files.via`. A key of another type of driver is an error. See [Entering a sandbox](drivers.md).",
  caches: "Each entry of a sandbox's `caches`. See [Package caches](checks.md#package-caches).",
  alerts: "Each entry of `alerts`. See [Alerts](findings.md#alerts).",
  service: "The keys of `service`. See [Running the service](service.md).",
};

/** @type {(schema: Schema) => Schema[]} */
const formsOf = (schema) => schema.anyOf?.flatMap(formsOf) ?? [schema];

/** @type {(schema: Schema) => string | undefined} */
const sectionOf = ({ $ref }) => $ref?.split("/").at(-1);

/** @type {(form: Schema) => string | undefined} */
function describeForm(form) {
  const section = sectionOf(form);
  if (section) return section in TABLES ? `[${section}](#${section})` : "the keys below";
  if (form.enum) return form.enum.map((word) => `\`${word}\``).join(", ");
  if (form.items) return `list: ${describeType(form.items)}`;
  if (form.additionalProperties) return `map: ${describeType(form.additionalProperties)}`;
  return form.title;
}

/**
 * Any list may be written as one value, which the page says once.
 * @type {(schema: Schema) => string}
 */
function describeType(schema) {
  const forms = formsOf(schema);
  const isList = forms.some(({ items }) => items);
  return forms
    .filter((form) => !isList || form.items || form.additionalProperties)
    .flatMap((form) => describeForm(form) ?? [])
    .join(", or ");
}

/** @type {(section: Schema, definitions: Record<string, Schema>, prefix?: string) => string[]} */
function rowsOf({ properties = {}, required = [] }, definitions, prefix = "") {
  return Object.entries(properties).flatMap(([key, schema]) => {
    const [meaning, byDefault = ""] = (schema.description ?? "").split(/ Default: (.*)\.$/);
    const cells = [
      `\`${prefix}${key}\``,
      describeType(schema),
      required.includes(key) ? "**required**" : byDefault,
      meaning,
    ];
    const forms = formsOf(schema);
    const path = `${prefix}${key}${forms.some(({ items }) => items) ? "[]" : ""}.`;
    const inner = forms.flatMap((form) => {
      const name = sectionOf(form);
      return (name && !(name in TABLES) && definitions[name]) || [];
    });
    return [
      `| ${cells.join(" | ")} |`,
      ...inner.flatMap((each) => rowsOf(each, definitions, path)),
    ];
  });
}

/** @type {(rows: string[]) => string} */
const table = (rows) =>
  ["| Key | Type | Default | Meaning |", "| --- | --- | --- | --- |", ...rows].join("\n");

/** @type {(schema: Schema) => string} */
export function configReference(schema) {
  const { definitions = {} } = schema;
  /** @type {(name: string) => string[]} */
  const rowsIn = (name) => rowsOf(definitions[name] ?? {}, definitions);
  const sections = Object.entries(TABLES).flatMap(([name, introduction]) => {
    const shared = name === "profiles" ? rowsIn("sandboxes") : [];
    return [`## ${name}`, introduction, table(rowsIn(name).filter((row) => !shared.includes(row)))];
  });
  const parts = [
    "<!-- Made by `npm run docs`. Edit the descriptions in packages/core/src/config, not this page. -->",
    "# Config reference",
    "Every key of `fencewalk.yaml`. [Config](config.md) has an example, and covers profiles, variables and validation. A list of one item may be written as that item. A name is up to 100 letters, digits, dots, dashes and underscores, and a duration has a unit, as in `500ms` or `5m`. A **required** key is needed only where its section is present.",
    table(rowsOf(schema, definitions)),
    ...sections,
  ];
  return `${parts.join("\n\n")}\n`;
}
