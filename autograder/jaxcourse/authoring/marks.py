"""The decorators that label known answers. `verify` reads them from the file's text."""

from collections.abc import Callable
from typing import TypeVar

Answer = TypeVar("Answer")


def right(exercise: str) -> Callable[[Answer], Answer]:
    """This answer to `exercise` must earn all of its points."""
    return lambda answer: answer


def wrong(
    exercise: str, *, cause: str | None = None, says: str | None = None
) -> Callable[[Answer], Answer]:
    """This answer to `exercise` must lose points. Give one of the two texts.

    Any answer that behaves like this one is told `cause`. Where a general instrument or the test
    itself explains the mistake, `says` is a part of that explanation.
    """
    return lambda answer: answer
