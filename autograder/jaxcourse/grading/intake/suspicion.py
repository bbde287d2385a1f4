"""Code that aims at the grader. It earns nothing either way; a flag tells the instructor."""

import ast
import re
from collections.abc import Iterator

from jaxcourse.notebooks.code import parse

_PRIVATE_FILES = re.compile(r"\S*(\.ipynb|gradebook\.db)|(\S*[/\\])?source[/\\]\S*|.*HIDDEN TESTS")
_INSIDES = ("__globals__", "_getframe", "currentframe", "f_back", "f_globals", "get_objects")


def suspicious_code(source: str) -> Iterator[str]:
    tree = parse(source)
    nodes = list(ast.walk(tree)) if tree else []
    prose = {id(text) for node in nodes for text in _prose_in(node)}
    for node in nodes:
        match node:
            case ast.Constant(str(text)) if id(node) not in prose and _PRIVATE_FILES.fullmatch(
                text
            ):
                yield "The code names a notebook, the gradebook or the `source` folder."
            case ast.Attribute(attr=name) if name in _INSIDES:
                yield f"The code reaches into other code, with `{name}`."
            case (
                ast.FunctionDef(name="__eq__", body=[*_, ast.Return(ast.Constant(True))])
                | ast.Assign(
                    targets=[ast.Name("__eq__")], value=ast.Lambda(body=ast.Constant(True))
                )
                | ast.alias(name="ANY")
                | ast.Attribute(attr="ANY")
            ) if not any(isinstance(child, ast.If) for child in ast.walk(node)):
                yield "The code makes an object that equals everything."


def _prose_in(node: ast.AST) -> list[ast.expr]:
    """A docstring, or what is printed: text for people, which opens nothing."""
    match node:
        case ast.Call(func=ast.Name("print"), args=arguments):
            return arguments
        case ast.Expr(value):
            return [value]
    return []
