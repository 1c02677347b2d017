"""The three routines of `scipy.linalg` that `linreg` calls, in NumPy. They suit small matrices."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linreg_course.publish.practice import missing


def qr(a: ArrayLike, *, mode: str = "full", pivoting: bool = False) -> tuple[Any, ...]:
    """Return Q, unless the mode is "r"; then R; then, with pivoting, the order of the columns."""
    A = _matrix(a, "qr")
    if mode not in ("full", "economic", "r"):
        missing.refuse("scipy.linalg.qr(…)")
    order = _pivots(A) if pivoting else slice(None)
    Q, R = np.linalg.qr(A[:, order], "reduced" if mode == "economic" else "complete")
    factors = (R,) if mode == "r" else (Q, R)
    return (*factors, order) if pivoting else factors


def _pivots(A: NDArray[Any]) -> NDArray[np.intp]:
    """Order the columns so that each is the furthest from the span of those before it."""
    order, rest = np.arange(A.shape[1]), A.copy()
    for k in range(min(A.shape)):
        lengths = np.hypot.reduce(rest, axis=0)  # a sum of squares could overflow
        furthest = int(lengths.argmax())
        if not lengths[furthest]:
            break
        order[[k, k + furthest]] = order[[k + furthest, k]]
        rest[:, [0, furthest]] = rest[:, [furthest, 0]]
        v = rest[:, 0] / lengths[furthest]  # Householder's vector
        v[0] += np.copysign(1, v[0])
        rest = (rest - np.outer(v, v @ rest / abs(v[0])))[1:, 1:]
    return order


def solve_triangular(
    a: ArrayLike, b: ArrayLike, trans: int | str = 0, lower: bool = False
) -> NDArray[Any]:
    """Solve Tx = b, or with `trans` Tᵀx = b, where T is one triangle of the matrix."""
    T = (np.tril if lower else np.triu)(_matrix(a, "solve_triangular"))
    b = np.asarray_chkfinite(b)
    if trans not in (0, "N"):
        T, lower = T.T, not lower
    # On an upper triangular matrix, elimination has nothing to do but back substitution.
    return np.linalg.solve(T[::-1, ::-1], b[::-1])[::-1] if lower else np.linalg.solve(T, b)


def dpstrf(a: ArrayLike, tol: float) -> tuple[NDArray[Any], NDArray[np.intp], int, int]:
    """Do Cholesky's method with pivoting, until no pivot is above `tol`.

    Return the factor, the order of the columns counted from 1, the rank, and 1 if it is not full.
    """
    rest = _matrix(a, "lapack.dpstrf").copy()
    U, order = np.zeros_like(rest), np.arange(len(rest))
    for k in range(len(rest)):
        best = k + int(rest.diagonal()[order[k:]].argmax())
        if not (pivot := rest[order[best], order[best]]) > tol:
            return U[:, order], order + 1, k, 1
        order[[k, best]] = order[[best, k]]
        U[k] = rest[order[k]] / pivot**0.5
        rest -= np.outer(U[k], U[k])
    return U[:, order], order + 1, len(rest), 0


def _matrix(a: ArrayLike, routine: str) -> NDArray[np.float64]:
    """Refuse what SciPy would treat in another way, such as single precision or a stack."""
    A = np.asarray_chkfinite(a)
    if A.ndim != 2 or not (A.dtype == np.float64 or A.dtype.kind == "i"):
        missing.refuse(f"scipy.linalg.{routine}(…)")
    return A.astype(float)
