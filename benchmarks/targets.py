"""Times the command line against its targets, and prints the table of docs/performance.md.

    uv run python benchmarks/targets.py                     all of it, on a quiet machine
    uv run python benchmarks/targets.py start again         some parts
    uv run python benchmarks/targets.py scale --claims 2000

Each ratio compares wall-clock times from this one run. Exit status 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import compileall
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

import claimkit

ROOT = Path(__file__).parent.parent
CLAIMKIT = str(Path(sys.executable).with_name("claimkit"))
IMPORT = (sys.executable, "-c", "import sympy")
REPEATS = 5
# Each gives a different claim for every whole number a > 0.
EASY = (
    ('x = "real"', "(x + {a})^2 >= 4*{a}*x"),
    ('x = "(0, oo)"', "x/(x + {a}) < 1"),
    ('x = "real", y = "real"', "{a}*x^2 + y^2/{a} >= 2*x*y"),
    ('n = "integer [1, oo)"', "(n + {a})^2 - n^2 == {a}*(2*n + {a})"),
    ('x = "[0, 1]"', "exp(x) + {a} >= 1 + x"),
)


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    target: str
    met: bool


@dataclass(frozen=True)
class Measurement:
    seconds: float
    largest: float  # the peak resident size of any process, in MB
    largest_worker: float
    claims: list[dict[str, Any]]


def timed(*command: str) -> float:
    start = time.perf_counter()
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode not in (0, 1):
        sys.exit(run.stderr)
    return time.perf_counter() - start


def against_import(seconds: Callable[[], float]) -> tuple[float, str]:
    """The ratio of medians to `import sympy`. The two take turns, so that they meet the same noise."""
    pairs = [(timed(*IMPORT), seconds()) for _ in range(REPEATS)]
    unit, own = map(statistics.median, zip(*pairs, strict=True))
    return own / unit, f"{own / unit:.2f} × ({own:.2f} s against {unit:.2f} s)"


def measure(*options: str) -> Measurement:
    """One `claimkit check` with no cache. Its processes are looked at five times a second."""
    peaks: dict[int, float] = {}
    start = time.perf_counter()
    command = [CLAIMKIT, "check", *options, "--no-cache", "--json", "run.json"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                for member in (process, *process.children(recursive=True)):
                    peaks[member.pid] = max(peaks.get(member.pid, 0), member.memory_info().rss / 2**20)
            time.sleep(0.2)
    seconds = time.perf_counter() - start
    if process.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} ended with status {process.returncode}")
    workers = [peak for pid, peak in peaks.items() if pid != process.pid]
    return Measurement(seconds, max(peaks.values()), max(workers), saved_claims())


def saved_claims() -> list[dict[str, Any]]:
    claims: list[dict[str, Any]] = json.loads(Path("run.json").read_text())["claims"]
    return claims


def start(_: argparse.Namespace) -> Iterator[Row]:
    ratio, text = against_import(lambda: timed(CLAIMKIT, "--help"))
    yield Row("`claimkit --help`, against `import sympy`", text, "at most 0.5 ×", ratio <= 0.5)
    ratio, text = against_import(lambda: timed(CLAIMKIT, "try", "log(1 + x) <= x", "--for", "x in (-1, oo)"))
    yield Row("`claimkit try` on log(1 + x) ≤ x, against that import", text, "at most 3 ×", ratio <= 3)


def documents(_: argparse.Namespace) -> Iterator[Row]:
    two, one = measure("--bundled", "-j", "2"), measure("--bundled", "-j", "1")
    passed = sum(claim["passed"] for claim in two.claims)
    yield Row(
        "The bundled documents, with no cache",
        f"{two.seconds:.0f} s; {passed} of {len(two.claims)} claims pass",
        "under 90 s",
        two.seconds < 90 and passed == len(two.claims),
    )
    yield Row("Their largest process", f"{two.largest:.0f} MB", "at most 1 GB", two.largest <= 1024)
    slowest = max((claim for claim in two.claims if claim.get("expect")), key=lambda claim: claim["seconds"])
    text = f"{slowest['seconds']:.1f} s (`{slowest['id']}`)"
    yield Row("Their slowest claim with an `expect`", text, "at most 10 s", slowest["seconds"] <= 10)
    checks = {claim.id for claim in claimkit.load(ROOT / "claims").values() if claim.check}
    seconds = sum(claim["evidence"][-1]["seconds"] for claim in two.claims if claim["id"] in checks)
    yield Row(f"Their {len(checks)} Python checks, in all", f"{seconds:.1f} s", "under 15 s", seconds < 15)
    ratio = one.seconds / two.seconds
    same = [claim["verdict"] for claim in one.claims] == [claim["verdict"] for claim in two.claims]
    text = f"{ratio:.2f} × ({two.seconds:.0f} s against {one.seconds:.0f} s)"
    text += "; the same verdicts" if same else "; the verdicts differ"
    yield Row("Their speed with `-j 2`, against `-j 1`", text, "at least 1.7 ×", ratio >= 1.7 and same)


def again(_: argparse.Namespace) -> Iterator[Row]:
    (original,) = (ROOT / "claims").glob("mean?field*.toml")
    path = Path(shutil.copy(original, original.name))
    text, command = path.read_text(), (CLAIMKIT, "check", str(path), "--json", "run.json")
    timed(*command)
    ratio, shown = against_import(lambda: timed(*command))
    yield Row("The mean-field document again, against that import", shown, "at most 3 ×", ratio <= 3)

    claims = claimkit.load(path).values()
    used = {name for claim in claims for name in claim.uses}
    lines = (f'holds = "{claim.holds[0]}"' for claim in claims if claim.holds and claim.id not in used)
    line, edits = next(line for line in lines if text.count(line) == 1), iter(range(1, 1000))

    def edited() -> float:
        path.write_text(text.replace(line, f'holds = [{line.removeprefix("holds = ")}, "0 < {next(edits)}"]'))
        seconds = timed(*command)
        fresh = [claim for claim in saved_claims() if claim["statement"].get("holds") and not claim["cached"]]
        return seconds - float(max(claim["seconds"] for claim in fresh))

    ratio, shown = against_import(edited)
    yield Row("The same with one claim edited, less that claim's time", shown, "at most 3 ×", ratio <= 3)


def scale(options: argparse.Namespace) -> Iterator[Row]:
    def easy(count: int) -> Measurement:
        entries = []
        for number in range(count):
            ranges, statement = EASY[number % len(EASY)]
            holds = statement.format(a=number + 1)
            entries.append(f'[[claim]]\nid = "easy-{number}"\nforall = {{ {ranges} }}\nholds = "{holds}"\n')
        Path("easy.toml").write_text("\n".join(entries))
        return measure("easy.toml", "-j", "2")

    count = options.claims
    few, many = easy(count // 10), easy(count)
    ratio, rate = many.seconds / few.seconds, count / many.seconds
    text = f"{ratio:.1f} × ({many.seconds:.0f} s against {few.seconds:.0f} s)"
    yield Row(f"{count:,} easy claims, against {count // 10:,}", text, "at most 12 ×", ratio <= 12)
    proved = sum(claim["verdict"] == "proved" for claim in many.claims)
    yield Row("Their rate", f"{rate:.1f} a second; {proved:,} proved", "at least 20 a second", rate >= 20)
    ratio = many.largest_worker / few.largest_worker
    text = f"{ratio:.2f} × ({many.largest_worker:.0f} MB against {few.largest_worker:.0f} MB)"
    yield Row("Their largest worker, against the smaller run's", text, "no growth (1.1 ×)", ratio <= 1.1)


PARTS = {part.__name__: part for part in (start, documents, again, scale)}


def machine() -> str:
    name = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        name = next(line for line in lines if line.startswith("model name")).partition(":")[2].strip()
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{name}, {os.cpu_count()} cores, {system}; load average {os.getloadavg()[0]:.1f} at the start."


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--claims", type=int, default=10_000, help="the size of the larger run")
    options = parser.parse_args(arguments)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()!r}")
    # An installed package is compiled, as SymPy is. A checkout under PYTHONDONTWRITEBYTECODE is not.
    for folder in ("claimkit", "claims", "numeric", "reports", "symbolic"):
        compileall.compile_dir(ROOT / folder, quiet=1)
    print(f"{machine()}\n\n| What | Measured | Target | Met |\n|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in options.parts or PARTS:
            for row in PARTS[name](options):
                print(
                    f"| {row.what} | {row.measured} | {row.target} | {'yes' if row.met else 'no'} |",
                    flush=True,
                )
                missed |= not row.met
    return missed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
