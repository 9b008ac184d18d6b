"""A claim, and a document of claims."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from types import MappingProxyType

from claimkit.core.errors import FormulaError
from claimkit.core.lower import lower
from claimkit.core.problem import Problem
from claimkit.core.reading import read_statement
from claimkit.core.syntax import Statement
from claimkit.core.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Claim:
    """What a document claims. It takes the keys of a claim file, and is read as soon as it is made.

    >>> Claim("jordan", forall={"x": "[0, pi/2]"}, holds="2*x/pi <= sin(x) <= x").holds
    ('2*x/pi <= sin(x) <= x',)
    """

    id: str
    _: KW_ONLY
    title: str = ""
    where: str = ""
    note: str = ""
    supplied: str = ""
    define: Mapping[str, str] = field(default_factory=dict)
    forall: Mapping[str, str] = field(default_factory=dict)
    assume: str | Sequence[str] = ()
    exists: Mapping[str, str] = field(default_factory=dict)
    choose: Mapping[str, str] = field(default_factory=dict)
    holds: str | Sequence[str] = ()
    uses: str | Sequence[str] = ()
    argument: str = ""
    unchecked: str = ""
    expect: Verdict | str | None = None
    check: Callable[..., object] | None = None

    _statement: Statement = field(init=False, repr=False)
    _problem: Problem = field(init=False, repr=False)

    def __post_init__(self) -> None:
        def put(key: str, value: object) -> None:
            object.__setattr__(self, key, value)

        for key in ("assume", "holds", "uses"):
            value = getattr(self, key)
            put(key, (value,) if isinstance(value, str) else tuple(value))
        for key in ("define", "forall", "exists", "choose"):
            put(key, MappingProxyType(dict(getattr(self, key))))
        if self.expect is not None:
            if self.expect not in tuple(Verdict):
                raise FormulaError(
                    f"{self.expect!r} is no verdict; use one of {', '.join(Verdict)}", key="expect"
                )
            put("expect", Verdict(self.expect))
        self._require_something_to_check()
        keys = ("define", "forall", "assume", "exists", "choose", "holds")
        put("_statement", read_statement(**{key: getattr(self, key) for key in keys}))
        put("_problem", lower(self._statement))

    def _require_something_to_check(self) -> None:
        if self.unchecked:
            if self.holds or self.argument or self.check:
                raise FormulaError("an unchecked claim can have no `holds` or `argument`", key="unchecked")
        elif not (self.holds or self.check or (self.argument and self.uses)):
            if self.argument:
                raise FormulaError(
                    "an argument needs steps (`uses`) or a statement (`holds`)", key="argument"
                )
            raise FormulaError("the claim has no `holds`; if it cannot be checked, say why in `unchecked`")


def statement_of(claim: Claim) -> Statement:
    return claim._statement


def problem_of(claim: Claim) -> Problem | None:
    """The claim in the scalar language, if it has a formal statement."""
    return claim._problem if claim.holds else None


@dataclass(frozen=True)
class Document:
    """The claims of one file, in its order."""

    title: str
    claims: tuple[Claim, ...]
    path: str = ""
    sha256: str = ""
    note: str = ""
    remarks: tuple[str, ...] = ()
    lines: Mapping[str, int] = field(default_factory=dict)  # where each claim starts, by id
