"""A program's calls of host tools. Several of its threads may each wait for one at once."""

import _thread
import contextlib
import itertools
import json
from typing import Any

from . import repeatable, wire

calling = _thread.allocate_lock()  # held while any call is under way

# Bare locks, since importing `threading` would add work to every fork of the server.
_lock = _thread.allocate_lock()
_numbers = itertools.count()
_waiting: dict[int, _thread.LockType] = {}
_replies: dict[int, list[Any]] = {}
_under_way = contextlib.ExitStack()


def call_host(request: bytes) -> list[Any]:
    """Send a call, and return its result and its error.

    The thread that has waited longest reads the replies, and wakes each one's owner. When its own
    comes, it wakes the next, to read in its place.
    """
    woken = _thread.allocate_lock()
    with _lock:
        number = next(_numbers)
        wire.send(wire.TOOL_CALL, wire.CALL_NUMBER.pack(number) + request)
        if _waiting:
            woken.acquire()
        else:
            _under_way.enter_context(calling)
            _under_way.enter_context(repeatable.clock_stopped())
        _waiting[number] = woken
    try:
        woken.acquire()
        while number not in _replies:
            _read_reply(number)
        return _replies.pop(number)
    finally:
        _leave(number)


def _read_reply(reader: int) -> None:
    number, *reply = json.loads(wire.receive())
    with _lock:
        if number in _waiting:  # or else a signal's exception has ended its wait
            _replies[number] = reply
            if number != reader:
                _waiting.pop(number).release()


def _leave(number: int) -> None:
    with _lock:
        was_reading = next(iter(_waiting), None) == number
        _waiting.pop(number, None)
        if was_reading and _waiting:
            next(iter(_waiting.values())).release()
        elif was_reading:
            _under_way.close()
