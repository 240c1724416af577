"""Errors and warnings. The native module makes instances of `Problem` and `Error` by position."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Problem:
    """One error or warning, with its place and its remedy."""

    message: str
    remedy: str
    file: str | None = None
    """There is none for a problem in an override or an option."""
    line: int | None = None
    """The line of the file, or the row of a sheet, counted from 1."""
    key: str | None = None
    """The key at which the problem is, such as `units.goblin.hp`."""


class Error(Exception):
    """Why a call failed. It prints as the command would show it, with the line of the file marked.

    `message`, `remedy`, `file`, `line` and `key` are those of the first of its `problems`.
    """

    kind: str
    """`input`, `battle`, `no_value` or `unsolvable`. A later release may add kinds."""
    problems: tuple[Problem, ...]
    """Every error that was found. There is at least one."""
    message: str
    remedy: str
    file: str | None
    line: int | None
    key: str | None

    def __init__(self, text: str, kind: str, problems: Iterable[Problem]) -> None:
        super().__init__(text)
        self.kind = kind
        self.problems = tuple(problems)
        first = self.problems[0]
        self.message = first.message
        self.remedy = first.remedy
        self.file = first.file
        self.line = first.line
        self.key = first.key

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.kind, self.problems), self.__dict__


class ScenarioWarning(UserWarning):
    """Something that the command would have warned of, such as a move that no unit has."""


def input_error(message: str, remedy: str) -> Error:
    return Error(f"{message}\n |\n = help: {remedy}", "input", [Problem(message, remedy)])
