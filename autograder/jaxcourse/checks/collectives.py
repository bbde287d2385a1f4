"""Read what a compiled program sends between devices."""

import math
import re
from dataclasses import dataclass

from jax.stages import Compiled

KINDS = ("all-reduce", "all-gather", "reduce-scatter", "all-to-all", "collective-permute")
# An asynchronous collective is a `-start` and a `-done`, and only the second has the plain result.
_INSTRUCTION = re.compile(rf" = (.*?) ({'|'.join(KINDS)})(?:-done)?\(")


@dataclass(frozen=True)
class Collective:
    """`numbers` is the size of its result on one device."""

    kind: str
    numbers: int

    def __str__(self) -> str:
        return f"{self.kind} of {self.numbers:,} number{'s' * (self.numbers != 1)}"


def collectives_in(program: Compiled) -> list[Collective]:
    """Each collective in the program's text. One in a loop counts once."""
    found = _INSTRUCTION.findall(program.as_text() or "")
    return [Collective(kind, _entries(result)) for result, kind in found]


def _entries(result_type: str) -> int:
    shapes = re.findall(r"\[([\d,]*)\]", result_type)
    return sum(math.prod(map(int, filter(None, shape.split(",")))) for shape in shapes)
