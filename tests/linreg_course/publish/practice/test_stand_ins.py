"""The page's stand-ins give what SciPy and pandas give, or refuse."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats

import linreg
from linreg_course.publish.practice.stand_ins import (
    distributions,
    factorisations,
    regression,
    tables,
)

DEGREES = [0.5, 1, 2, 3, 7, 38, 333, 700, 10**4, 10**6, 10**9]


def random_degrees(rng, name, count):
    sizes = {"norm": [], "t": [DEGREES], "chi2": [DEGREES[:-2]], "f": [DEGREES[:-3], DEGREES[:-2]]}
    return [rng.choice(choices, count) for choices in sizes[name]]


@pytest.mark.parametrize("name", distributions.STATS)
def test_the_distributions_are_scipys(name):
    rng, ours, theirs = np.random.default_rng(0), distributions.STATS[name], getattr(stats, name)
    degrees = random_degrees(rng, name, 60)
    p = np.r_[rng.uniform(size=30), 10 ** rng.uniform(-5, 0, 30)]
    for quantile, tail in ("ppf", "cdf"), ("isf", "sf"):
        x = getattr(theirs, quantile)(p, *degrees)
        np.testing.assert_allclose(ours[quantile](p, *degrees), x, rtol=1e-9)
        np.testing.assert_allclose(
            ours[tail](x, *degrees), getattr(theirs, tail)(x, *degrees), 1e-11
        )


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *(("t", each) for each in [(1e149, 2), (1e6, 55), (39, 1e4), (37, 1e9)]),
        *(("f", each) for each in [(1e13, 3, 48), (460, 3, 1e6), (6.2, 500, 1e4)]),
        ("chi2", (1370, 1)),
        ("norm", (37,)),
    ],
)
def test_a_tiny_p_value_keeps_its_digits(name, arguments):
    ours, p = distributions.STATS[name], getattr(stats, name).sf(*arguments)
    assert 1e-310 < p < 1e-270
    assert ours["sf"](*arguments) == pytest.approx(p, rel=1e-11, abs=0)
    assert ours["isf"](p, *arguments[1:]) == pytest.approx(arguments[0], rel=1e-11)


@pytest.mark.parametrize("method", ["sf", "cdf", "ppf", "isf"])
@pytest.mark.parametrize("name", distributions.STATS)
def test_the_ends_of_a_distribution_are_scipys(name, method):
    x = np.array([-np.inf, -1, 0, 0.5, 1, 2, 1e100, np.inf, np.nan])[:, None]
    degrees = [[-1, 0, 5, np.nan]] * {"norm": 0, "f": 2}.get(name, 1)
    expected = getattr(getattr(stats, name), method)(x, *degrees)
    np.testing.assert_allclose(
        distributions.STATS[name][method](x, *degrees), expected, 1e-12, 1e-16
    )


@pytest.mark.parametrize("shape", [(1, 1), (9, 4), (4, 9), (30, 30)])
def test_the_factorisations_are_scipys(shape):
    rng = np.random.default_rng(0)
    A = rng.normal(size=shape) * 10 ** rng.uniform(-3, 3, shape[1])
    for mode in "full", "economic", "r":
        for options in {"mode": mode}, {"mode": mode, "pivoting": True}:
            for ours, theirs in zip(
                factorisations.qr(A, **options), linalg.qr(A, **options), strict=True
            ):
                np.testing.assert_allclose(ours, theirs, 1e-9, 1e-11)
    T, b = rng.normal(size=(shape[0],) * 2), rng.normal(size=shape)
    for options in [(0, False), ("T", False), ("N", True), (1, True)]:
        expected = linalg.solve_triangular(T, b, *options)
        np.testing.assert_allclose(factorisations.solve_triangular(T, b, *options), expected, 1e-9)
    (U, order, rank, _), theirs = (
        f(A.T @ A, tol=1e-6) for f in (factorisations.dpstrf, linalg.lapack.dpstrf)
    )
    assert (rank, list(order[:rank])) == (theirs[2], list(theirs[1][:rank]))
    np.testing.assert_allclose(U[:rank, :rank], np.triu(theirs[0])[:rank, :rank], 1e-6, 1e-9)


@pytest.mark.parametrize("size", [3, 40])
def test_a_line_is_scipys(size):
    x, y = np.random.default_rng(size).normal(size=(2, size))
    ours, theirs = regression.linregress(x, y), stats.linregress(x, y)
    assert ours._fields == theirs._fields
    np.testing.assert_allclose(
        [*ours, ours.intercept_stderr], [*theirs, theirs.intercept_stderr], 1e-10
    )


FITS = """
import warnings
import numpy as np
import linreg

warnings.simplefilter("ignore")
rng, found = np.random.default_rng(0), []
x = rng.uniform(1958, 1990, 300)
for m, n in (40, 2), (300, 5), (6000, 4), (5, 8):
    X, y = rng.normal(size=(m, n)), rng.normal(size=m)
    for design in X, linreg.add_bias(X), np.c_[X, 3 * X[:, 0] + 273]:
        model = linreg.fit(design, y)
        found += [repr(model), model.theta, model.p_values, model.confidence_intervals(0.9)]
        if m > n:
            found += [model.test().p_value, *model.intervals(design[:3])]
            labels = np.arange(m) % 9
            for options in {}, {"lags": 2}, {"groups": labels}, {"groups": list(map(str, labels))}:
                if m < 5000 or "groups" not in options:
                    found.append(model.robust(design, y, **options).p_values)
