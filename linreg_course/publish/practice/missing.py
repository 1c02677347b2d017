"""What the page cannot do. Every such need is noted, even if the reader's code hides the error."""

from typing import Any, NoReturn

from numpy.lib.mixins import NDArrayOperatorsMixin

LIBRARIES = {"scipy": "SciPy", "matplotlib": "Matplotlib", "sklearn": "scikit-learn"}
JUPYTER = "Jupyter"  # what is needed, when it is no one library

noted: list[BaseException] = []  # in the present run
made_earlier: list[str] = []  # the names that earlier questions set, which a notebook would have


def refuse(name: str) -> NoReturn:
    """Stop at something that the page lacks, whose dotted name begins with its library."""
    noted.append(ModuleNotFoundError(f"No module named {name!r}", name=name))
    raise noted[-1]


def is_lacking(error: BaseException) -> bool:
    """Tell a library that the page lacks from a misspelt module of one that it has."""
    return isinstance(error, ModuleNotFoundError) and library(error) not in ("numpy", "linreg")


def library(error: BaseException) -> str:
    """Return the library whose absence caused an error."""
    name = error.name if isinstance(error, ModuleNotFoundError) else None
    return name.partition(".")[0] if name else JUPYTER


def reason(error: BaseException) -> str:
    """Tell the reader why the page cannot run their code."""
    if not isinstance(error, ModuleNotFoundError):
        return str(error)
    needed, _, part = (error.name or JUPYTER).partition(".")
    named = LIBRARIES.get(needed, needed)
    return f"it needs {f'`{part}` from ' * bool(part)}{named}, which this page does not have"


class Absent(NDArrayOperatorsMixin):
    """Stands for a value from a library that the page lacks. Any use of it says so."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _refuse(self, *arguments: Any, **options: Any) -> Any:
        refuse(self._name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Python and NumPy look for optional methods
            raise AttributeError(name)
        self._refuse()

    __getitem__ = __setitem__ = __delitem__ = __contains__ = __iter__ = __reversed__ = _refuse
    __call__ = __len__ = __bool__ = __float__ = __int__ = __round__ = __repr__ = _refuse
    __array__ = __array_ufunc__ = __mro_entries__ = __instancecheck__ = _refuse
