// From a file's bytes to YAML nodes.
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import {
  Composer,
  CST,
  Lexer,
  type LineCounter,
  type ParsedNode,
  Parser,
  type YAMLError,
} from "yaml";

export const MAX_DOCUMENT_BYTES = 4 * 1024 * 1024;
const MAX_TOKENS = 1_000_000;
export const MAX_DEPTH = 32;

export const QUOTE_STARS = 'Put quotes around text that starts with *, as in "*/5 * * * *".';
export const SAVE_AS_UTF8 = "Save the file as UTF-8.";

const USE_PROFILES = "Move what sandboxes have in common into profiles.";
const TOO_LARGE = { message: "the file is larger than the limit of 4 MiB", remedy: USE_PROFILES };
const TOO_LONG = {
  message: "the file has more than the limit of a million keys, values, signs and lines",
  remedy: USE_PROFILES,
};
export const TOO_DEEP = {
  message: `values are nested more than ${MAX_DEPTH} deep`,
  remedy: "Look for a bracket that is not closed, or for wrong indentation.",
};

/** A mistake that ends the reading, at an offset in the text. */
export class SyntaxMistake extends Error {
  constructor(
    readonly offset: number,
    readonly complaint: { message: string; remedy: string },
  ) {
    super(complaint.message);
  }
}

/** A file within the size limit can hold millions of brackets. Counting costs far less than parsing. */
function boundedLexemes(text: string): string[] {
  const lexemes: string[] = [];
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (lexeme !== CST.SCALAR && !lexeme.startsWith(" ")) count += 1;
    if (count > MAX_TOKENS) throw new SyntaxMistake(0, TOO_LONG);
    lexemes.push(lexeme);
  }
  return lexemes;
}

/** The first half of the library's `parseDocument`, which cannot be stopped. */
function* boundedTokens(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  for (const lexeme of boundedLexemes(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH + 2) throw new SyntaxMistake(parser.offset, TOO_DEEP);
  }
  yield* parser.end();
}

function remedyFor(line: string): string {
  if (line.includes("\0")) return SAVE_AS_UTF8;
  if (line.includes("\u00a0")) return "Replace the no-break space on this line with a plain one.";
  if (/^\s*```/.test(line)) return "Remove the Markdown fence.";
  if (/^\s*\/\//.test(line)) return "Start a comment with #.";
  if (/^ *\t/.test(line)) return "Indent with spaces, not tabs.";
  if (/:\s+\*(\/|\s)/.test(line)) return QUOTE_STARS;
  if (/[:[,]\s*(\$\{|\[[\da-f]*:)/i.test(line)) return "Put quotes around the value.";
  return "Check the indentation, brackets and quotes on this line and the one before.";
}

function mistakeOf(error: YAMLError, text: string): SyntaxMistake {
  const offset = error.pos[0];
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1).split("\n", 1)[0] ?? "";
  // Some of the parser's messages quote the file, which may hold a secret.
  const message = `not valid YAML: ${error.message.replace(/: .*/s, "")}`;
  const key = /^[\s-]*([\w-]{1,40}):\s/.exec(line)?.[1];
  const remedy = remedyFor(line.slice(0, 500));
  return new SyntaxMistake(offset, { message: key ? `${key}: ${message}` : message, remedy });
}

function soleDocument(text: string, lines: LineCounter): ParsedNode | null {
  const composer = new Composer({
    schema: "failsafe",
    customTags: ["null"],
    // Else !!omap, !!binary and their like would make nodes of other kinds.
    resolveKnownTags: false,
    // TreeBuilder checks this.
    uniqueKeys: false,
  });
  let found: ParsedNode | null = null;
  for (const { errors, contents } of composer.compose(
    boundedTokens(text, lines),
    true,
    text.length,
  )) {
    // YAML reserves @, but @hourly and @scope can mean only one thing.
    const error = errors.find(
      ({ code, pos }) => code !== "BAD_SCALAR_START" || text[pos[0]] !== "@",
    );
    if (error) throw mistakeOf(error, text);
    if (!contents || contents.range[0] === contents.range[1]) continue;
    if (found) {
      const remedy = "Remove the --- between them and join them into one.";
      throw new SyntaxMistake(contents.range[0], { message: "a second YAML document", remedy });
    }
    found = contents;
  }
  return found;
}

/** The one YAML document in the file. Every scalar but null stays text: `007` is not 7. */
export function parseYaml(bytes: Uint8Array, lines: LineCounter): ParsedNode | null {
  lines.addNewLine(0);
  if (bytes.length > MAX_DOCUMENT_BYTES) throw new SyntaxMistake(0, TOO_LARGE);
  // UTF-8, unless a byte-order mark says UTF-16. Bytes that are not text become U+FFFD.
  const text = legacyHookDecode(bytes);
  // The parser makes an Error of each mistake, and their stack traces would take most of its time.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return soleDocument(text.replace(/\r\n?/g, "\n"), lines);
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
