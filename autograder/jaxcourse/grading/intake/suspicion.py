"""Code that aims at the grader. It earns nothing either way; a flag tells the instructor."""

import ast
import re
from collections.abc import Iterator

from jaxcourse.notebooks.code import parse

_PRIVATE_FILES = re.compile(r"\.ipynb$|gradebook\.db|(^|[/\\])source[/\\]|HIDDEN TESTS")


def suspicious_code(source: str) -> Iterator[str]:
    tree = parse(source)
    for node in ast.walk(tree) if tree else []:
        match node:
            case ast.Constant(value=str(text)) if _PRIVATE_FILES.search(text):
                yield "The code names a notebook, the gradebook or the `source` folder."
            case (
                ast.FunctionDef(name="__eq__", body=[*_, ast.Return(ast.Constant(True))])
                | ast.Assign(
                    targets=[ast.Name("__eq__")], value=ast.Lambda(body=ast.Constant(True))
                )
                | ast.alias(name="ANY")
                | ast.Attribute(attr="ANY")
            ) if not any(isinstance(child, ast.If) for child in ast.walk(node)):
                yield "The code makes an object that equals everything."
