"""What `:forbid:` means: the kinds of routine, the sentence in the question, and the test."""

import ast
import sys
from collections.abc import Iterable
from typing import NamedTuple

from linreg_course import words
from linreg_course.exercises import reading


class Kind(NamedTuple):
    """Routines that do the same job. A name with a dot counts only in that module."""

    job: str  # completes "Do not use a library routine that ..."
    names: str


KINDS = {
    "any-fit": Kind(
        "fits a model or solves a least-squares problem",
        # NumPy, SciPy and the standard library
        "lstsq pinv pinvh polyfit chebfit legfit linregress linear_regression curve_fit leastsq "
        "least_squares lsq_linear nnls lsqr lsmr make_lsq_spline LSQUnivariateSpline detrend "
        "splrep make_splrep "
        # statsmodels and scikit-learn
        "fit fit_regularized OLS WLS GLS GLM RLM ols wls gls glm rlm LinearRegression Ridge "
        "RidgeCV ridge_regression Lasso LassoCV LassoLars ElasticNet lars_path SGDRegressor "
        "enet_path "
        # linreg
        "fit_formula fit_chunks summarize normal_equation pseudo_inverse solvers.cholesky "
        "solvers.qr solvers.svd descent_steps gradient_descent rls_step weighted_fit losses.huber "
        "losses.quantile least_trimmed_squares total_least_squares equality_constrained "
        "constrained.nonnegative groups.within difference_in_differences tikhonov lasso lasso_path "
        "best_subset forward_stepwise principal_component_regression bayes.posterior gauss_newton "
        "two_stage_least_squares "
        "gauss_newton_steps levenberg_marquardt levenberg_marquardt_steps nonlinear.logistic",
    ),
    "any-solver": Kind(
        "solves a linear system or inverts a matrix",
        "solve solve_triangular cho_solve lu_solve solve_banded solveh_banded spsolve tensorsolve "
        "spsolve_triangular cg gmres minres lstsq inv pinv pinvh tensorinv matrix_power I getI "
        "pseudo_inverse",
    ),
    "any-factorisation": Kind(
        "factorises a matrix",
        "qr qr_multiply rq cholesky cho_factor lu lu_factor ldl svd svds eig eigh eigs eigsh "
        "schur orth null_space PCA TruncatedSVD",
    ),
    "any-eigenvalues": Kind(
        "finds eigenvalues or singular values",
        "eig eigh eigs eigsh eigvals eigvalsh svd svds svdvals cond PCA TruncatedSVD",
    ),
    "any-metric": Kind(
        "computes the MSE, the RMSE or R²",
        "mse rmse r_squared mean_squared_error root_mean_squared_error r2_score rsquared",
    ),
}
# These two bans need no list of names, so no routine can be missing from them.
LOOP, OTHER_LIBRARY = "any-loop", "any-other-library"
GENERAL = {
    LOOP: "a loop or a comprehension",
    OTHER_LIBRARY: "a library other than NumPy and `linreg`",
}
BASIC_LIBRARIES = {"numpy", "linreg", *sys.stdlib_module_names} - {"statistics"}
LOOPS = (ast.For, ast.While, ast.comprehension)


def parse(option: str) -> list[str]:
    """Return the names and kinds in the value of `:forbid:`."""
    forbid = [word.split(".")[-1] for word in option.replace(",", " ").split()]
    kinds = [*KINDS, *GENERAL]
    for word in forbid:
        if word.startswith("any-") and word not in kinds:
            raise ValueError(f"there is no kind {word}; choose from {', '.join(kinds)}")
    return forbid


def sentence(forbid: list[str]) -> str:
    """State a ban for the question; "" if there is none."""
    items = [GENERAL[word] for word in forbid if word in GENERAL]
    items += [f"a library routine that {KINDS[word].job}" for word in forbid if word in KINDS]
    if names := [f"`{word}`" for word in forbid if not word.startswith("any-")]:
        items.append(f"a library's {words.listed(names, 'or')}")
    if len(items) > 1:
        return "Do not use any of the following:\n\n- " + ";\n- ".join(items) + "."
    return f"Do not use {items[0]}." if items else ""


def fault(
    forbid: list[str], names: Iterable[str], cells: list[str], given: str, known: Iterable[str] = ()
) -> str:
    """Say what the answer called `names` uses that is banned; "" if nothing.

    The sheet's code, `given`, may use anything. So may the answers to earlier parts, `known`.
    """
    if not forbid:
        return ""
    sheets_code = reading.simple_statements([given])
    sheets_own = set(map(ast.dump, sheets_code))
    work = [s for s in reading.dependencies(names, cells, known) if ast.dump(s) not in sheets_own]
    banned = {n for word in forbid for n in (KINDS[word].names if word in KINDS else word).split()}
    used = (banned - reading.names_in(given)) & reading.library_names(work)
    if "fit" in used and _fits_no_target(work):
        used.remove("fit")
    if OTHER_LIBRARY in forbid:
        used |= _other_libraries(work, sheets_code)
    if used:
        return f"this uses `{min(used)}`; the exercise is to do without it"
    if LOOP in forbid and _has_loop(work, cells):
        return "this uses a loop; the exercise is to do without one"
    return ""


def _fits_no_target(work: list[ast.stmt]) -> bool:
    """Tell whether `fit` is only ever a method that is given features alone, as a scaler's is."""
    mentions = scalings = 0
    for node in (node for statement in work for node in reading.computing(statement)):
        match node:
            case ast.Call(ast.Attribute(_, "fit"), [features], []):
                scalings += not isinstance(features, ast.Starred)
            case ast.Attribute(_, "fit") | ast.Name("fit") | ast.alias("fit"):
                mentions += 1
    return mentions == scalings


def _other_libraries(work: list[ast.stmt], sheets_code: list[ast.stmt]) -> set[str]:
    """Return the libraries on which the work draws, apart from those that every answer may use."""
    nodes = [node for statement in work for node in reading.computing(statement)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    read = {name.id for name in names} - {n.id for n in names if isinstance(n.ctx, ast.Store)}
    modules = set[str]()
    for node in [*nodes, *sheets_code]:
        match node:
            case ast.Import(aliases):
                modules |= {alias.name for alias in aliases if reading.binds(alias) & read}
            case ast.ImportFrom(str(module)) if reading.binds(node) & read:
                modules.add(module)
    return {module.split(".")[0] for module in modules} - BASIC_LIBRARIES


def _has_loop(work: list[ast.stmt], cells: list[str]) -> bool:
    """Tell whether any of the statements holds a loop, or stands inside one."""
    loops = [n for s in reading.statements(cells) for n in ast.walk(s) if isinstance(n, LOOPS)]
    if any(node in work for loop in loops for node in ast.walk(loop)):
        return True
    return any(isinstance(node, LOOPS) for s in work for node in reading.computing(s))
