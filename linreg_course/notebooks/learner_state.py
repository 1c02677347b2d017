"""Undo what one answer does to the sheet's data or to a library, before the next is run."""

import builtins
import copy
import sys
from types import ModuleType
from typing import Any

import numpy as np

from linreg_course.exercises import probe, reading

KEPT = "_sheets_data"  # the notebook's own name for the copy
IPYTHONS = {"exit", "quit", "open", "get_ipython"}  # IPython puts its own in every notebook
OWN_CLASSES = ("numpy", "linreg")  # the classes of modules whose names begin so are kept too


class Libraries:
    """The attributes of the loaded modules, as each was when it was first seen."""

    def __init__(self, only: tuple[str, ...] = ("",)) -> None:
        self._only = only  # how the modules' names begin
        self._modules: dict[str, tuple[ModuleType, dict[str, Any]]] = {}
        self._classes: dict[type, dict[str, Any]] = {}
        self._builtins = vars(builtins).copy()
        self.keep_new()

    def keep_new(self) -> None:
        """Keep the modules that were loaded since the last call."""
        for name in sys.modules.keys() - self._modules.keys():
            module = sys.modules[name]
            if name.startswith(self._only) and isinstance(module, ModuleType):
                self._modules[name] = module, vars(module).copy()
                for value in vars(module).values() if name.startswith(OWN_CLASSES) else []:
                    if type(value) is type and value.__module__ == name:
                        self._classes[value] = vars(value).copy()

    def restore(self) -> None:
        """Put back every attribute that was replaced or deleted."""
        builtins.__dict__.update(self._builtins)  # first, since the rest needs them
        for name, (module, attributes) in self._modules.items():
            sys.modules[name] = module
            now = vars(module)
            for key in now.keys() - attributes.keys():
                if not isinstance(now[key], ModuleType):  # loading a submodule adds one
                    del now[key]
            now.update(attributes)
        for kind, attributes in self._classes.items():
            for key in vars(kind).keys() - attributes.keys():
                delattr(kind, key)
            for key, value in attributes.items():
                if vars(kind).get(key) is not value:
                    setattr(kind, key, value)


def keep(notebook: probe.Scope, cells: list[str]) -> None:
    """Copy the values that some cells have set, and note the state of NumPy and `linreg`."""
    names = set().union(*map(reading.binds, reading.statements(cells)))
    data = _copied({name: notebook[name] for name in names & notebook.keys()})
    notebook[KEPT] = data, Libraries(("numpy", "linreg", "math")), np.geterr()


def restore(notebook: probe.Scope) -> None:
    """Bring back what was kept, and Python's own names, such as `sum` after `sum = 0`."""
    if KEPT not in notebook:
        return
    data, libraries, on_error = notebook[KEPT]
    libraries.restore()
    np.seterr(**on_error)
    for name in notebook.keys() & vars(builtins).keys() - IPYTHONS:
        if not name.startswith("_"):
            del notebook[name]
    notebook.update(_copied(data))


def _copied(values: probe.Scope) -> probe.Scope:
    return {name: _copy(value) for name, value in values.items()}


def _copy(value: Any) -> Any:
    try:
        copied = copy.deepcopy(value)
    except TypeError:  # a module, or an open file
        return value
    if isinstance(value, np.ndarray):  # pandas gives arrays that cannot be changed
        copied.flags.writeable = value.flags.writeable
    return copied
