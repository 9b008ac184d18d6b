"""Probability laws, and expectations as integrals or sums."""

from __future__ import annotations

from functools import cache

from claimkit.core.expr import BINDERS, MINUS_OO, ONE, OO, PI, ZERO, Expr, all_of, eq, make, subterms, total
from claimkit.core.functions import absolute, exp, is_whole, sqrt
from claimkit.core.lower.basic import entrywise, indicator
from claimkit.core.lower.context import Context, Environment, fault, form
from claimkit.core.lower.values import Array, Law, Numeric, Value, described, places, vector

# Functions that can change sign infinitely often, and those that grow at most like a polynomial.
_OSCILLATING = {"sin", "cos", "tan", "floor", "ceil", "integer", "sum", "product", "binomial", "zeta"}
_OSCILLATING |= {"gamma", "factorial", "digamma", "polygamma"}
_BOUNDED = {"sin", "cos", "atan", "tanh", "erf", "erfc", "sign"}
_MODERATE = {"+", "-", "*", "neg", "abs", "min", "max", "floor", "ceil", "sqrt"}


@form("normal")
def _normal(context: Context, node: Expr, environment: Environment) -> Value:
    mean, deviation = context.numeric(node.args[0], environment), context.term(node.args[1], environment)
    if isinstance(mean, Array):
        mean = context.listed(context.array(node.args[0], environment, 1))
    context.require(mean)
    context.require_that(deviation > 0)
    return Law("normal", mean, deviation)


@form("uniform")
def _uniform(context: Context, node: Expr, environment: Environment) -> Value:
    if len(node.args) == 1:
        values = context.listed(context.array(node.args[0], environment))
        context.require(values)
        return Law("discrete", values, vector(1 / values.shape[0] for _ in places(values.shape[:1])))
    low, high = (context.term(arg, environment) for arg in node.args)
    context.require_that(low < high)
    return Law("uniform", low, high)


@form("discrete")
def _discrete(context: Context, node: Expr, environment: Environment) -> Value:
    values = context.listed(context.array(node.args[0], environment))
    weights = context.listed(context.array(node.args[1], environment, 1))
    if values.shape[0] is not weights.shape[0]:
        raise fault("discrete takes as many probabilities as values", node)
    context.require(values)
    context.require_that(all_of((*(weight >= 0 for weight in weights.terms), eq(total(weights.terms), 1))))
    return Law("discrete", values, weights)


@form("expectation", "probability")
def _expectation(context: Context, node: Expr, environment: Environment) -> Value:
    body, bound, written = node.args
    law = context.value(written, environment)
    if not isinstance(law, Law):
        raise fault(f"expected a law, such as normal(0, 1), but found {described(law)}", written)

    def at(outcome: Numeric) -> Numeric:
        inner = {**environment, bound.value: outcome}
        return (
            indicator(context.formula(body, inner))
            if node.op == "probability"
            else context.numeric(body, inner)
        )

    first, second = law.first, law.second
    if isinstance(second, Array):
        assert isinstance(first, Array)
        weights = second.terms
        return entrywise(context, _weighted, [*weights, *map(at, _rows(first))], node)
    means = first.terms if isinstance(first, Array) else (first,)
    variables: list[Expr] = []
    for _ in means:
        variables.append(context.new_variable(bound.value, body, environment, law, *variables))
    if law.family == "uniform":
        outcome: Numeric = variables[0]
        ends = means[0], second
    else:  # the variables of integration are standard
        shifted = [_plus(mean, _times(second, z)) for mean, z in zip(means, variables, strict=True)]
        outcome = vector(shifted) if isinstance(first, Array) else shifted[0]
        ends = MINUS_OO, OO

    def integrated(integrand: Expr) -> Expr:
        for z in reversed(variables):
            weight = ONE if law.family == "uniform" else exp(-(z**2) / 2) / sqrt(2 * PI)
            integrand = make("integral", _times(integrand, weight), z, *ends)
        return integrand / (ends[1] - ends[0]) if law.family == "uniform" else integrand

    def mean_of(integrand: Expr) -> Expr:
        if _may_cancel(integrand, frozenset(z.value for z in variables)):
            context.require(integrated(absolute(integrand)))
        return integrated(integrand)

    value = context.guarded(lambda: at(outcome), always_over=variables)
    return mean_of(value) if isinstance(value, Expr) else context.listed(value).map(mean_of)


def _rows(values: Array) -> list[Numeric]:
    if len(values.shape) == 1:
        return list(values.terms)
    return [vector(values.at(*i, *j) for j in places(values.shape[1:])) for i in places(values.shape[:1])]


def _weighted(*args: Expr) -> Expr:
    """Takes the weights, and then the values."""
    half = len(args) // 2
    return total(weight * value for weight, value in zip(args[:half], args[half:], strict=True))


def _plus(a: Expr, b: Expr) -> Expr:
    return b if a is ZERO else a + b


def _times(a: Expr, b: Expr) -> Expr:
    return b if a is ONE else a if b is ONE else a * b


def _may_cancel(integrand: Expr, names: frozenset[str]) -> bool:
    """Whether the improper integral might converge, but not absolutely: then there is no expectation."""

    @cache
    def moderate(term: Expr) -> bool:
        if term.free.isdisjoint(names) or term.op == "var" or term.op in _BOUNDED:
            return True
        if term.op == "/" or (
            term.op == "^" and is_whole(term.args[1]).op == "true" and term.args[1].value >= 0
        ):
            return term.args[1].free.isdisjoint(names) and moderate(term.args[0])
        parts = term.args[1::2] if term.op == "cases" else term.args
        return term.op in (*_MODERATE, "cases") and all(map(moderate, parts))

    def oscillates(term: Expr) -> bool:
        if term.op in BINDERS and not term.free.isdisjoint(names):
            return any(part.op in _OSCILLATING for part in subterms(term))
        return term.op in _OSCILLATING and not term.free.isdisjoint(names)

    return any(map(oscillates, subterms(integrand, inside_binders=False))) and not moderate(integrand)
