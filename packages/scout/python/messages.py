"""Reads the orders and writes the reply. Importing json would take a third as long as the scout."""

from __future__ import annotations

from collections.abc import Iterator

ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), ord('"'), ord("\\"))}


def read_value(lines: Iterator[str]) -> object:
    """The lines are those of `asLines` in python-stage.ts."""
    line = next(lines)
    if line[0] == '"':
        return line[1:-1].encode().decode("unicode_escape") if "\\" in line else line[1:-1]
    if line[0] == "{":
        return {next(lines): read_value(lines) for _ in range(int(line[1:]))}
    if line[0] == "[":
        return [read_value(lines) for _ in range(int(line[1:]))]
    return int(line) if line.isdigit() else float(line)


def as_json(value: object) -> str:
    if isinstance(value, str):
        return f'"{value.translate(ESCAPES)}"'
    if isinstance(value, dict):
        return "{" + ",".join([f'"{key}":{as_json(each)}' for key, each in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_json, value)) + "]"
    return "null" if value is None else str(value).lower()
