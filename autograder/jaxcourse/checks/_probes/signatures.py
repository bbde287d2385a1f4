"""What jit remembers of a call's arguments, and how two such signatures differ."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import jax

from jaxcourse.checks._core.describe import shorten, show


class Aspect(StrEnum):
    FUNCTION = "function"
    WEAK_TYPE = "weak type"
    DTYPE = "dtype"
    STRUCTURE = "structure"
    STATIC_VALUE = "static value"
    SHAPE = "shape"


@dataclass(frozen=True)
class Change:
    """One reason for a new trace. `where` is a parameter's name and a path inside it."""

    aspect: Aspect
    where: str = ""
    before: str = ""
    after: str = ""

    def __str__(self) -> str:
        if self.aspect is Aspect.FUNCTION:
            return f"`{self.where}` was a new function" if self.where else "the function was new"
        return f"the {self.aspect} of `{self.where}` changed"


NEW_FUNCTION = Change(Aspect.FUNCTION)


@dataclass(frozen=True)
class _Traced:
    shape: tuple[int, ...]
    dtype: str
    weak: bool


@dataclass(frozen=True)
class Signature:
    """One argument as jit sees it. It holds no tracer, so it may outlive the trace."""

    structure: Any
    leaves: dict[str, Any]

    @classmethod
    def of(cls, argument: Any) -> "Signature":
        pairs, structure = jax.tree.flatten_with_path(argument)
        return cls(structure, {jax.tree_util.keystr(path): _abstract(x) for path, x in pairs})

    @property
    def is_traced(self) -> bool:
        return any(isinstance(leaf, _Traced) for leaf in self.leaves.values())


def changes(before: Mapping[str, Signature], after: Mapping[str, Signature]) -> list[Change]:
    """Why one function was traced again. With equal arguments, it must have been a new object."""
    found = [
        change
        for name in before
        if name in after
        for change in _argument_changes(name, before[name], after[name])
    ]
    return found or [NEW_FUNCTION]


def _abstract(leaf: Any) -> Any:
    if not isinstance(leaf, jax.core.Tracer):
        return leaf
    kind = jax.typeof(leaf)
    return _Traced(kind.shape, str(kind.dtype), kind.weak_type)


def _argument_changes(name: str, before: Signature, after: Signature) -> Iterator[Change]:
    if before.structure != after.structure:
        yield _structure_change(name, before.structure, after.structure)
        return
    for (path, old), new in zip(before.leaves.items(), after.leaves.values(), strict=False):
        where = name + path
        if not (isinstance(old, _Traced) and isinstance(new, _Traced)):
            if not _equal(old, new):
                aspect = Aspect.FUNCTION if callable(new) else Aspect.STATIC_VALUE
                yield Change(aspect, where, show(old), show(new))
        elif old.shape != new.shape:
            yield Change(Aspect.SHAPE, where, str(old.shape), str(new.shape))
        elif old.dtype != new.dtype:
            yield Change(Aspect.DTYPE, where, old.dtype, new.dtype)
        elif old.weak != new.weak:
            strength = {True: "weak", False: "not weak"}
            yield Change(Aspect.WEAK_TYPE, where, strength[old.weak], strength[new.weak])


def _structure_change(name: str, before: Any, after: Any) -> Change:
    """A registered class keeps its static fields in the treedef, and they have their own cure."""
    old, new = before.node_data(), after.node_data()
    if old and new and old[0] is new[0] and len(before.children()) == len(after.children()):
        if _equal(old[1], new[1]):
            pairs = zip(before.children(), after.children(), strict=True)
            for old_child, new_child in pairs:
                if old_child != new_child:
                    return _structure_change(name, old_child, new_child)
        elif not issubclass(old[0], dict | tuple):
            return Change(Aspect.STATIC_VALUE, name, show(old[1]), show(new[1]))
    return Change(Aspect.STRUCTURE, name, shorten(str(before), 80), shorten(str(after), 80))


def _equal(old: Any, new: Any) -> bool:
    try:
        return old is new or bool(old == new)
    except (TypeError, ValueError):
        # Arrays have no single truth value.
        return False
