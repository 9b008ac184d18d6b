"""Where each key and value of a TOML text stands, which `tomllib` does not tell."""

from __future__ import annotations

import re
import tomllib
from dataclasses import dataclass

Address = tuple[str | int, ...]

STRING = r""""{3}(?:[^"\\]++|\\.|"(?!""))*+"{3,5}|'{3}.*?'{3,5}|"(?:[^"\\]++|\\.)*+"|'[^']*+\'"""
_TOKEN = re.compile(rf"""\#[^\n]*+|({STRING}|[\[\]{{}},=\n]|[^\s\[\]{{}},="'\#]++)""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:\s+|u.{4}|U.{8}|x..|.)")


@dataclass(frozen=True, slots=True)
class Place:
    key: int
    value: int
    raw: str = ""  # a string or number as it was typed

    def offset(self, column: int) -> int:
        """Where the character at `column` of the value stands in the file."""
        raw = self.raw
        at = 3 + (raw[3:4] == "\n") if raw[:3] in ('"""', "'''") else int(raw[:1] in ("'", '"'))
        while at < len(raw):
            escape = _ESCAPE.match(raw, at) if raw[0] == '"' else None
            if not (escape and escape[0][1].isspace()):  # that joins lines, and stands for nothing
                if column == 0:
                    break
                column -= 1
            at = escape.end() if escape else at + 1
        return self.value + at


def places(text: str) -> dict[Address, Place]:
    """The place of every table and value of a text that is known to be valid."""
    tokens = [(match[1], match.start()) for match in _TOKEN.finditer(text) if match[1]]
    tokens.append(("\n", len(text)))
    found: dict[Address, Place] = {}
    lengths: dict[Address, int] = {}
    at = 0

    def names(end: str) -> list[str]:
        nonlocal at
        parts: list[str] = []
        while (token := tokens[at][0]) != end:
            if token[0] in "'\"":
                parts.append(tomllib.loads(f"key = {token}")["key"] if "\\" in token else token[1:-1])
            else:
                parts += filter(None, token.split("."))
            at += 1
        at += 1
        return parts

    def pair(table: Address) -> None:
        start, address = tokens[at][1], table
        for name in names("="):
            address += (name,)
            found.setdefault(address, Place(start, start))
        value(address, start)

    def value(address: Address, key: int) -> None:
        nonlocal at
        token, start = tokens[at]
        at += 1
        found[address] = Place(key, start, token)
        closing, count = {"[": "]", "{": "}"}.get(token), 0
        if not closing:
            while tokens[at][0] not in ",]}\n":  # a date and a time, with a space between
                at += 1
            return
        while tokens[at][0] != closing:
            if tokens[at][0] in ",\n":
                at += 1
            elif closing == "}":
                pair(address)
            else:
                value((*address, count), tokens[at][1])
                count += 1
        at += 1

    def header() -> Address:
        nonlocal at
        start, repeated = tokens[at][1], tokens[at + 1][0] == "["
        at += 1 + repeated
        path = names("]")
        at += repeated
        address: Address = ()
        for depth, name in enumerate(path, 1):
            address += (name,)
            found.setdefault(address, Place(start, start))
            if repeated and depth == len(path):
                lengths[address] = lengths.get(address, 0) + 1
            if address in lengths:
                address += (lengths[address] - 1,)
                found.setdefault(address, Place(start, start))
        return address

    table: Address = ()
    while at < len(tokens):
        if tokens[at][0] == "\n":
            at += 1
        elif tokens[at][0] == "[":
            table = header()
        else:
            pair(table)
    return found
