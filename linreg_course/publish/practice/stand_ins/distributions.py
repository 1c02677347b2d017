"""SciPy's t, F, χ² and normal distributions, on mpmath, which is loaded only when it is needed.

The square of a t variable has an F distribution, and that of a normal one a χ² distribution.
"""

import functools
import math
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np

from linreg_course.publish.practice import missing

DIGITS = 30
UNDERFLOW = 340  # a float is 0 below 10 to the minus this
NORMAL = statistics.NormalDist()
# Fisher's expansion of a quantile of t about the normal one, z, in powers of 1 / df. Each term is z
# times a polynomial in z². See Abramowitz and Stegun, 26.7.5.
FISHER = [
    np.array([1, 1]) / 4,
    np.array([5, 16, 3]) / 96,
    np.array([3, 19, 17, -15]) / 384,
    np.array([79, 776, 1482, -1920, -945]) / 92160,
]

# At some x: the probabilities below and above it, and x times the density, as mpmath's numbers.
Tails = tuple[Any, Any, Any]


def f_tails(x: Any, dfn: float, dfd: float) -> Tails:
    """Sum the series of the incomplete beta function, from the end at which it converges faster."""
    import mpmath as mp

    def parts() -> tuple[Any, ...]:
        a, b = mp.mpf(dfn) / 2, mp.mpf(dfd) / 2
        u, v = a * x / (a * x + b), b / (a * x + b)
        return a, b, u, v, u**a * v**b / mp.beta(a, b)

    a, b, u, v, slope = parts()
    if (zeros := int(-mp.log10(slope))) > UNDERFLOW:
        return _far_out(slope, a * v - b * u)
    with mp.extradps(max(zeros, 0)):  # the other tail is 1 minus this one, which loses those digits
        a, b, u, v, slope = parts()
        end, shape = (u, a) if u < v else (v, b)
        tail = slope / shape * mp.hyp2f1(a + b, 1, shape + 1, end, maxterms=10**6)
        return (tail, 1 - tail, slope) if u < v else (1 - tail, tail, slope)


def chi2_tails(x: Any, df: float) -> Tails:
    import mpmath as mp

    a, z = mp.mpf(df) / 2, x / 2
    slope = z**a * mp.exp(-z) / mp.gamma(a)
    if (zeros := int(-mp.log10(slope))) > UNDERFLOW:
        return _far_out(slope, a - z)
    with mp.extradps(max(zeros, 0)):
        below = z**a * mp.exp(-z) / mp.gamma(a + 1) * mp.hyp1f1(1, a + 1, z, maxterms=10**6)
        return below, 1 - below, slope


def _far_out(slope: Any, growth: Any) -> Tails:
    """Estimate a tail too small for a float, given d log(slope) / d log x, to guide a search."""
    return (slope / growth, 1, slope) if growth > 0 else (1, -slope / growth, slope)


def _tail(tails: Callable[..., Tails], side: int, x: float, *degrees: float, power: int) -> float:
    """Return the probability above x to the power, or for `side` 0 the probability below."""
    import mpmath as mp

    if x <= 0 or x == math.inf:
        return float(side == (x <= 0))
    with mp.workdps(DIGITS):
        return float(tails(mp.mpf(x) ** power, *degrees)[side])


def _quantile(tails: Callable[..., Tails], side: int, p: float, *degrees: float, start: Any) -> Any:
    """Return the x that has probability p above it, or for `side` 0 below it.

    The logarithm of a tail is concave in log x, so Newton's method converges from any start.
    """
    import mpmath as mp

    if not 0 < p < 1:
        return math.nan if p not in (0, 1) else 0 if p == side else math.inf
    if p > 0.5:
        side, p = 1 - side, 1 - p
    with mp.workdps(DIGITS):
        x = mp.mpf(start)
        for count in range(1, 1000):
            found = tails(x, *degrees)
            step = mp.log(found[side] / p) * found[side] / found[2] * (1 if side else -1)
            x *= mp.exp(max(-count, min(step, count)))  # an early step may be far too long
            if abs(step) < 1e-10:  # the next would be near its square
                return x
    missing.refuse("scipy.stats")


