"""A failed call as code that a self-learner can paste into a cell."""

import ast
import dataclasses
import inspect
import math
from contextlib import suppress
from typing import Any

import jax
import numpy as np

from jaxcourse.checks._core.calls import Call
from jaxcourse.checks._core.compare import narrowed
from jaxcourse.checks._core.describe import ONE_LINE, is_array, is_key, kind_of
from jaxcourse.checks._core.failures import NOTHING, Failure
from jaxcourse.libraries import is_library

MOST_ENTRIES = 1000


def as_code(called: Call | None, failure: Failure) -> tuple[str, ...]:
    """What happened, in comments, and then the call and what was expected of it."""
    comments = [f"# {line}" for line in (failure.detail or failure.problem).splitlines()]
    if called is None:
        return tuple(comments)
    writer = _Writer()
    try:
        named = [f"{name}={writer.code(value)}" for name, value in called.kwargs.items()]
        arguments = [*map(writer.code, called.args), *named]
        inside = ", ".join(arguments)
        if len(inside) > ONE_LINE:
            inside = "".join(f"\n    {argument}," for argument in arguments) + "\n"
        lines = [f"got = {called.name}({inside})"]
        if failure.expected is not NOTHING:
            lines += [f"expected = {writer.code(failure.expected)}", "got, expected"]
    except Exception:
        # The answer may have changed its arguments into anything.
        return (*comments, f"# Called {' '.join(str(called).split())}")
    return (*comments, *writer.before.values(), *lines)


class _Writer:
    """`before` gathers the definitions that the expressions need."""

    def __init__(self) -> None:
        self.before: dict[str, str] = {}

    def code(self, value: Any) -> str:
        if is_key(value):
            return f"jax.random.wrap_key_data({self.code(jax.random.key_data(value))})"
        if is_array(value):
            return self._array(np.asarray(value))
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{value}")'
        if isinstance(value, jax.ShapeDtypeStruct):
            return f'jax.ShapeDtypeStruct({value.shape}, "{value.dtype}")'
        if isinstance(value, dict):
            return "{" + ", ".join(f"{k!r}: {self.code(v)}" for k, v in value.items()) + "}"
        if hasattr(value, "_fields") and not isinstance(value, type):
            return self._built(value, value._fields)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return self._built(value, [f.name for f in dataclasses.fields(value) if f.compare])
        if isinstance(value, list):
            return f"[{', '.join(map(self.code, value))}]"
        if isinstance(value, tuple):
            return f"({', '.join(map(self.code, value))}{',' * (len(value) == 1)})"
        if value is None or isinstance(value, bool | int | float | str | range | set):
            return repr(value)
        return self._function(value) if callable(value) else self._stand_in(kind_of(value))

    def _array(self, value: np.ndarray) -> str:
        dtype = narrowed(value.dtype)
        if value.size > MOST_ENTRIES:
            self.before["large"] = "# An array too large to print is shown by its shape, as ones."
        if not 0 < value.size <= MOST_ENTRIES:
            return f'jnp.ones({value.shape}, "{dtype}")'
        if dtype == "float32":
            # The shortest digits that give the same float32.
            value = value.astype(np.float32).astype(str).astype(float)
        return f'jnp.array({self.code(value.tolist())}, "{dtype}")'

    def _built(self, value: Any, fields: Any) -> str:
        inside = ", ".join(f"{name}={self.code(getattr(value, name))}" for name in fields)
        return f"{type(value).__name__}({inside})"

    def _function(self, function: Any) -> str:
        name = getattr(function, "__name__", "")
        for prefix, module in (("jnp", jax.numpy), ("jax.nn", jax.nn)):
            if getattr(module, name, None) is function:
                return f"{prefix}.{name}"
        with suppress(OSError, TypeError, AttributeError, StopIteration, SyntaxError):
            plain = inspect.unwrap(function)
            if not is_library(plain.__code__.co_filename):
                return self._definition(plain)
        return self._stand_in(f"the test's function `{name}`")

    def _definition(self, function: Any) -> str:
        code = function.__code__
        tree = ast.parse("".join(inspect.findsource(function)[0]))
        node = next(
            node
            for node in ast.walk(tree)
            if isinstance(node, ast.FunctionDef | ast.Lambda)
            and min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
            == code.co_firstlineno
            and [a.arg for a in node.args.args] == list(code.co_varnames[: code.co_argcount])
        )
        used = inspect.getclosurevars(function)
        for name, value in {**used.globals, **used.nonlocals}.items():
            own = getattr(getattr(value, "__code__", None), "co_filename", "") == code.co_filename
            needed = name in used.nonlocals or own or is_array(value)
            if needed and name not in self.before and value is not function:
                self.before[name] = ""
                if (written := self.code(value)) != name:
                    del self.before[name]
                    self.before[name] = f"{name} = {written}"
        if isinstance(node, ast.Lambda):
            return ast.unparse(node)
        self.before[node.name] = ast.unparse(node)
        return node.name

    def _stand_in(self, what: str) -> str:
        self.before[what] = f"# `...` stands for {what}, which cannot be printed."
        return "..."
