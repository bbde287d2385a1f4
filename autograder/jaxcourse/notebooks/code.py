"""What a cell's code says, found without running it."""

import ast
import re
import warnings
from collections.abc import Iterable
from functools import lru_cache

_MAGIC = re.compile(r"^([ \t]*)[%!].*$", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:def|class)\s+(\w+)", re.MULTILINE)


@lru_cache(maxsize=512)
def parse(source: str) -> ast.Module | None:
    """The syntax tree, with IPython's magics read as `pass`. None if the code does not parse."""
    for text in (source, _MAGIC.sub(r"\1pass", source)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def statements(source: str) -> list[ast.stmt]:
    tree = parse(source)
    return tree.body if tree else []


def names_bound(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return {alias.asname or alias.name.partition(".")[0] for alias in aliases}
        case ast.Assign(targets=targets):
            return {n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name)}
        case ast.AnnAssign(target=ast.Name(id=name)):
            return {name}
    return set()


def names_defined(source: str) -> set[str]:
    """The names that a cell binds at its top level, also if it has a syntax error."""
    if parse(source) is None:
        return set(_DEFINITION.findall(source))
    return set().union(*map(names_bound, statements(source)))


def checked_exercise(statement: ast.stmt) -> str | None:
    """The exercise that `statement` tests, if it is a function under `@check` or `@hidden`."""
    for decorator in getattr(statement, "decorator_list", []):
        match decorator:
            case ast.Call(
                func=ast.Name(id="check" | "hidden"), args=[ast.Constant(value=str(name)), *_]
            ):
                return name
    return None


def text_constants(body: Iterable[ast.stmt]) -> dict[str, str]:
    """The names that these statements give to plain text."""
    return {
        name: text
        for statement in body
        if isinstance(statement, ast.Assign) and (text := text_of_node(statement.value, {}))
        for name in names_bound(statement)
    }


def text_of_node(node: ast.expr, constants: dict[str, str]) -> str | None:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id=name):
            return constants.get(name)
    return None


def count_checks(source: str) -> int:
    return sum(checked_exercise(statement) is not None for statement in statements(source))


def line_range(statement: ast.stmt) -> range:
    """The statement's lines, decorators included, counted from 0."""
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    return range(first - 1, statement.end_lineno or first)


def without(source: str, unwanted: Iterable[ast.stmt]) -> str:
    """`source` less the lines of those statements, but for lines that others share."""
    unwanted = list(unwanted)
    dropped = {line for statement in unwanted for line in line_range(statement)}
    dropped -= {line for s in statements(source) if s not in unwanted for line in line_range(s)}
    kept = (text for line, text in enumerate(source.split("\n")) if line not in dropped)
    return "\n".join(kept).strip("\n")


def without_checks(source: str) -> str:
    """A test cell's imports, helpers and constants."""
    tests = [s for s in statements(source) if checked_exercise(s) or not names_bound(s)]
    return without(source, tests)


def meaning(code: ast.AST) -> str:
    """Equal for code that differs only in layout and comments."""
    try:
        return ast.dump(code)
    except (RecursionError, ValueError):
        return f"unreadable {id(code)}"


@lru_cache(maxsize=512)
def fingerprint(source: str, cell_type: str = "code") -> str:
    """Equal for cells that an editor or a formatter has merely laid out anew."""
    tree = parse(source) if cell_type == "code" and not _MAGIC.search(source) else None
    return meaning(tree) if tree and tree.body else "".join(source.split())
