"""Text to trees. Nothing is evaluated or simplified here."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache
from importlib import resources
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput, v_args

from claimkit.core.errors import FormulaError
from claimkit.core.expr import Expr, num, var
from claimkit.core.names import resolve
from claimkit.core.syntax import Range


def _node(op: str) -> Callable[..., Expr]:
    return lambda _, *args: Expr(op, args)


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """Builds trees in which every name is a `var` and every application a `call`."""

    iff, implies, negate = _node("iff"), _node("implies"), _node("not")
    disjunction, conjunction = _node("or"), _node("and")
    add, subtract, multiply, divide = _node("+"), _node("-"), _node("*"), _node("/")
    minus, power = _node("neg"), _node("^")

    def comparison(self, *parts: Any) -> Expr:
        links = tuple(Expr(str(parts[i]), (parts[i - 1], parts[i + 1])) for i in range(1, len(parts), 2))
        return links[0] if len(links) == 1 else Expr("chain", links)

    def number(self, token: Token) -> Expr:
        return num(int(token)) if token.isdigit() else Expr("decimal", (), str(token))

    def name(self, token: Token) -> Expr:
        return var(str(token))

    def text(self, token: Token) -> Expr:
        return Expr("text", (), token[1:-1])

    def arguments(self, *args: Expr) -> tuple[Expr, ...]:
        return args

    def call(self, name: Token, args: tuple[Expr, ...]) -> Expr:
        return Expr("call", args, str(name))

    def vector(self, args: tuple[Expr, ...]) -> Expr:
        return Expr("vector", args)

    def index(self, indexed: Expr, args: tuple[Expr, ...]) -> Expr:
        return Expr("index", (indexed, *args))

    def kind(self, word: Token) -> dict[str, Any]:
        return {"integer": word == "integer"}

    def interval(self, opening: Token, low: Expr, _: Token, high: Expr, closing: Token) -> dict[str, Any]:
        return {"low": low, "high": high, "low_open": opening == "(", "high_open": closing == ")"}

    def choices(self, args: tuple[Expr, ...]) -> dict[str, Any]:
        return {"choices": args}

    def shape(self, args: tuple[Expr, ...]) -> dict[str, Any]:
        return {"shape": args}

    def length(self, token: Token) -> dict[str, Any]:
        return {"shape": (self.number(token) if token.type == "NUMBER" else self.name(token),)}

    def range(self, *parts: dict[str, Any] | None) -> dict[str, Any]:
        return {key: value for part in parts if part for key, value in part.items()}


@cache
def _parser() -> Lark:
    grammar = resources.files("claimkit.core").joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, start=["expression", "range"], parser="lalr", transformer=_Builder())


def _read(text: str, start: str) -> Any:
    try:
        return _parser().parse(text, start=start)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedCharacters):
            cause, column = f"unexpected {error.char!r}", error.pos_in_stream
        elif (token := getattr(error, "token", None)) and token.type != "$END":
            cause, column = f"unexpected {str(token)!r}", token.start_pos
        else:
            cause, column = "the formula ends too soon", len(text)
        raise FormulaError(cause, text=text, column=column) from None


def parse(text: str, variables: Collection[str] = (), definitions: Collection[str] = ()) -> Expr:
    """The tree of a term or formula. Declared names win over built-in ones."""
    return resolve(_read(text, "expression"), variables, definitions, text)


def parse_range(text: str, variables: Collection[str] = (), definitions: Collection[str] = ()) -> Range:
    def resolved(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(resolved, part))
        return resolve(part, variables, definitions, text) if isinstance(part, Expr) else part

    return Range(**{key: resolved(part) for key, part in _read(text, "range").items()})
