"""Where jobs run."""

from __future__ import annotations

import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from claimkit.engine import jobs


class Executor(Protocol):
    capacity: int  # how many unfinished jobs are worth handing over

    def submit(self, job: jobs.Job) -> Future[jobs.Work]: ...

    def close(self) -> None:
        """Abandons the jobs that have not finished."""


def cores(quota: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    """A container may see many more cores than it may use, and claims that share one run out of time."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        allowed, period = map(int, quota.read_text().split())
        count = min(count, max(allowed // period, 1))
    return count


class LocalExecutor:
    """A thread for each job under way. The threads only wait: workers do the work."""

    def __init__(self, count: int | None = None) -> None:
        count = count or cores()
        self.capacity = 4 * count
        self._threads = ThreadPoolExecutor(count, thread_name_prefix="claimkit")
        self._stop = threading.Event()

    def submit(self, job: jobs.Job) -> Future[jobs.Work]:
        return self._threads.submit(jobs.run, job, self._stop)

    def close(self) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)
