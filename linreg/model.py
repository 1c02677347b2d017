"""The result of a fit: coefficients, their uncertainty, predictions and diagnostics."""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from linreg import _printing, _stored
from linreg._infer import hypotheses, sandwich, student
from linreg._infer.covariance import Meat
from linreg._infer.influence import fitted_residuals, influence, with_zero_weights
from linreg._infer.student import Coefficient
from linreg._infer.uncertainty import Uncertainty
from linreg._input import reading
from linreg._input.arrays import EPS, Array
from linreg._input.columns import MAX_COLUMNS, Layout, Places
from linreg._input.names import Names
from linreg._input.rows import Rows, Weighting
from linreg._solve.rank import RankWarning
from linreg._solve.solution import OVERFLOW, Solution

if TYPE_CHECKING:
    import pandas as pd


class Intervals(NamedTuple):
    """For each row: the prediction, and (low, high) for the mean and for a new observation."""

    prediction: Array
    mean: Array
    observation: Array


class Diagnostics(NamedTuple):
    """For each row: y − ŷ, leverage, Cook's distance, and y − ŷ had the row been left out."""

    residual: Array
    leverage: Array
    cooks_distance: Array
    loo_error: Array


class FTest(NamedTuple):
    """The F statistic, its p value, and its two degrees of freedom."""

    statistic: float
    p_value: float
    degrees_of_freedom: tuple[int, int]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted linear model. It is immutable, pickles, and holds none of the values of X or y.

    `rows` counts the rows of positive weight, and `ridge` is the penalty that was used.
    """

    _solution: Solution
    rows: int
    ridge: float
    _weighted: bool
    _evenness: float  # of the weights
    _meat: Meat | None = None  # of the sandwich, in a robust model

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each coefficient."""
        return self._names.coefficients

    @cached_property
    def theta(self) -> Array:
        """The coefficients, intercept first, in the units of the input."""
        return self._as_shown(self._solution.theta)

    @property
    def rank(self) -> int:
        """The number of independent columns. A ridge penalty makes them all independent."""
        return self._layout.count if self.ridge else self._solution.rank

    @property
    def degrees_of_freedom(self) -> int:
        """Those of the tests and intervals: rows minus rank, or clusters minus 1."""
        return self._meat.clusters - 1 if self._meat and self._meat.clusters else self._spare_rows

    @cached_property
    def condition_number(self) -> float:
        """That of the design, any penalty included, with each column scaled to length 1.

        It is infinite if θ is not unique, or if there are more columns than rows.
        """
        if self._solution.undetermined is not None or self.rows < self.rank:
            return np.inf
        return self._uncertainty.expanded.condition_number()

    @property
    def mse(self) -> float:
        """The sum of the squared residuals, each times its weight, over `rows`."""
        scale = self._solution.y_scale
        return self._solution.residual_squares / self.rows * scale * scale

    @property
    def r_squared(self) -> float:
        """The share of y's variation explained: about its mean, or about 0 with no intercept."""
        total = self._solution.total_squares
        return 1 - self._solution.residual_squares / total if total else np.nan

    @property
    def adjusted_r_squared(self) -> float:
        """R² with each sum of squares divided by its degrees of freedom; NaN with ridge."""
        if self.ridge or not self._spare_rows:
            return np.nan
        return 1 - (1 - self.r_squared) * (self.rows - self._layout.intercept) / self._spare_rows

    @property
    def sigma(self) -> float:
        """The residual standard error: the noise in a row of weight 1. It is NaN with ridge."""
        if self.ridge or not self._spare_rows:
            return np.nan
        variance = self._solution.residual_squares / self._spare_rows
        return float(np.sqrt(variance)) * self._solution.y_scale

    @property
    def stderr(self) -> Array:
        """The standard error of each coefficient: NaN with ridge, or where it is not unique."""
        return self._errors(self.sigma)

    @property
    def covariance(self) -> Array:
        """The covariance matrix of `theta`, in the order of `names`."""
        if (count := self._layout.count) > MAX_COLUMNS:
            raise ValueError(
                f"the covariance of {count:,} coefficients is too large for memory; the limit is "
                f"{MAX_COLUMNS:,}. stderr, test and intervals do not need it"
            )
        units = self.sigma / self._solution.units[self._names.order]
        return np.asarray(units[:, None] * self._uncertainty.covariances(self._names.order) * units)

    @property
    def t_values(self) -> Array:
        """Each coefficient over its standard error."""
        with np.errstate(invalid="ignore"):  # y may be all zeros
            return self.theta / self._errors(self._noise)

    @property
    def p_values(self) -> Array:
        """The two-sided t test of each coefficient against 0."""
        return student.p_values(self.t_values, self.degrees_of_freedom)

    def confidence_intervals(self, level: float = 0.95) -> Array:
        """Return (low, high) for each coefficient."""
        return self._band(self.theta, self._errors(self._noise), level)

    def __getitem__(self, name: Hashable) -> Coefficient:
        """Return one coefficient, with its `theta`, `stderr`, `t_value`, `p_value` and `interval`.

        >>> import linreg
        >>> linreg.fit([1, 2, 3], [1, 4, 4])["x1"].theta
        1.5
        """
        try:
            place = self._names.find_one(name)
        except ValueError as error:
            raise KeyError(str(error)) from None
        spread = float(self._spreads_at(np.array([place]))[0])
        return Coefficient(
            self._names.name_at(place),
            float(self._solution.theta[place]),
            self.sigma * spread,
            self._noise * spread,
            self.degrees_of_freedom,
        )

    __iter__ = None  # or Python would iterate by asking for model[0], model[1] and so on

    def table(self, level: float = 0.95) -> pd.DataFrame:
        """Return every coefficient's results as a DataFrame, indexed by name.

        The columns are theta, stderr, t_value, p_value, and the interval's low and high.
        """
        import pandas as pd

        errors = self._errors(self._noise)
        low, high = student.intervals(self.theta, errors, self.degrees_of_freedom, level).T
        columns = {"theta": self.theta, "stderr": self.stderr, "t_value": self.t_values}
        columns |= {"p_value": self.p_values, "low": low, "high": high}
        return pd.DataFrame(columns, index=pd.Index(self.names, name="term"))

    def test(self, *names: Hashable) -> FTest:
        """Test several hypotheses jointly. With none, test everything but the intercept.

        The name of a coefficient, or of a term with all its dummies, says that it is 0. A linear
        equation may use any coefficients, as in ``test("educ = exper", "a + 2 * b = 1")``. In an
        equation, put a name that holds an operator, or that looks like a number, in backticks.
        The result is NaN if the model's robust errors cannot estimate the variance that it needs.
        With robust errors, p is too small unless the clusters, or else the rows, far outnumber
        the hypotheses.
        """
        from scipy.special import fdtrc

        self._require_ols("tests")
        solution, first = self._solution, int(self._layout.intercept)
        if names or self._meat:
            overall = hypotheses.all_zero(np.arange(first, self._layout.count))
            tested = hypotheses.read(names, self._names) if names else overall
            if solution.undetermined is not None and solution.undetermined[tested.places].any():
                raise ValueError(
                    "these coefficients cannot be tested, since θ is not unique. Remove one of "
                    f"the dependent columns: {self._names.listed(solution.undetermined)}"
                )
            count = tested.size
            squares = self._uncertainty.wald_statistic(tested) if count else 0
        else:
            count, squares = self.rank - first, solution.total_squares - solution.residual_squares
        if not count:
            raise ValueError("there is no coefficient to test")
        with np.errstate(all="ignore"):  # y may be all zeros
            F = np.divide(np.maximum(squares, 0) / count, np.square(self._noise / solution.y_scale))
        degrees = count, self.degrees_of_freedom
        return FTest(float(F), float(fdtrc(*degrees, F)), degrees)

    def predict(self, X: ArrayLike) -> Array:
        """Return ŷ for each row. The columns of a table are matched by their labels."""
        return self._predict(reading.read_rows(X, self._layout))

    def intervals(
        self, X: ArrayLike, level: float = 0.95, weights: ArrayLike | None = None
    ) -> Intervals:
        """Return the bands for the mean and for a new observation.

        After a weighted fit, the second needs the `weights` of the new rows, and is NaN without.
        Both are NaN for a row that breaks a dependence among the columns of the fit.
        """
        rows = reading.read_rows(X, self._layout, weights=weights)
        prediction = self._predict(rows)
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            spread = self._uncertainty.variances_of_predictions(rows)
            own = (np.nan if self._weighted else 1) if rows.weights is None else 1 / rows.weights
        mean, observation = (self._noise * np.sqrt(spread + extra) for extra in (0, own))
        bands = (self._band(prediction, error, level) for error in (mean, observation))
        return Intervals(prediction, *bands)

    def diagnose(
        self, X: ArrayLike, y: ArrayLike | None = None, weights: ArrayLike | None = None
    ) -> Diagnostics:
        """Measure the influence of the rows that were fitted: all of them, or any chunk.

        A row of leverage 1 cannot be left out, so its last two measures are NaN.
        """
        rows = self._fitted_rows(X, y, weights)
        kept, formula = rows.without_zero_weights(), self._layout.formula
        if y is None and formula and formula.target.uses_other_rows and len(kept) != self.rows:
            raise ValueError(
                f"the target {formula.target.name} depends on other rows, so a chunk cannot make "
                "it; pass all the rows of the fit, or the chunk's values of the target as y"
            )
        found = influence(self._uncertainty.expanded, kept, self.rows, self.ridge)
        if kept is not rows:
            found = with_zero_weights(self._solution, rows, found)
        residual, leverage, loo_error = found
        weights = 1 if rows.weights is None else rows.weights
        with np.errstate(invalid="ignore"):  # y may be all zeros
            distance = (loo_error / self._noise) ** 2 * weights * leverage / self.rank
        return Diagnostics(residual, leverage, np.where(weights == 0, 0, distance), loo_error)

    def robust(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        *,
        kind: str | None = None,
        lags: int | None = None,
    ) -> Model:
        """Return this model with sandwich errors in its `stderr`, intervals and tests.

        Pass at most one of `groups`, `kind` and `lags`.

        :param X: all the rows that were fitted, with their `y` and `weights`.
        :param groups: the cluster of each row, or the name of a column. The errors have Stata's
            correction, on clusters − 1 degrees of freedom. As in pyfixest, it counts neither
            categories nested in the clusters nor rows that are alone in a level. A variance that
            the clusters cannot estimate is NaN, as is that of a firm's dummy, clustered by firm.
        :param kind: for independent rows, "HC0", "HC1", "HC2" or "HC3", which is the default.
            A row that is alone in a level has a residual of 0, and counts as having the noise
            `sigma`. With HC2 and HC3, so does any other row of leverage 1.
        :param lags: for rows in time order, Newey–West errors with this many lags. They have
            Bartlett's weights and no small-sample correction, so ``lags=0`` is HC0.
        """
        self._require_ols("standard errors")
        sandwich.require_one_kind(kind, groups, lags, self.rows)
        rows = self._fitted_rows(X, y, weights)
        clusters = None if groups is None else reading.read_groups(X, groups, rows, y, weights)
        rows = rows.without_zero_weights()
        if len(rows) != self.rows:
            raise ValueError(f"robust needs the {self.rows:,} rows of the fit, not {len(rows):,}")
        if not self._spare_rows:
            raise ValueError("the fit has as many coefficients as rows, and so no residuals")
        solution, residual = self._solution, fitted_residuals(self._solution, rows)
        if self.sigma < self._noise or not self._noise:  # an exact fit has only rounding to go by
            return replace(self, _meat=None)
        errors = (residual if rows.weights is None else residual * rows.weights) / self.sigma
        if clusters is not None:
            meat = sandwich.clustered(solution, rows, errors, clusters)
        elif lags is not None:
            meat = sandwich.newey_west(solution, rows, errors, int(lags))
        elif kind in ("HC0", "HC1"):
            meat = sandwich.without_leverages(solution, rows, errors, kind)
        else:
            solution = self._uncertainty.expanded
            meat = sandwich.with_leverages(solution, rows, self.sigma, kind or "HC3")
        return replace(self, _solution=solution, _meat=meat)

    def __repr__(self) -> str:
        return self._report().as_text()

    def _repr_html_(self) -> str:
        return self._report().as_html()

    def __getstate__(self) -> dict[str, Any]:
        return _stored.state_of(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        _stored.restore(self, state)

    @property
    def _layout(self) -> Layout:
        return self._solution.basis.layout

    @cached_property
    def _names(self) -> Names:
        return Names(self._layout)

    @property
    def _spare_rows(self) -> int:
        return max(self.rows - self.rank, 0)

    @property
    def _noise(self) -> float:
        """Sigma, but no less than the rounding of y: an exact fit is no proof of a tiny effect."""
        typical_y = self._solution.size_of_y / self.rows**0.5 * self._evenness
        return float(np.maximum(self.sigma, 4 * EPS * typical_y))

    def _as_shown(self, values: Array) -> Array:
        shown = values[self._names.order]
        shown.flags.writeable = False
        return shown

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        return Uncertainty(self._solution, self._meat)

    def _spreads_at(self, places: Places) -> Array:
        """Return the standard errors of these coefficients, over sigma."""
        if self.ridge:
            return np.full(len(places), np.nan)
        return self._uncertainty.standard_errors(places)

    @cached_property
    def _spreads(self) -> Array:
        return self._spreads_at(np.arange(self._layout.count))

    def _errors(self, sigma: float) -> Array:
        return self._as_shown(sigma * self._spreads)

    def _predict(self, rows: Rows) -> Array:
        prediction = self._solution.predict(rows)
        prediction += self._solution.basis.centre[-1]
        return prediction

    def _fitted_rows(self, X: ArrayLike, y: ArrayLike | None, weights: ArrayLike | None) -> Rows:
        if self._weighted and weights is None:
            raise ValueError("the fit had weights, so pass weights here too: the same ones")
        if weights is not None and not self._weighted:
            raise ValueError("the fit had no weights, so pass none here")
        return reading.read_fitted_rows(X, self._layout, y, weights)

    def _require_ols(self, what: str) -> None:
        if self.ridge:
            raise ValueError(f"a ridge fit has no OLS {what}; fit with ridge=0, or bootstrap")

    def _band(self, centre: Array, error: Array, level: float) -> Array:
        self._require_ols("intervals")
        return student.intervals(centre, error, self.degrees_of_freedom, level)

    def _report(self) -> _printing.Report:
        about = "" if self._layout.intercept else " (about zero: no intercept)"
        notes = [f"{self.rows:,} rows, MSE {self.mse:.6g}, R² {self.r_squared:.6g}{about}"]
        places = _printing.shown_places(self._names)
        theta = self._solution.theta[places]
        columns = {"coefficient": theta}
        if self.ridge:
            notes.append(f"Ridge penalty {self.ridge:g}, so no standard errors.")
            return _printing.report(self._names, columns, notes)
        spreads = self._spreads_at(places)
        low, high = self._band(theta, self._noise * spreads, 0.95).T
        with np.errstate(invalid="ignore"):  # y may be all zeros
            t = theta / (self._noise * spreads)
        p = student.p_values(t, self.degrees_of_freedom)
        columns |= {"std error": self.sigma * spreads, "t": t, "p value": p}
        notes[0] += f", adjusted R² {self.adjusted_r_squared:.6g}"
        notes.append(
            f"Residual standard error {self.sigma:.6g} on {self._spare_rows:,} degrees of freedom"
        )
        # A sandwich needs many rows for each coefficient, or its F is far too large.
        if (
            not self._meat
            or max(map(len, self._layout.dummies.values()), default=0) <= _printing.MOST_DUMMIES
        ):
            with contextlib.suppress(ValueError):  # some models have no overall test
                overall = self.test()
                if not (self._meat and np.isnan(overall.statistic)):
                    notes.append(_printing.f_test(*overall))
        notes += self._notes_on_errors(spreads)
        return _printing.report(self._names, columns | {"95% low": low, "95% high": high}, notes)

    def _notes_on_errors(self, spreads: Array) -> list[str]:
        notes = []
        if self._meat:
            kind = f"{self._meat.clusters:,} clusters" if self._meat.clusters else self._meat.kind
            notes.append(f"Robust standard errors: {kind}")
            if self._meat.unseen is not None and np.isnan(spreads).any():
                notes.append("The clusters cannot estimate an error that is shown as nan.")
        if self.rank < self._layout.count:
            notes.append(f"Rank {self.rank:,} of {self._layout.count:,}: θ is not unique.")
        return notes


def checked_model(solution: Solution, weighting: Weighting, ridge: float, weighted: bool) -> Model:
    """Make the model, and tell the caller if its θ is not unique."""
    if not np.isfinite(solution.theta).all():
        raise ValueError(OVERFLOW)
    model = Model(solution, weighting.rows, ridge, weighted, weighting.evenness)
    if solution.undetermined is not None:
        depth, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            depth, frame = depth + 1, frame.f_back  # blame the caller's line, however deep we are
        choice = "This is the solution of least norm"
        if not solution.norm_in_input_units:
            choice += " for the centred, scaled columns, since rounding hides it in these units"
        if ridge:
            choice += ". The penalty is lost beside columns of this size; standardise them"
        involves_intercept = solution.basis.layout.intercept and solution.undetermined[0]
        if involves_intercept and solution.undetermined.sum() == 2:
            choice += ". A constant column is not needed, because the fit adds an intercept itself"
        warnings.warn(
            f"θ is not unique: the design has {len(solution.theta)} columns but rank "
            f"{solution.rank}. Dependent columns: {model._names.listed(solution.undetermined)}. "
            f"{choice}.",
            RankWarning,
            stacklevel=depth,
        )
    return model