found.append(linreg.fit(x, np.sin(x), degree=6).predict(x))
found.append(linreg.fit(linreg.polynomial_features(x, 6), np.sin(x)).rank)
found.append(linreg.fit(rng.normal(size=(20, 200)), rng.normal(size=20), ridge=1).theta)
"""
AS_IN_THE_PAGE = """
import pickle, sys
from linreg_course.publish.practice import trial
sys.meta_path.insert(0, trial.OnlyWhatTheBrowserHas)
from linreg_course.publish.practice import stand_ins
stand_ins.install()
exec(sys.argv[1])
sys.stdout.buffer.write(pickle.dumps(found))
"""


def test_linreg_gives_the_same_results_on_the_stand_ins():
    found = pickle.loads(subprocess.check_output([sys.executable, "-c", AS_IN_THE_PAGE, FITS]))
    exec(FITS, scope := {})
    for ours, theirs in zip(found, scope["found"], strict=True):
        if isinstance(theirs, str):  # only rounding decides the digits of a coefficient of 0
            assert ours.splitlines()[-2:] == theirs.splitlines()[-2:]
        else:
            np.testing.assert_allclose(ours, theirs, 1e-10, 1e-14)


BIRDS = linreg.datasets.penguins().sample(200, random_state=0)
SUPPORTED = [
    *("t", "t.head()", "t.tail(2)", "t.head(-3)", "t[10:20]", "t[t.sex == 'male']", "t.shape"),
    *("t[['year', 'body_mass_g']].to_numpy()", "t[['sex', 'year']].values", "len(t)", "list(t)"),
    *("t.columns.tolist()", "'sex' in t", "t['sex'].to_numpy()", "t['sex'].tolist()[:3]"),
    *("m", "m.mean()", "m.std()", "m.std(ddof=0)", "m.var()", "m.median()", "m.sum()", "m.max()"),
    *("np.std(m)", "np.mean(m)", "np.min(m)", "np.median(m)", "np.log(m)", "sum(t.year)", "-m"),
    *("m / 1000 - t.year", "(m > 4000).mean()", "m[(m > 4000) & ~(t.sex != 'male')]", "m.ndim"),
    *("np.ones(200) @ t.year", "np.arange(200) * m", "np.column_stack([m, t.year - 2000])"),
    *("(t.sex == 'male').to_numpy(dtype=float)", "m.to_numpy().flags.writeable", "m.dtype"),
    *("m.to_numpy(copy=True).flags.writeable", "np.unique(t.species)", "t['mass']", "t.mass"),
]
REFUSED = [
    *("m[0]", "3 in m", "t.dropna()", "t.mean()", "t * 2", "t.loc[3]", "m.iloc[0]", "m // 0"),
    *("m[:5] + m[1:6]", "m[::-1] * m", "m * np.ones((200, 1))", "m.std(skipna=False)", "bool(m)"),
    *("t.sex.max()", "t.sex + 'x'", "t.sex < 'x'", "-(m > 0)", "m.cumsum()", "np.cumsum(m)"),
    *("t.__setitem__('new', 1)", "m.__iadd__(1)", "round(m)", "t[m[::-1] > 0]", "t.columns[0]"),
]


def outcome(code, table):
    try:
        value = eval(code, {"np": np, "t": table, "m": table["body_mass_g"]})
    except (KeyError, AttributeError) as error:
        return type(error)
    if hasattr(value, "axes"):
        name = value.name if value.ndim == 1 else None
        return repr([name, *(axis.tolist() for axis in value.axes), value.to_numpy().tolist()])
    return repr(value.tolist() if isinstance(value, np.ndarray) else value)


@pytest.fixture
def birds():
    assert BIRDS["body_mass_g"].isna().any()
    return pickle.loads(pickle.dumps(tables.stand_in(BIRDS)))


@pytest.mark.parametrize("code", SUPPORTED)
def test_a_table_gives_what_pandas_gives(birds, code):
    assert outcome(code, birds) == outcome(code, BIRDS)


@pytest.mark.parametrize("code", REFUSED)
def test_a_table_refuses_the_rest(birds, code):
    with pytest.raises(ModuleNotFoundError, match="pandas"):
        outcome(code, birds)


@pytest.mark.parametrize("code", ["t", "t.head()", "t[:60]", "t.body_mass_g / 7", "t.year.head()"])
def test_a_table_is_printed_as_by_pandas(birds, code):
    with pd.option_context("display.max_columns", None, "display.width", 1000):
        ours, theirs = (repr(eval(code, {"t": table})).split() for table in (birds, BIRDS))
    assert [word for word in ours if word.strip(".")] == [w for w in theirs if w.strip(".")]
