"""Each simulation can fail: it notices a fault in what it checks."""

from dataclasses import replace

import numpy as np
import pytest

from claimkit.claims.coin_line import _training, checks


def scaled(function, factor):
    return lambda *args, **named: factor * function(*args, **named)


@pytest.mark.parametrize(
    ("check", "name", "factor"),
    [
        (checks.kernel_is_sampled, "kernel", 1.1),
        (checks.tangent_kernel_is_sampled, "tangent_kernel", 1.1),
        (checks.covariance_is_sampled, "initial_logits", 1.2),
        (checks.orthant_frequencies_settle, "initial_logits", np.array([1, 1, 1, 1, -1])),
        (checks.good_starts_are_counted, "good_start", 1.06),
    ],
)
def test_a_wrong_factor_is_noticed(monkeypatch, check, name, factor):
    monkeypatch.setattr(checks, name, scaled(getattr(checks, name), factor))
    assert not check(0)


def test_a_flow_that_levels_off_is_noticed(monkeypatch):
    real = checks.flow_logits
    monkeypatch.setattr(checks, "flow_logits", lambda *args, **named: np.arctan(real(*args, **named)))
    assert not checks.flow_keeps_rising(0)


@pytest.mark.parametrize(
    "check", [checks.gradient_is_right, checks.probe_never_falls, checks.curves_obey_the_theorem]
)
def test_a_gradient_of_the_wrong_sign_is_noticed(monkeypatch, check):
    monkeypatch.setattr(_training, "residual", scaled(_training.residual, -1e-2))
    monkeypatch.setattr(checks, "WIDTHS", (16,))
    assert not check(0)


def test_methods_that_disagree_are_noticed(monkeypatch):
    def biased(L, tolerance, method="auto", seed=0, real=checks.posterior):
        found = real(L, tolerance, method=method, seed=seed)
        return replace(found, value=found.value + 0.003 * (method == "genz"))

    monkeypatch.setattr(checks, "posterior", biased)
    monkeypatch.setattr(checks, "LENGTHS", (2, 8))
    assert not checks.methods_agree_on_posterior(0)
