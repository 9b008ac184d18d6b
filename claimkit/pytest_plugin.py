"""Makes each claim a test. Every pytest run imports this, so the engine waits for a claim file."""

from __future__ import annotations

import re
from collections.abc import Generator, Sequence
from functools import cache
from pathlib import Path

import pytest

FOLDER = "claims"
_SIGNS = {
    ".py": re.compile(rb"^\s*(from|import)\s+claimkit\b", re.MULTILINE),
    ".toml": re.compile(rb"""^\W*(\[\[\s*["']?claims?["']?\s*\]\]|claim\s*=\s*\[\s*\{)""", re.MULTILINE),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("claimkit").addoption
    add("--claimkit-timeout", type=float, default=30.0, metavar="SECONDS", help="the budget of one claim")
    add("--claimkit-seed", type=int, default=0, metavar="N", help="the seed of every random choice")
    add("--claimkit-strict", action="store_true", help="pass only proofs, and controls that fail")
    add("--claimkit-no-cache", action="store_true", help="neither read nor write .claimkit_cache")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "claim: a claim that claimkit checks")
    config.add_cleanup(_holds_claims.cache_clear)


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, Sequence[pytest.Collector], Sequence[pytest.Collector]]:
    collectors = yield
    folder = _claims_folder(file_path, parent.config)
    # Reading a Python file runs it, so more than an import of claimkit must mark it as a claim file.
    marked = (
        file_path.suffix != ".py" or file_path.stem.endswith(FOLDER) or parent.session.isinitpath(file_path)
    )
    if not ((folder and _holds_claims(folder)) or (marked and _shows_claims(file_path))):
        return collectors
    if file_path.suffix == ".py" and any(map(file_path.match, parent.config.getini("python_files"))):
        return collectors

    from claimkit.engine.loading import is_claim_file
    from claimkit.pytest_items import ClaimFile

    if not is_claim_file(file_path):
        return collectors
    # pytest would import a Python file that is named on its command line, and so run it twice.
    others = [collector for collector in collectors if type(collector) is not pytest.Module]
    return [*others, ClaimFile.from_parent(parent, path=file_path, folder=folder)]


def _claims_folder(path: Path, config: pytest.Config) -> Path | None:
    """The nearest folder around `path` that is called `claims`, and whose search would find it."""
    for folder in path.parents:
        if folder in config.rootpath.parents or folder.name.startswith(("_", ".")):
            return None
        if folder.name == FOLDER:
            return folder
    return None


@cache
def _holds_claims(folder: Path) -> bool:
    """Whether it is a folder of claimkit's: an insurer's code has `claims` too."""
    return any(
        _shows_claims(path) for path in folder.rglob("*") if not path.name.startswith(("test_", "conftest"))
    )


def _shows_claims(path: Path) -> bool:
    try:
        sign = _SIGNS.get(path.suffix.lower())
        return bool(sign and path.is_file() and sign.search(path.read_bytes().replace(b"\0", b"")))
    except OSError:
        return False


def pytest_report_teststatus(report: pytest.CollectReport | pytest.TestReport) -> tuple[str, str, str] | None:
    verdict = dict(getattr(report, "user_properties", ())).get("claimkit_verdict")
    if verdict and report.when == "call" and report.passed:
        return "passed", ".", f"PASSED ({verdict})"
    return None
