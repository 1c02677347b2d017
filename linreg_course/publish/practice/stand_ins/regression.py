"""`scipy.stats.linregress`, which gives SciPy's names to the results of `linreg.fit`."""

from collections import namedtuple

import numpy as np
from numpy.typing import ArrayLike

import linreg
from linreg_course.publish.practice import missing


class LinregressResult(namedtuple("LinregressResult", "slope intercept rvalue pvalue stderr")):
    intercept_stderr: float  # as in SciPy, it is not one of the tuple's five


def linregress(x: ArrayLike, y: ArrayLike) -> LinregressResult:
    x, y = np.asarray(x, float), np.asarray(y, float)
    is_a_sample = x.ndim == 1 and x.shape == y.shape and len(x) > 2
    if not (is_a_sample and all(0 < np.ptp(values) < np.inf for values in (x, y))):
        missing.refuse("scipy.stats.linregress(…)")
    model = linreg.fit(x, y)
    (intercept, slope), errors = model.theta, model.stderr
    r = np.corrcoef(x, y)[0, 1]
    result = LinregressResult(slope, intercept, r, np.float64(model["x1"].p_value), errors[1])
    result.intercept_stderr = errors[0]
    return result
