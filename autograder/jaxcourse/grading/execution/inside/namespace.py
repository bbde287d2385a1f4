"""The names that the master's cells see."""

import builtins
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

import jaxcourse.checks


class MastersNames(dict[str, Any]):
    """The master's names come before the student's, so that `np = 3` breaks no test.

    For the names in `answers` it is the other way round.
    """

    def __init__(self, students: dict[str, Any], answers: Iterable[str]) -> None:
        super().__init__(__name__="__main__", __builtins__=vars(builtins))
        self.students, self.answers = students, set(answers)
        self.lent: dict[str, Any] = {}
        self.seal()

    def __missing__(self, name: str) -> Any:
        if name in vars(builtins):
            return vars(builtins)[name]
        return self.students[name]

    def take_answers(self) -> None:
        for name in self.answers:
            if name in self.students:
                self[name] = self.students[name]
            else:
                self.pop(name, None)

    def changed(self) -> list[str]:
        """The names that were bound since the last `seal`."""
        missing = object()
        return [name for name, value in self.items() if self.sealed.get(name, missing) is not value]

    def lend(self, names: Iterable[str]) -> None:
        """Let the student's code see these, as in a kernel, unless it has its own by that name."""
        for name in names:
            if name != "_" and self.students.get(name) is self.lent.get(name):
                self.students[name] = self.lent[name] = self[name]

    def seal(self) -> None:
        self.sealed = dict(self)
        helpers = (value for value in self.values() if isinstance(value, FunctionType))
        self.code = [(helper, helper.__code__) for helper in helpers if helper.__globals__ is self]

    def repair(self) -> bool:
        """Undo what other code did to the tools here since the last `seal`. True if it did any."""
        broken = [helper for helper, code in self.code if helper.__code__ is not code]
        for helper, code in self.code:
            helper.__code__ = code
        replaced = [name for name in self.changed() if self._is_tool(name)]
        for name in replaced:
            del self[name]
        self.update({name: self.sealed[name] for name in replaced if name in self.sealed})
        return bool(broken or replaced)

    def _is_tool(self, name: str) -> bool:
        if name in self.answers:
            return False
        if name in self.sealed:
            kinds = FunctionType | ModuleType | type
            return name == "__builtins__" or isinstance(self.sealed[name], kinds)
        return name in jaxcourse.checks.__all__ or (name != "_" and name in vars(builtins))
