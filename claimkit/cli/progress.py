"""Progress, on stderr: a bar in a terminal, and elsewhere a line now and then."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
SECONDS_BETWEEN_LINES = 10


def with_progress(
    items: Iterable[T], total: int, failed: Callable[[T], bool] = lambda _: False
) -> Iterator[T]:
    def counted() -> Iterator[tuple[T, int, str]]:
        failures = 0
        for done, item in enumerate(items, 1):
            failures += failed(item)
            yield item, done, f"{failures} failed" if failures else ""

    if not sys.stderr.isatty():
        last = time.monotonic()
        for item, done, note in counted():
            if time.monotonic() - last > SECONDS_BETWEEN_LINES and done < total:
                last = time.monotonic()
                print(f"{done} of {total} claims done{', ' * bool(note)}{note}", file=sys.stderr, flush=True)
            yield item
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = ("checking", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    failures = TextColumn("{task.description}", style="red")
    with Progress(*columns, failures, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("", total=total)
        for item, done, note in counted():
            progress.update(task, completed=done, description=note)
            yield item
