"""Checks the types of users' arguments, and reduces them to the plain values that the native module takes."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Integral, Rational, Real
from typing import Any, Literal, SupportsFloat, TypeAlias, get_args

from ._errors import input_error

Value: TypeAlias = bool | str | SupportsFloat | Iterable["Value"]
PlainValue: TypeAlias = bool | float | str | list["PlainValue"]
Path: TypeAlias = str | os.PathLike[str]
EngineOrDefault: TypeAlias = Literal["auto", "native", "interpreter"] | None
Progress: TypeAlias = Callable[[int, int | None], object]

LARGEST_WHOLE = 2**64 - 1
# A list that is longer than this is taken to have no end. No scenario's file has room for it.
LONGEST_LIST = 10_000_000


def wrong_type(name: str, wanted: str, given: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(given).__name__}")


def is_collection(given: object) -> bool:
    is_iterable = isinstance(given, Iterable) and getattr(given, "ndim", None) != 0
    return is_iterable and not isinstance(given, str | bytes | bytearray | Mapping)


def number(name: str, given: Any) -> float:
    if isinstance(given, bool) or is_collection(given) or not isinstance(given, SupportsFloat):
        raise wrong_type(name, "a number", given)
    if isinstance(given, Real) and not isinstance(given, Rational | float):
        # By its shortest digits, so that numpy's float32(0.1) is 0.1 and not 0.10000000149.
        return float(str(given))
    return float(given)


def value(name: str, given: Any) -> PlainValue:
    if getattr(given, "ndim", None) == 0 and not isinstance(given, Real):
        # This is numpy's bool or string, or an array of no dimensions.
        given = given.item()
    if isinstance(given, bool | str):
        return given
    if is_collection(given):
        items = [value(name, item) for _, item in zip(range(LONGEST_LIST + 1), given, strict=False)]
        if len(items) > LONGEST_LIST:
            raise input_error(f"{name} has more than {LONGEST_LIST:,} items", "give a shorter list")
        return items
    if isinstance(given, SupportsFloat):
        return number(name, given)
    raise wrong_type(name, "a number, a bool, a string or a list of those", given)


def knob_values(path: str, given: Iterable[Value]) -> Iterator[PlainValue]:
    if not is_collection(given):
        raise wrong_type(f"the values of `{path}`", "a list, a range or another iterable", given)
    return (value(f"a value of `{path}`", item) for item in given)


def whole(name: str, given: Any) -> int:
    """Takes a whole float too, since a million is most often written as `1e6`."""
    is_whole = (isinstance(given, Integral) and not isinstance(given, bool)) or number(
        name, given
    ).is_integer()
    if not is_whole or not 0 <= int(given) <= LARGEST_WHOLE:
        raise input_error(f"{name} cannot be {given}", "give a whole number, not negative and within 64 bits")
    return int(given)


def text(name: str, given: object) -> str:
    if not isinstance(given, str):
        raise wrong_type(name, "a string", given)
    return given


def texts(name: str, given: Any) -> list[str]:
    return [text(name, item) for item in (given if is_collection(given) else [given])]


def engine(name: str, given: object) -> object:
    names = get_args(get_args(EngineOrDefault)[0])
    if given not in names:
        raise input_error(f"{name} cannot be {given!r}", f"give one of {', '.join(names)}")
    return given


def file_path(name: str, given: object) -> str:
    if not isinstance(given, str | os.PathLike):
        raise wrong_type(name, "a path", given)
    return os.fsdecode(given)


def function(name: str, given: Progress) -> object:
    if not callable(given):
        raise wrong_type(name, "a function", given)
    return given


CONVERTERS: dict[str, Callable[[str, Any], object]] = {
    **dict.fromkeys(["battles", "seed", "threads", "detail", "max_battles", "memory"], whole),
    **dict.fromkeys(["precision", "false_alarms", "tolerance", "resolution"], number),
    "engine": engine,
    "where": text,
    "baseline": file_path,
    "guard": texts,
    "progress": function,
}


def options(**given: object) -> dict[str, object]:
    """Leaves out those that are `None`, so that they keep their defaults."""
    return {
        name: CONVERTERS[name](f"`{name}`", option) for name, option in given.items() if option is not None
    }
