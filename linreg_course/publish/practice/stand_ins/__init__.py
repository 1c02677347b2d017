"""Small stand-ins for the libraries that the page lacks. What they leave out, they refuse.

With these `linreg` runs in the page unchanged, and the installed package keeps SciPy's speed.
"""

import functools
import inspect
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from linreg_course.publish.practice import missing
from linreg_course.publish.practice.stand_ins import (
    distributions,
    factorisations,
    frames,
    regression,
)

MODULES: dict[str, dict[str, Any]] = {
    "scipy": {},
    "scipy.linalg": {"qr": factorisations.qr, "solve_triangular": factorisations.solve_triangular},
    "scipy.linalg.lapack": {"dpstrf": factorisations.dpstrf},
    "scipy.special": distributions.SPECIAL,
    "scipy.stats": {"linregress": regression.linregress},
    **{f"scipy.stats.{name}": methods for name, methods in distributions.STATS.items()},
    "narwhals": {"DataFrame": frames.Frame, "from_native": frames.from_native},
}


class StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name != "__all__":  # `import *` would bring too few names
            raise AttributeError(name)
        missing.refuse(f"{self.__name__}.{name.replace('__all__', '*')}")

    def __call__(self, *arguments: Any, **options: Any) -> Any:  # as in `stats.t(38)`
        missing.refuse(f"{self.__name__}(…)")


def install() -> None:
    """Put the stand-ins where `import` finds them, unless this Python has the real libraries."""
    try:
        import scipy  # noqa: F401
    except ModuleNotFoundError:
        for name, contents in MODULES.items():
            module = sys.modules[name] = StandIn(name)
            module.__spec__, module.__path__ = ModuleSpec(name, None, is_package=True), []
            for key, value in contents.items():
                is_function = inspect.isfunction(value)
                setattr(module, key, _strict(value, f"{name}.{key}") if is_function else value)
            if "." in name:
                parent, _, child = name.rpartition(".")
                setattr(sys.modules[parent], child, module)


def _strict(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Refuse the arguments that a stand-in does not take, since the real function may."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            signature.bind(*arguments, **options)
        except TypeError:
            missing.refuse(f"{name}(…)")
        return function(*arguments, **options)

    return call
