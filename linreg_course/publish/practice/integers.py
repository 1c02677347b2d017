"""Notice where NumPy's default integer overflows: it has 32 bits in the page, and 64 in Jupyter.

The reader's arithmetic is rewritten, so that a result of 32 bits is worked out again with 64.
"""

import ast
import copy
import functools
import operator
import re
from collections.abc import Callable, Iterator
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from linreg_course.publish.practice import missing

TOO_LARGE = (
    "an integer has grown past 2,147,483,647. NumPy's integers have only 32 bits in this page, "
    "and 64 in Jupyter. With floats, as in `np.arange(1990.0, 1993.0)`, it would run here"
)
OTHER_TYPE = "NumPy's integers have only 32 bits in this page, and this code needs Jupyter's 64"
ABOUT_32_BITS = re.compile(r"for int32|to dtype\('int32'\)|C (long|ssize_t)|index-sized|is too big")
OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.LShift: "lshift",
}
FUNCTIONS = re.compile(
    "add|subtract|multiply|square|pow|power|(nan)?(cum)?(sum|prod)|v?dot|matmul|inner|outer|kron|"
    "einsum|trace|matrix_power|vander|polyval|convolve|reduce|accumulate|astype|array|asarray"
)


def watched(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Return statements that do the same, if their scope holds `NAMES`."""
    if any("int32" in ast.unparse(statement) for statement in statements):
        return list(statements)  # code that asks for 32 bits overflows in Jupyter too
    return [ast.fix_missing_locations(_Watch().visit(copy.deepcopy(s))) for s in statements]


class _Watch(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if name := OPERATORS.get(type(node.op)):
            return _call("__operate__", node, ast.Constant(name), node.left, node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        name = OPERATORS.get(type(node.op))
        # The target is read a second time, which is safe only if it calls nothing.
        if name and not any(isinstance(part, ast.Call) for part in ast.walk(node.target)):
            target = ast.parse(ast.unparse(node.target), mode="eval").body
            for part in ast.walk(target):
                ast.copy_location(part, node)
            value = self.visit(node.value)
            node.value = _call("__operand__", node, ast.Constant(name), target, value)
            return node
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if FUNCTIONS.fullmatch(getattr(node.func, "attr", getattr(node.func, "id", ""))):
            node.func = _call("__function__", node, node.func)
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node  # a pattern may hold no call


def _call(name: str, place: ast.AST, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), place)


def _operate(name: str, left: Any, right: Any) -> Any:
    function = getattr(operator, name)
    result = function(left, right)
    return _confirmed(result, function, (left, right), {}) if _is_narrow(result) else result


def _operand(name: str, left: Any, right: Any) -> Any:
    if _is_narrow(left):
        _operate(name, left, right)
    return right


def _function(function: Any) -> Any:
    if isinstance(function, FunctionType | MethodType):  # the reader's own, which is watched inside
        return function

    def call(*arguments: Any, **options: Any) -> Any:
        result = function(*arguments, **options)
        if not _is_narrow(result) or "out" in options:
            return result
        if any(isinstance(argument, Iterator | FunctionType) for argument in arguments):
            return result  # a second call would find it used up, or repeat what it prints
        again = function
        if _is_narrow(owner := getattr(function, "__self__", None)):
            again = getattr(_widened(owner), function.__name__)
        return _confirmed(result, again, arguments, options)

    return functools.wraps(function)(call)


def _is_narrow(value: Any) -> bool:
    return isinstance(value, (np.ndarray, np.generic)) and value.dtype == np.int32


def _confirmed(
    result: Any, function: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """Return a result of 32 bits, if it is the same with 64."""
    wide = function(*map(_widened, arguments), **{k: _widened(v) for k, v in options.items()})
    if not np.array_equal(result, wide):
        missing.noted.append(OverflowError(TOO_LARGE))
        raise missing.noted[-1]
    return result if np.ndim(result) else wide  # Python's `sum` may go on to add up single numbers


def _widened(value: Any) -> Any:
    if value is int:
        return np.int64
    if type(value) is int and abs(value) < 2**63:
        return np.int64(value)
    if isinstance(value, list | range) and _is_narrow(array := np.asarray(value)):
        return array.astype(np.int64)
    return value.astype(np.int64) if _is_narrow(value) else value


NAMES = {"__operate__": _operate, "__operand__": _operand, "__function__": _function}
