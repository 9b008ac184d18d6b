"""pytest for mathematical claims."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would slow every start
if TYPE_CHECKING:
    from claimkit.core.claim import Claim
    from claimkit.core.errors import ClaimkitError
    from claimkit.core.evidence import Curve, Figure, Table
    from claimkit.core.finding import Finding
    from claimkit.core.result import Result
    from claimkit.core.verdict import Verdict
    from claimkit.engine.api import check, load
    from claimkit.numeric.implementation import implements
    from claimkit.numeric.strategies import strategy
    from claimkit.symbolic.translate import from_sympy

__version__ = "0.1.0"

__all__ = [
    "Claim",
    "ClaimkitError",
    "Curve",
    "Figure",
    "Finding",
    "Result",
    "Table",
    "Verdict",
    "check",
    "from_sympy",
    "implements",
    "load",
    "strategy",
]

_HOMES = {
    "Claim": "core.claim",
    "ClaimkitError": "core.errors",
    "Curve": "core.evidence",
    "Figure": "core.evidence",
    "Finding": "core.finding",
    "Result": "core.result",
    "Table": "core.evidence",
    "Verdict": "core.verdict",
    "check": "engine.api",
    "from_sympy": "symbolic.translate",
    "implements": "numeric.implementation",
    "load": "engine.api",
    "strategy": "numeric.strategies",
}

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'claimkit' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"claimkit.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
