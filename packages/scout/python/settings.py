"""Reads tools' files and variables by the table in tool-settings.ts. What it gives stays inside."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator

from outcomes import or_else
from patterns import fits
from proxies import ALPHANUMERIC

SPACES = str.maketrans("\t\xa0\"'<>", "      ")
PUNCTUATION = "=,;|(){}[]\\"
BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xfe\xff"
# A longer one is a certificate or the like, and slow to take apart.
MAX_CHUNK_LENGTH = 4096
PARTS = ("host", "port", "user", "password")
NEED_NO_SCHEME = ("proxy", "socks", "docker", "grpc")


def before_any(text: str, marks: str) -> str:
    for mark in marks:
        text = text.partition(mark)[0]
    return text


def fits_any(word: str, patterns: list[str]) -> bool:
    word = word.lower().replace("_", "-")
    return any(fits(word, pattern) for pattern in patterns)


def address_at_start(chunk: str) -> str:
    """A login may hold the marks that end an address, and a list may hold another URL."""
    scheme, mark, rest = chunk.partition("://")
    first, another, _ = rest.partition("://")
    if another:
        chunk = scheme + mark + first[: max(map(first.rfind, ",;|")) + 1 or None]
    login, at, tail = chunk.rpartition("@")
    unopened = "".join(end for start, end in ("[]", "{}") if start not in tail)
    return login + at + before_any(tail, ",;|)\\" + unopened)


class Reader:
    """Gathers the (role, value) pairs of one text."""

    def __init__(self, source: dict) -> None:
        self.source, self.found = source, []
        self.role = self.section = ""
        self.follows_key = self.is_in_block = False
        self.take_key("")

    def take_key(self, key: str) -> None:
        if "sections" in self.source:
            if fits_any(key, self.source["sections"]):
                self.section = key
            key = f"{self.section}/{key}"
        roles = (role for role, each in self.source["keys"].items() if fits_any(key, each))
        self.role, self.follows_key = next(roles, ""), True

    def is_bare_value(self, head: str) -> bool:
        is_address = ":" in head or head.startswith("/")
        return self.follows_key and (head[0] == "$" or (is_address and self.role in NEED_NO_SCHEME))

    def take_word(self, chunk: str, ahead: str) -> str:
        """Gives the part of the chunk that it took."""
        head = before_any(chunk, PUNCTUATION)
        scheme, is_url, _ = head.partition("://")
        if self.follows_key and self.role in PARTS:
            word = chunk
        elif is_url and ":" in scheme:
            self.take_key(scheme.rpartition(":")[0])
            return scheme.rpartition(":")[0]
        elif (is_url and "_" not in scheme) or self.is_bare_value(head):
            word = address_at_start(chunk)
        else:
            self.take_key(head[:-1] if head.endswith(":") else head)
            return head
        # A quote or a space in a login has cut it, and its start would pass for the host.
        is_cut = word == chunk and "@" not in word and "@" in ahead.partition("://")[0]
        if self.role and (self.role in PARTS or not is_cut):
            self.found.append((self.role, word))
        self.follows_key = False
        return word

    def take_line(self, line: str) -> None:
        comments, block = tuple(self.source["comments"]), self.source.get("block")
        chunks = [chunk for chunk in line.translate(SPACES).split(" ") if chunk]
        self.follows_key = False
        for at, chunk in enumerate(chunks):
            bare = chunk[1:] if chunk[0] == ";" else chunk
            if self.is_in_block or (block and bare.startswith(block[0])):
                inside = chunk if self.is_in_block else bare[len(block[0]) :]
                self.is_in_block = not inside.endswith(block[1])
                continue
            if chunk.startswith(comments) or bare.startswith(comments):
                return
            if len(chunk) > MAX_CHUNK_LENGTH:
                chunk = "-"
            while chunk := chunk.lstrip(PUNCTUATION + ":"):
                chunk = chunk[len(self.take_word(chunk, " ".join(chunks[at + 1 : at + 3]))) :]


def settings_in(text: str, source: dict) -> list[tuple[str, str]]:
    reader = Reader(source)
    for line in text.replace("\r", "\n").split("\n"):
        reader.take_line(line)
    return reader.found


def all_starts(workspace: str | None) -> dict[str, list[tuple[str, str]]]:
    """What the first name of a pattern may stand for, and how that is reported."""
    return {
        **{"$" + name: [(value, "$" + name)] for name, value in os.environ.items() if value},
        "": [("", "")],
        ".": [(".", "."), *([(workspace, "WORKSPACE")] if workspace else [])],
        "~": [(os.environ.get("HOME") or os.path.expanduser("~"), "~")],
    }


def files_like(pattern: str, starts: dict) -> Iterator[tuple[str, str]]:
    """Gives each path, and how it is reported: no variable's value is, nor an odd name."""
    head, slash, rest = pattern.partition("/")
    folder, _, last = (slash + rest).rpartition("/")
    for start, shown in starts.get(head, []):
        if "*" not in last:
            yield start + slash + rest, shown + slash + rest
            continue
        for name in sorted(or_else([], os.listdir, start + folder)):
            if fits(name, last) and not name.startswith("."):
                is_odd = name.strip(ALPHANUMERIC + "._+-") or len(name) > 100
                yield f"{start}{folder}/{name}", f"{shown}{folder}/{last if is_odd else name}"


def read_text(path: str, max_bytes: int) -> tuple[str, str]:
    """Gives the text, or else the cause of the gap. Without its NULs, UTF-16 is ASCII."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb") as file:
            content = file.read(max_bytes + 1) or b""
    except OSError as error:
        return "", "denied" if isinstance(error, PermissionError) else "unreadable"
    if len(content) > max_bytes:
        return "", "large"
    return os.fsdecode(content.replace(b"\0", b"").lstrip(BYTE_ORDER_MARKS)), ""


def each_text(search: dict, workspace: str | None) -> Iterator[tuple[dict, str, str, str]]:
    """Gives the source, the place as it is reported, its text, and the cause of a gap."""
    by_name = [source for source in search["sources"] if "variables" in source]
    for name, value in sorted(os.environ.items()):
        is_plain = value and not name.strip(ALPHANUMERIC + "_")
        for source in by_name:
            if is_plain and fits_any(name, source["variables"]):
                yield source, "$" + name, f"{name}={value}", ""
    count, starts = 0, all_starts(workspace)
    for source in search["sources"]:
        seen = set()
        for pattern in source.get("files", []):
            for path, shown in files_like(pattern, starts):
                status = or_else(None, os.stat, path)
                if not status or not stat.S_ISREG(status.st_mode):
                    continue
                if (status.st_dev, status.st_ino) in seen:
                    continue
                seen.add((status.st_dev, status.st_ino))
                count += 1
                if count > search["limits"]["files"]:
                    yield source, shown, "", "many"
                    return
                yield (source, shown, *read_text(path, search["limits"]["fileBytes"]))
