"""Compiles rules about system calls to the kernel's filter language, so no library is needed."""

import ctypes
import errno
import struct
from typing import NamedTuple

from . import linux

ALLOW = 0x7FFF0000
_KILL = 0x80000000
_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_ALL_BITS = 0xFFFFFFFF
_FILTER_MODE = 2

# An operation, how many instructions to skip if it is true, how many if false, and its operand.
_Instruction = tuple[int, int, int, int]


def fail(number: int) -> int:
    """The action that skips a call, and returns this error from it."""
    return 0x50000 | number


class Argument(NamedTuple):
    """A test of an argument's low 32 bits, which are all that the kernel reads of those we test."""

    position: int
    value: int
    mask: int = _ALL_BITS
    equal: bool = True


class Rule:
    """What to do about the named calls when every test holds. The first rule that fits wins."""

    def __init__(self, names: str, action: int, *tests: Argument) -> None:
        self.names, self.action, self.tests = names.split(), action, tests


class Filter:
    """Compiled rules. The call `loading` points into this object, so it must be kept."""

    def __init__(self, rules: list[Rule], *, otherwise: int) -> None:
        program: list[_Instruction] = [
            (_LOAD, 0, 0, _ARCHITECTURE_AT),
            (_IF_EQUAL, 1, 0, linux.ARCHITECTURE),
            (_RETURN, 0, 0, _KILL),
            (_LOAD, 0, 0, _NUMBER_AT),
            # Calls newer than our table look absent, so that libraries fall back. So do x32's.
            (_IF_ABOVE, 0, 1, max(linux.NUMBERS.values())),
            (_RETURN, 0, 0, fail(errno.ENOSYS)),
        ]
        for rule in rules:
            program += _compile(rule)
        program.append((_RETURN, 0, 0, otherwise))
        code = b"".join(struct.pack("HBBI", *instruction) for instruction in program)
        self._code = ctypes.create_string_buffer(code)
        self._header = struct.pack("HP", len(program), ctypes.addressof(self._code))
        self.loading = linux.prepare("prctl", linux.SET_SECCOMP, _FILTER_MODE, self._header)

    def load(self) -> None:
        """Bind this process, and all that it starts, for good."""
        linux.call_all([self.loading])


def _compile(rule: Rule) -> list[_Instruction]:
    """Instructions that start and, unless they return, end with the call's number loaded."""
    numbers = [linux.NUMBERS[name] for name in rule.names if name in linux.NUMBERS]
    if not numbers:
        return []
    body: list[_Instruction] = [(_RETURN, 0, 0, rule.action)]
    for test in reversed(rule.tests):
        skips = (0, len(body)) if test.equal else (len(body), 0)
        body = [
            (_LOAD, 0, 0, _ARGUMENTS_AT + 8 * test.position),
            (_AND, 0, 0, test.mask),
            (_IF_EQUAL, *skips, test.value),
            *body,
        ]
    if rule.tests:
        body.append((_LOAD, 0, 0, _NUMBER_AT))
    *others, last = numbers
    matches = [(_IF_EQUAL, len(others) - n, 0, number) for n, number in enumerate(others)]
    return [*matches, (_IF_EQUAL, 0, len(body), last), *body]
