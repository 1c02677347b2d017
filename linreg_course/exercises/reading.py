"""Read a student's code without running it: what does an answer rest on?"""

import ast
import functools
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress

DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
SETTING = re.compile(r"^(?:def|class) \w+|^(?:import|from) .*|^[\w ,()\[\]]+(?=\W?=)", re.M)


def statements(cells: Iterable[str]) -> list[ast.stmt]:
    """Return the top-level statements of the cells that parse. They are shared: change none."""
    return [statement for cell in cells for statement in _parsed(cell)]


@functools.lru_cache(maxsize=10_000)
def _parsed(cell: str) -> list[ast.stmt]:
    unreadable = suppress(SyntaxError, ValueError, RecursionError, MemoryError)
    with unreadable, warnings.catch_warnings(action="ignore"):
        tree = ast.parse(cell)
        ast.unparse(tree)  # code too deeply nested to walk fails here, and not later
        return tree.body
    return []


def simple_statements(cells: Iterable[str]) -> list[ast.stmt]:
    """Return the statements with loops and branches opened up, and one name to each import."""
    return [simple for statement in statements(cells) for simple in _flattened(statement)]


def _flattened(node: ast.AST) -> Iterator[ast.stmt]:
    if isinstance(node, ast.ImportFrom):
        yield from (ast.ImportFrom(node.module, [name], node.level) for name in node.names)
    elif isinstance(node, ast.Try):  # a handler seldom runs, so what the body sets comes later
        for part in (*node.handlers, *node.body, *node.orelse, *node.finalbody):
            yield from _flattened(part)
    elif isinstance(node, ast.For | ast.While | ast.If | ast.With | ast.ExceptHandler):
        if isinstance(node, ast.For):
            yield ast.Assign([node.target], node.iter)
        for child in ast.iter_child_nodes(node):
            yield from _flattened(child)
    elif isinstance(node, ast.stmt):
        yield node


def helpers(cells: Iterable[str]) -> list[str]:
    """Return each import and definition in the cells, as a cell of its own."""
    return [ast.unparse(s) for s in statements(cells) if isinstance(s, IMPORTS + DEFINITIONS)]


def binds(node: ast.AST) -> set[str]:
    """Return the names that a statement sets, or sets a part of."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.split(".")[0]}
    if isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store):
        return reads(node.value) if isinstance(node, ast.Subscript) else {node.id}
    if isinstance(node, ast.comprehension):
        return set()
    return set().union(*map(binds, ast.iter_child_nodes(node)))


def reads(node: ast.AST) -> set[str]:
    """Return the names that a statement takes from outside itself."""
    names = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and type(n.ctx) is ast.Load}
    if isinstance(node, ast.AugAssign):
        names |= binds(node.target)
    if isinstance(node, DEFINITIONS):
        names = names.difference(*map(binds, node.body))
    return names - {n.arg for n in ast.walk(node) if isinstance(n, ast.arg)}


@functools.lru_cache(maxsize=10_000)
def names_in(code: str) -> frozenset[str]:
    """Return the names that some code sets, imports aside."""
    own = [s for s in statements([code]) if not isinstance(s, IMPORTS)]
    return frozenset().union(*map(binds, own))


def left_blank(code: str) -> set[str]:
    """Return the names whose gap some code leaves as it was, as `a = ...` does."""
    blank = set[str]()
    for statement in statements([code]):
        blank -= binds(statement)
        match statement:
            case ast.Assign(value=ast.Constant(gap)) if gap is ...:
                blank |= binds(statement)
            case ast.FunctionDef(body=[*_, ast.Expr(ast.Constant(gap))]) if gap is ...:
                blank |= binds(statement)
    return blank


def seems_to_set(code: str) -> set[str]:
    """Guess at the names that some code would set, if only it could be parsed."""
    return set(re.findall(r"\w+|\*", " ".join(SETTING.findall(code))))


def dependencies(
    names: Iterable[str], cells: list[str], known: Iterable[str] = ()
) -> set[ast.stmt]:
    """Return the statements that the latest values of the names rest on, back to those `known`."""
    makers: dict[str, set[ast.stmt]] = {}

    def traced(wanted: set[str]) -> set[ast.stmt]:
        found: set[ast.stmt] = set()
        while new := set().union(*(makers.get(name, ()) for name in wanted)) - found:
            found |= new
            # A function looks up its names when it is called, and other code where it stands.
            wanted = set().union(*(reads(s) for s in new if is_function(s)))
        return found

    for statement in simple_statements(cells):
        sources = set() if is_function(statement) else traced(reads(statement))
        makers |= dict.fromkeys(changes(statement).difference(known), sources | {statement})
    return traced(set(names))


def changes(statement: ast.stmt) -> set[str]:
    """Return the names that a statement sets, and those of the lists that it adds to."""
    names = binds(statement)
    for node in [] if isinstance(statement, DEFINITIONS) else ast.walk(statement):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "extend"))):
                names.add(name)
    return names


def is_function(statement: ast.stmt) -> bool:
    """Tell whether a statement defines a function or a class, or names a lambda."""
    value = getattr(statement, "value", None)
    return isinstance(statement, DEFINITIONS) or isinstance(value, ast.Lambda)


def answer_checksum(names: Iterable[str], cells: list[str]) -> int:
    """Return a checksum of the last cell that sets any of the names, to recognise a starter."""
    for cell in reversed(cells):
        if names_in(cell).intersection(names):
            return zlib.crc32("\n".join(map(ast.unparse, statements([cell]))).encode())
    return 0


def library_names(work: list[ast.stmt]) -> set[str]:
    """Return the names that the work takes from a module or an object, as `f` and as `owner.f`."""
    nodes = [node for statement in work for node in computing(statement)]
    free = set().union(*map(reads, work)).difference(*map(binds, work))
    methods = {m for n in nodes if isinstance(n, ast.ClassDef) for s in n.body for m in binds(s)}
    libraries = free.union(*(binds(node) for node in nodes if isinstance(node, ast.alias)))
    taken = set[str]()
    for node in nodes:
        match node:
            case ast.Attribute(owner, name) if name not in methods or _root(owner) in libraries:
                taken |= {name, f"{ast.unparse(owner).split('.')[-1]}.{name}"}
            case ast.ImportFrom(str(module), aliases):
                taken |= {f"{module.split('.')[-1]}.{alias.name}" for alias in aliases}
            case ast.alias(name):
                taken.add(name)
            case ast.Name(name) if name in free:
                taken.add(name)
    return taken


def computing(node: ast.AST) -> Iterator[ast.AST]:
    """Walk some code, except what it only asserts or prints, as when it checks its own result."""
    match node:
        case ast.Assert() | ast.Expr(ast.Call(ast.Name("print"))):
            return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from computing(child)


def _root(node: ast.AST) -> str:
    """Return the name with which a chain such as `a.b(c).d` begins."""
    match node:
        case ast.Attribute(inner) | ast.Call(inner):
            return _root(inner)
    return getattr(node, "id", "")
