"""From the texts of a claim's keys to its statement."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache

from claimkit.core.errors import FormulaError
from claimkit.core.expr import Expr, subterms
from claimkit.core.names import KEYWORDS
from claimkit.core.parser import parse, parse_range
from claimkit.core.syntax import Definition, Range, Statement

_NAME = r"[^\W\d]\w*"
_HEAD = re.compile(rf"\s*({_NAME})\s*(?:\((.*)\))?\s*")


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Marks the errors raised inside as faults of one key."""
    try:
        yield
    except FormulaError as error:
        error.key = error.key or key
        raise


def read_statement(
    *,
    define: Mapping[str, str],
    forall: Mapping[str, str],
    assume: Sequence[str],
    exists: Mapping[str, str],
    choose: Mapping[str, str],
    holds: Sequence[str],
) -> Statement:
    with blaming("define"):
        definitions = read_definitions(tuple(define.items()))
    declared: list[str] = []

    def declare(key: str, ranges: Mapping[str, str]) -> tuple[tuple[str, Range], ...]:
        read = []
        with blaming(key):
            for name, text in ranges.items():
                read.append((name, parse_range(text, declared, definitions)))
                declared.append(_new_name(name, declared))
        return tuple(read)

    def formulas(key: str, texts: Sequence[str]) -> tuple[Expr, ...]:
        with blaming(key):
            return tuple(parse(text, declared, definitions) for text in texts)

    universal = declare("forall", forall)
    assumed = formulas("assume", assume)
    existential = declare("exists", exists)
    chosen = []
    with blaming("choose"):
        for name, text in choose.items():
            if name not in exists:
                raise FormulaError(f"{name!r} is not among the variables of `exists`", culprit=name)
            chosen.append((name, parse(text, declared[: declared.index(name)], definitions)))
    held = formulas("holds", holds)
    ends = [end for _, r in (*universal, *existential) for end in (r.low, r.high, *r.choices, *r.shape)]
    used = _used([*ends, *assumed, *(value for _, value in chosen), *held], definitions)
    return Statement(used, universal, assumed, existential, tuple(chosen), held)


def _new_name(name: str, declared: Sequence[str]) -> str:
    if not re.fullmatch(_NAME, name) or name in KEYWORDS:
        raise FormulaError(f"{name!r} cannot name a variable", culprit=name)
    if name in declared:
        raise FormulaError(f"{name!r} is declared twice", culprit=name)
    return name


@lru_cache(maxsize=64)  # the claims of a file share theirs
def read_definitions(entries: tuple[tuple[str, str], ...]) -> dict[str, Definition]:
    heads: dict[str, tuple[tuple[str, ...], str]] = {}
    for head, text in entries:
        match = _HEAD.fullmatch(head)
        if not match:
            raise FormulaError(
                f"{head!r} cannot head a definition; write f(x, y), or a name alone", culprit=head
            )
        parameters: list[str] = []
        for parameter in match[2].split(",") if match[2] is not None else ():
            parameters.append(_new_name(parameter.strip(), parameters))
        heads[_new_name(match[1], list(heads))] = tuple(parameters), text
    definitions = {
        name: Definition(name, parameters, parse(text, parameters, heads))
        for name, (parameters, text) in heads.items()
    }
    _used([Expr("call", (), name) for name in definitions], definitions)  # to find recursion
    return definitions


def _used(trees: Sequence[Expr], definitions: Mapping[str, Definition]) -> tuple[Definition, ...]:
    found: dict[str, Definition] = {}

    def visit(tree: Expr, path: tuple[str, ...]) -> None:
        for name in (node.value for node in subterms(tree) if node.op == "call"):
            if name in path:
                cycle = " -> ".join((*path[path.index(name) :], name))
                raise FormulaError(f"a definition cannot use itself: {cycle}", culprit=name)
            if name not in found:
                visit(definitions[name].body, (*path, name))
                found[name] = definitions[name]

    for tree in trees:
        visit(tree, ())
    return tuple(found.values())
