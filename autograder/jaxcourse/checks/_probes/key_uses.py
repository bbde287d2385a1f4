"""Follow each key through a traced program, to see what is done with it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
from jax.extend.core import Jaxpr, JaxprEqn, Literal, jaxprs_in_params

_DRAWS = {"random_bits"}
_DERIVES = {"random_split", "random_fold_in"}


def draws_from_a_parent(draw: Callable[[jax.Array], Any], key: jax.Array) -> bool:
    """Whether `draw` takes both numbers and children from one key. False if it cannot be traced."""
    try:
        program = jax.make_jaxpr(lambda key: draw(key))(key).jaxpr
    except Exception:
        return False
    uses = _Uses()
    uses.follow(program, program.invars)
    return bool(uses.drawn & uses.parents)


@dataclass
class _Uses:
    """A key is known by how it was made, so `keys[0]` is one key however often it is written."""

    drawn: set[Hashable] = field(default_factory=set)
    parents: set[Hashable] = field(default_factory=set)
    recipes: dict[Hashable, object] = field(default_factory=dict)

    def follow(self, program: Jaxpr, inputs: Sequence[Hashable]) -> list[Hashable]:
        known: dict[Any, Hashable] = dict(zip(program.invars, inputs, strict=True))

        def identity(value: Any) -> Hashable:
            if isinstance(value, Literal):
                return repr(value.val)
            return known.setdefault(value, object())

        for equation in program.eqns:
            if any(map(_is_key, equation.invars)):
                outputs = self._step(equation, [identity(value) for value in equation.invars])
                known.update(zip(equation.outvars, outputs, strict=False))
        return [identity(value) for value in program.outvars]

    def _step(self, equation: JaxprEqn, inputs: list[Hashable]) -> list[Hashable]:
        name = equation.primitive.name
        if name in _DRAWS:
            self.drawn.add(inputs[0])
        elif name in _DERIVES:
            self.parents.add(inputs[0])
        match list(jaxprs_in_params(equation.params)):
            case []:
                recipe = name, repr(equation.params), tuple(inputs)
                places = range(len(equation.outvars))
                return [self.recipes.setdefault((recipe, place), object()) for place in places]
            case [body] if len(body.invars) == len(inputs):
                return self.follow(body, inputs)
        # Of several branches only one runs, so what they do with a key does not add up.
        return []


def _is_key(value: Any) -> bool:
    dtype = getattr(value.aval, "dtype", None)
    return dtype is not None and jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key)
