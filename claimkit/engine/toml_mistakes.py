"""The usual reasons why a claim file is not valid TOML, and what to say about each."""

from __future__ import annotations

import re

from claimkit.engine.diagnostics import Fault, SourceText
from claimkit.engine.toml_places import STRING

_ODD_SPACE = "[\u00a0\u2000-\u200b\u202f\u205f\u3000\ufeff]"


def with_plain_spaces(text: str) -> str:
    """Pasted text has other spaces than TOML allows between its keys and values."""
    if text.isascii() or not re.search(_ODD_SPACE, text):
        return text
    return re.sub(rf"(#[^\n]*|{STRING})|{_ODD_SPACE}", lambda match: match[1] or " ", text, flags=re.DOTALL)


def syntax_fault(source: SourceText, message: str) -> Fault:
    cause, _, place = message.rpartition(" (at ")
    numbers = [int(number) for number in re.findall(r"\d+", place)]
    at = source.offset_of(numbers[0]) + numbers[1] - 1 if numbers else len(source.text.rstrip())
    start = source.offset_of(source.line_of(at))
    line = source.text[start : source.offset_of(source.line_of(at) + 1)].rstrip("\n")
    advice, column = _advice(cause, line, at - start)
    return source.fault(f"not valid TOML: {advice or cause[:1].lower() + cause[1:]}", start + column)


def _advice(cause: str, line: str, at: int) -> tuple[str, int]:
    here = line[at : at + 1]
    if ("Unescaped" in cause or "hex value" in cause) and "\\" in line[:at]:
        advice = "in double quotes a backslash starts an escape; put LaTeX in single quotes: '$...$'"
        return advice, line.rindex("\\", 0, at)
    if line.startswith("```"):
        return "leave out the lines of Markdown around the text", 0
    if here and here in "“”‘’„«":
        return f"{here} is a curly quote; type a straight one", at
    if cause.startswith(("Illegal character '\\n'", "Unterminated string", 'Expected "\'"', "Found invalid")):
        if curly := re.search("[“”‘’]\\W*$", line):
            return f"{curly[0][0]} is a curly quote; type a straight one", curly.start()
        if here in ("", "\n"):
            return "the quotes are not closed; text over several lines goes in triple quotes", at
    if comma := re.search(r"=\s*[-+]?[0-9]+(,)[0-9]", line):
        return "a decimal point is a dot, not a comma", comma.start(1)
    if cause.startswith(("Cannot overwrite", "Duplicate")):
        return "this key is given twice; is a [[claim]] line missing above it?", len(line) - len(
            line.lstrip()
        )
    if cause.startswith("Cannot declare ('claim',)"):
        return "each claim starts with [[claim]], in double brackets", 0
    if cause.startswith(("Invalid initial character", "Invalid statement", "Expected '='")):
        if not here and line.count("{") > line.count("}"):
            return "a table in braces must end on its line, with no comma after its last entry", at
        if here == ":":
            return "a key is followed by =, not by a colon", at
        if here and (here in "($\\" or not here.isascii()) and "=" in line[at:]:
            return "a key with brackets, Greek letters or LaTeX goes in quotes: 'f(x)' = ...", at
    if cause.startswith(("Invalid value", "Expected newline", "Unclosed")) and here:
        if line[:at].endswith("'"):
            return "a ' inside single quotes ends them; use triple quotes: '''...'''", at - 1
        if not re.search("[\"']", line[:at].rpartition("=")[2]):
            return "formulas, ranges and words go in quotes", at
    return "", at