def t_sf(x: float, df: float) -> float:
    half = _tail(f_tails, 1, abs(x), 1, df, power=2) / 2
    return half if x > 0 else 1 - half


def t_isf(q: float, df: float) -> float:
    if not 0 < (tail := min(q, 1 - q)) < 0.5:
        return norm_isf(q)
    z = norm_isf(tail)
    t = z + z * sum(float(np.polyval(term, z * z)) / df**k for k, term in enumerate(FISHER, 1))
    if (z * z + 3) / df > 0.01:  # or the terms left out are below 1e-14 of t
        t = _quantile(f_tails, 1, 2 * tail, 1, df, start=t * t if t < 2 * z else z * z) ** 0.5
    return math.copysign(t, 0.5 - q)


def norm_sf(x: float) -> float:
    return math.erfc(x / math.sqrt(2)) / 2


def norm_isf(q: float) -> float:
    return -NORMAL.inv_cdf(q) if 0 < q < 1 else {0.0: math.inf, 1.0: -math.inf}.get(q, math.nan)


def _each(function: Callable[..., float]) -> Callable[..., Any]:
    """Apply a function of a number and of degrees of freedom to each entry of arrays."""

    @functools.lru_cache(maxsize=100_000)  # a check runs the same code several times
    def one(x: float, *degrees: float) -> float:
        if math.inf in degrees:
            missing.refuse("scipy.stats")
        is_defined = not math.isnan(x) and all(df > 0 for df in degrees)
        return float(function(x, *degrees)) if is_defined else math.nan

    def each(*arguments: Any) -> Any:
        together = np.broadcast(*(np.asarray(argument, float) for argument in arguments))
        return np.reshape([one(*map(float, entry)) for entry in together], together.shape)[()]

    return each


def _t() -> dict[str, Callable[..., Any]]:
    sf, isf = _each(t_sf), _each(t_isf)
    return {
        "sf": lambda x, df: sf(x, df),
        "cdf": lambda x, df: sf(-np.asarray(x, float), df),
        "isf": lambda q, df: isf(q, df),
        "ppf": lambda q, df: -isf(q, df),
    }


def _norm() -> dict[str, Callable[..., Any]]:
    sf, isf = _each(norm_sf), _each(norm_isf)
    return {
        "sf": lambda x: sf(x),
        "cdf": lambda x: sf(-np.asarray(x, float)),
        "isf": lambda q: isf(q),
        "ppf": lambda q: -isf(q),
    }


def _positive(tails: Callable[..., Tails]) -> list[Callable[..., Any]]:
    """Return cdf, sf, ppf and isf of a distribution on the positive numbers."""
    probabilities = [functools.partial(_tail, tails, side, power=1) for side in (0, 1)]
    points = [functools.partial(_quantile, tails, side, start=1) for side in (0, 1)]
    return [*map(_each, probabilities), *map(_each, points)]


def _f() -> dict[str, Callable[..., Any]]:
    cdf, sf, ppf, isf = _positive(f_tails)
    return {
        "sf": lambda x, dfn, dfd: sf(x, dfn, dfd),
        "cdf": lambda x, dfn, dfd: cdf(x, dfn, dfd),
        "isf": lambda q, dfn, dfd: isf(q, dfn, dfd),
        "ppf": lambda q, dfn, dfd: ppf(q, dfn, dfd),
    }


def _chi2() -> dict[str, Callable[..., Any]]:
    cdf, sf, ppf, isf = _positive(chi2_tails)
    return {
        "sf": lambda x, df: sf(x, df),
        "cdf": lambda x, df: cdf(x, df),
        "isf": lambda q, df: isf(q, df),
        "ppf": lambda q, df: ppf(q, df),
    }


# The lambdas give each function SciPy's names for its arguments.
STATS = {"t": _t(), "norm": _norm(), "f": _f(), "chi2": _chi2()}
SPECIAL = {
    "stdtr": lambda df, t: STATS["t"]["cdf"](t, df),
    "stdtrit": lambda df, p: STATS["t"]["ppf"](p, df),
    "fdtrc": lambda dfn, dfd, x: STATS["f"]["sf"](x, dfn, dfd),
}
