"""Read the program that JAX traces from an answer, without compiling it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
from jax.extend.core import Jaxpr, JaxprEqn, jaxprs_in_params

from jaxcourse.checks._core.calls import Call, latest_call, name_of, with_static


def jaxpr_of(answer: Callable[..., Any], args: Sequence[Any], static: Sequence[int]) -> Jaxpr:
    latest_call.set(Call(name_of(answer), tuple(args), {}, answer))
    traced, dynamic = with_static(answer, args, static)
    return jax.make_jaxpr(traced)(dynamic).jaxpr


def equations_in(jaxpr: Jaxpr) -> Iterator[JaxprEqn]:
    for equation in jaxpr.eqns:
        yield equation
        for inner in jaxprs_in_params(equation.params):
            yield from equations_in(inner)
