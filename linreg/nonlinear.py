"""Models that are not linear in θ, fitted by one linear least-squares problem after another.

A model is a function `predict(theta)` that returns a prediction for every row. `jacobian(theta)`
returns their derivatives, a column for each parameter; without it they are found by differences.
What a method finds is a local minimum, so try more than one start.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from linreg._input.arrays import (
    EPS,
    Array,
    as_matrix,
    as_problem,
    as_vector,
    column_of,
    require_same_rows,
    require_whole,
    table_of,
)
from linreg.convergence import warn_unconverged
from linreg.differences import numerical_jacobian
from linreg.losses import weighted_fit

Function = Callable[[Array], ArrayLike]


class Guess(NamedTuple):
    """An iterate: the parameters, with the residuals and the Jacobian there."""

    theta: Array
    r: Array
    J: Array


def gauss_newton_steps(
    predict: Function, y: ArrayLike, start: ArrayLike, jacobian: Function | None = None
) -> Iterator[Guess]:
    """Yield the start, then the iterate after each regression of the residuals on the Jacobian.

    The iterates end only if the model overflows or leaves its domain.
    """
    theta, residuals, derivatives = _checked(predict, y, start, jacobian)
    while _finite(r := residuals(theta)) and _finite(J := derivatives(theta)):
        yield Guess(theta, r, J)
        theta = theta + weighted_fit(J, r)


def levenberg_marquardt_steps(
    predict: Function, y: ArrayLike, start: ArrayLike, jacobian: Function | None = None
) -> Iterator[Guess]:
    """Yield the start, then the iterate after each ridge regression on the Jacobian.

    The iterates end when no damping gives a step that lowers the loss.
    """
    theta, residuals, derivatives = _checked(predict, y, start, jacobian)
    r, damping, lengths = residuals(theta), 1.0, np.zeros(len(theta))
    while _finite(J := derivatives(theta)):
        yield Guess(theta, r, J)
        lengths = np.maximum(lengths, np.linalg.norm(J, axis=0))
        while True:
            rows = np.vstack([J, np.sqrt(damping) * np.diag(lengths)])
            step = weighted_fit(rows, np.append(r, np.zeros(len(theta))))
            trial = residuals(theta + step)
            if _finite(trial) and trial @ trial < r @ r:
                break
            if damping > 1e30:
                return
            damping *= 2
        theta, r, damping = theta + step, trial, max(damping / 3, 1e-30)


def gauss_newton(
    predict: Function,
    y: ArrayLike,
    start: ArrayLike,
    jacobian: Function | None = None,
    steps: int = 200,
) -> Array:
    """Minimise ‖y − predict(θ)‖² by the Gauss–Newton method, which needs a good start."""
    theta, taken, trouble = _follow(gauss_newton_steps(predict, y, start, jacobian), steps)
    if trouble:
        warn_unconverged(taken, f"{trouble}; try another start, or levenberg_marquardt")
    return theta


def levenberg_marquardt(
    predict: Function,
    y: ArrayLike,
    start: ArrayLike,
    jacobian: Function | None = None,
    steps: int = 1000,
) -> Array:
    """Minimise ‖y − predict(θ)‖² by the Levenberg–Marquardt method, which never goes uphill.

    >>> t = np.array([0, 1, 2])
    >>> levenberg_marquardt(lambda theta: theta[0] * theta[1] ** t, [3, 6, 12], [1, 1]).round(6)
    array([3., 2.])
    """
    theta, taken, trouble = _follow(levenberg_marquardt_steps(predict, y, start, jacobian), steps)
    if trouble:
        warn_unconverged(taken, f"{trouble}; try another start")
    return theta


def sigmoid(z: ArrayLike) -> Array:
    """Return 1 / (1 + exp(−z)), the probability whose log-odds are z, without overflow."""
    return np.asarray(np.exp(-np.logaddexp(0, -np.asarray(z, dtype=float))))


def logistic(X_b: ArrayLike, y: ArrayLike, steps: int = 100) -> Array:
    """Fit the probability sigmoid(Xθ) that y is 1, by iteratively reweighted least squares."""
    X_b, y = as_problem(X_b, y)
    require_whole(steps, "steps", least=1)
    if len(others := y[(y != 0) & (y != 1)]):
        raise ValueError(f"y holds {others[0]:g}; it must be 0 or 1, or False or True")

    def log_loss(theta: Array) -> float:
        return float(np.logaddexp(0, (1 - 2 * y) * (X_b @ theta)).sum())

    theta = np.zeros(X_b.shape[1])
    for _ in range(steps):
        z = X_b @ theta
        yes, no = sigmoid(z), sigmoid(-z)  # 1 − yes would round to 0
        weights = np.maximum(yes * no, 1e-12)
        step = weighted_fit(X_b, np.where(y, no, -yes) / weights, weights)
        if (np.abs(X_b @ step) <= 1e-7 * (1 + np.abs(z))).all():
            return theta + step
        while log_loss(theta + step) > 1.000001 * log_loss(theta):
            step = step / 2
        theta = theta + step
    warn_unconverged(steps, "if the features separate the 0s from the 1s, no θ is best")
    return theta


def logistic_stderr(X_b: ArrayLike, theta: ArrayLike) -> Array:
    """Return the large-sample standard errors of a logistic fit θ, from the inverse of XᵀWX.

    >>> logistic_stderr(np.ones(4), [0.0])
    array([1.])
    """
    design, coefficients = as_matrix(X_b, "X_b"), as_vector(theta, "theta")
    if design.shape[1] != len(coefficients):
        raise ValueError(f"X_b has {design.shape[1]} columns and theta {len(coefficients)} values")
    z = design @ coefficients
    weighted = np.sqrt(sigmoid(z) * sigmoid(-z))[:, None] * design
    lengths = np.linalg.norm(weighted, axis=0)
    if not lengths.all() or np.linalg.matrix_rank(weighted / lengths) < len(coefficients):
        raise ValueError("X_b has dependent columns, or the features separate the 0s from the 1s")
    R = np.linalg.qr(weighted, mode="r")  # (XᵀWX)⁻¹ = R⁻¹R⁻ᵀ
    return np.asarray(np.linalg.norm(np.linalg.inv(R), axis=1))


def roc_curve(y: ArrayLike, scores: ArrayLike) -> tuple[Array, Array]:
    """Return the false and the true positive rates, as the threshold falls through the scores.

    >>> roc_curve([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    (array([0. , 0. , 0.5, 0.5, 1. ]), array([0. , 0.5, 0.5, 1. , 1. ]))
    """
    target, score = as_vector(y, "y"), as_vector(scores, "scores")
    require_same_rows(y=y, scores=scores)
    if set(np.unique(target)) != {0, 1}:
        raise ValueError("y must be 1 or True in some rows, and 0 or False in the rest")
    _, rank = np.unique(-score, return_inverse=True)  # equal scores pass the threshold together
    false = np.append(0, np.bincount(rank, 1 - target).cumsum())
    true = np.append(0, np.bincount(rank, target).cumsum())
    return false / false[-1], true / true[-1]


def _follow(iterates: Iterator[Guess], steps: int) -> tuple[Array, int, str]:
    """Return where the iterates settle, after how many steps, and what went wrong, if anything."""
    require_whole(steps, "steps", least=1)
    for taken, (theta, r, J) in enumerate(iterates):
        # Stop when the fall in the loss that a full step promises would be lost in its rounding.
        promised = J @ weighted_fit(J, r)
        rounding = 10 * EPS * np.linalg.norm(np.abs(J) @ np.abs(theta) + np.abs(r))
        if promised @ promised <= rounding * np.linalg.norm(r):
            lengths = np.linalg.norm(J, axis=0)
            if lengths.all() and np.linalg.matrix_rank(J / lengths, rtol=1e-8) == len(theta):
                return theta, taken, ""
            return theta, taken, "the predictions here do not determine every parameter"
        if taken == steps:
            return theta, taken, "the parameters are still moving"
    return theta, taken, "no usable step was found"


def _finite(values: Array) -> bool:
    """Say whether there is no NaN, and nothing so large that a sum of squares could overflow."""
    return bool(np.abs(values).max() < 1e150)


def _checked(
    predict: Function, y: ArrayLike, start: ArrayLike, jacobian: Function | None
) -> tuple[Array, Callable[[Array], Array], Callable[[Array], Array]]:
    """Try the model at the start, and return that with functions for its residuals and Jacobian."""
    target, theta = as_vector(y, "y"), as_vector(start, "start").copy()

    @np.errstate(all="ignore")  # a trial step may overflow, and the methods look for that
    def predictions(theta: Array) -> Array:
        return column_of(predict(theta), "predict(theta)")

    @np.errstate(all="ignore")
    def derivatives(theta: Array) -> Array:
        if jacobian is None:
            return numerical_jacobian(predictions, theta)
        return table_of(jacobian(theta), "jacobian(theta)").astype(float)

    first = predictions(theta)
    if len(first) != len(target):
        raise ValueError(f"predict(start) has {len(first)} values and y has {len(target)}")
    J = derivatives(theta)
    if J.shape != (len(target), len(theta)):
        raise ValueError(f"jacobian(start) has shape {J.shape}, not {len(target), len(theta)}")
    if not (_finite(target - first) and _finite(J)):
        raise ValueError("the model or its derivative is NaN or huge at start; try another start")
    return theta, lambda theta: target - predictions(theta), derivatives
