"""What to say about the slips that any rule can make, whichever form it is for."""

import inspect
from typing import Any

from jaxcourse.checks import Mistake
from jaxcourse.tensorlang.errors import TypeCheckError
from jaxcourse.tensorlang.syntax import Expr
from jaxcourse.tensorlang.types import Type

HOW_TO_REFUSE = "A rule refuses with `raise TypeCheckError(where, problem, expected, found)`."
A_FUNCTION = (
    "This is a function, not a type. Outside `type_of_let`, the name `check` belongs to the "
    "tests. The checker to hand to that rule is `typecheck`."
)

NOT_A_TYPE = (
    Mistake(A_FUNCTION, when=inspect.isfunction),
    Mistake(
        "This is a class, not a type. Add the parentheses, as in `Activation()`.",
        when=lambda got: isinstance(got, type),
    ),
    Mistake(
        "This is a node of the program. Return its type, such as `Tensor(3)` or `Model(3, 5)`.",
        when=lambda got: isinstance(got, Expr),
    ),
)


def _names(error: TypeError, *classes: type) -> bool:
    """Whether Python's message quotes one of these classes, as it does for a bad operand."""
    return any(f"'{kind.__name__}'" in str(error) for kind in classes)


CRASHES = (
    Mistake(
        "A type was asked for a field that it lacks. Only a `Model` has widths (`in_dim`, "
        "`out_dim`), only a `Tensor` a `size`, and only an `Integer` a `value`. Test the kind "
        "first, with `isinstance`: `== Activation`, without parentheses, is never true.",
        raises=AttributeError,
        when=lambda error: isinstance(error.obj, Type),
    ),
    Mistake(
        "A node was asked for a field that it lacks. The table at the top lists each node's "
        "fields. A part can be any expression, such as a name, so read its widths, size or value "
        "from its type, not its node.",
        raises=AttributeError,
        when=lambda error: isinstance(error.obj, Expr),
    ),
    Mistake(
        "A type was used as a number or a sequence. An `Integer`'s number is its `.value`, a "
        "`Tensor`'s is its `.size`, and a `Model`'s are `.in_dim` and `.out_dim`.",
        raises=TypeError,
        when=lambda error: _names(error, *Type.__subclasses__()),
    ),
    Mistake(
        "A node was used as a number, a string or a sequence. Read one of its fields: a tensor's "
        "numbers are in `node.entries`, and a name's text is in `node.name`.",
        raises=TypeError,
        when=lambda error: _names(error, *Expr.__subclasses__()),
    ),
)


def why_not_refused(got: Any, cause: str | None) -> str | None:
    """The cause for a rule that returned `got` where it had to raise. `cause` is the test's."""
    if isinstance(got, TypeCheckError):
        return "The error was returned. It has to be raised, with `raise`."
    if inspect.isfunction(got):
        return A_FUNCTION
    if cause or isinstance(got, Type):
        return cause
    return f"The rule gave no type, and raised nothing. {HOW_TO_REFUSE}"


def what_found_is(found: object) -> str:
    if isinstance(found, Type):
        return "`found` is the whole type of the part at fault, not its node or one of its sizes."
    if isinstance(found, str):
        return "`found` is the name itself: the string `node.name`."
    return "`found` is the number that breaks the rule. If there are two, pass the one at fault."
