"""Q(L) by claimkit and by SciPy, at equal measured error: python benchmarks/orthant.py [--quick]

SciPy divides two calls of `multivariate_normal.cdf`. claimkit's tolerance is then halved until its
root-mean-square error over the seeds is no larger than SciPy's; each side stops by its own rule.
Times are CPU seconds per answer on one thread, with imports excluded and all set-up included.
"""

from __future__ import annotations

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import time
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import scipy
from scipy.stats import multivariate_normal

from claimkit.claims.coin_line import inputs, kernel, posterior

# L, and SciPy's abseps. At L = 64 its default, 1e-5, is too slow to repeat over many seeds.
CASES = ((16, 1e-4), (16, 1e-5), (64, 1e-4), (64, 3e-5))


def by_scipy(L: int, abseps: float, seed: int) -> float:
    gram, rng = kernel(inputs(L)), np.random.default_rng(seed)
    above = multivariate_normal.cdf(np.zeros(L + 1), cov=gram, abseps=abseps, rng=rng)
    return float(above / multivariate_normal.cdf(np.zeros(L), cov=gram[:L, :L], abseps=abseps, rng=rng))


def by_claimkit(L: int, tolerance: float, seed: int) -> float:
    return posterior(L, tolerance, seed=seed).value


@cache
def reference(L: int) -> float:
    return posterior(L, 2e-6, seed=10**6).value


def measure(solve: Callable[[int], float], truth: float, runs: int) -> tuple[float, float]:
    """The root-mean-square error, and the mean time."""
    start = time.process_time()
    errors = np.array([solve(seed) - truth for seed in range(runs)])
    return float(np.sqrt(np.mean(errors**2))), (time.process_time() - start) / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the cases with abseps = 1e-4")
    quick = parser.parse_args().quick
    print(f"SciPy {scipy.__version__}, NumPy {np.__version__}\n")
    print("| L | SciPy abseps | error | seconds | claimkit tolerance | error | seconds | speed-up |")
    print("|---" * 8 + "|")
    for L, abseps in CASES[::2] if quick else CASES:
        their_error, their_time = measure(partial(by_scipy, L, abseps), reference(L), runs=12)
        tolerance, error, seconds = 32 * abseps, np.inf, np.inf
        while error > their_error:
            tolerance /= 2
            error, seconds = measure(partial(by_claimkit, L, tolerance), reference(L), runs=24)
        print(
            f"| {L} | {abseps:.0e} | {their_error:.1e} | {their_time:.3g} | {tolerance:.1e} | {error:.1e} "
            f"| {seconds:.3g} | {their_time / seconds:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
