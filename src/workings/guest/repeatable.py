"""Makes chance and the clock depend only on a run's seed and start, so that it can be replayed."""

import contextlib
import ctypes
import datetime
import functools
import gc
import itertools
import os
import random
import sys
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from .hooks import after_import

_BILLION = 10**9
_TICK = 1000
_monotonic, _sleep, _seed_generator = time.monotonic_ns, time.sleep, random.Random.seed


class _State:
    seed = 0
    entropy: random.Random | None = None
    fresh_generators = 0
    start = time.time_ns()
    started = _monotonic()
    passed = 0
    zone: tuple[int, str | None] = (0, None)
    numbers_objects = False


_state = _State()
_seeders: dict[str, Callable[[int], None]] = {}  # a program that seeds one itself takes it off


def install() -> None:
    """Replace the sources of chance and time, before any library takes a reference to them."""
    _seeders["random"] = super(random.Random, random._inst).seed
    vars(random)["seed"] = _noting_own_seed("random", random.seed, _seeders["random"])
    random.Random.seed = _seed_from_run  # type: ignore[method-assign]
    vars(os)["urandom"] = vars(random)["_urandom"] = _random_bytes
    after_import("numpy.random", _adjust_numpy)
    after_import("sympy.core.random", _adjust_sympy)
    _install_clock()


def start(seed: int, now: int, utc_offset: int, time_zone: str | None = None) -> None:
    """Begin a cell. `now` is in nanoseconds since 1970, and the offset in seconds."""
    _state.seed, _state.entropy, _state.fresh_generators = seed, None, 0
    _state.start, _state.started, _state.passed = now, _monotonic(), 0
    for seeder in _seeders.values():
        seeder(seed)
    if (utc_offset, time_zone) != _state.zone:
        _state.zone = utc_offset, time_zone
        _set_time_zone(utc_offset, time_zone)


def _set_time_zone(utc_offset: int, name: str | None) -> None:
    """Use the zone's rules, with its summer time, or else a fixed offset."""
    folders = ["/usr/share/zoneinfo", *(f"{each}/tzdata/zoneinfo" for each in sys.path)]
    rules = next(filter(os.path.isfile, (f"{each}/{name}" for each in folders if name)), None)
    hours, minutes = divmod(abs(utc_offset) // 60, 60)
    ahead, behind = ("+", "-") if utc_offset >= 0 else ("-", "+")
    fixed = f"<{ahead}{hours:02}{minutes:02}>{behind}{hours}:{minutes:02}"
    os.environ["TZ"] = f":{rules}" if rules else fixed
    os.environ["WORKINGS_TIME_ZONE"] = name or ""  # for DuckDB, which has rules of its own
    time.tzset()


def number_objects() -> None:
    """Give objects of the program's own classes serial numbers in place of their addresses.

    An address differs from run to run, and it decides an object's default `repr` and its place in
    a set. Changing `object` itself leaves each class as it was written, which dataclasses rely on.
    """
    if _state.numbers_objects:
        return
    _state.numbers_objects = True
    by_address, with_address = object.__hash__, object.__repr__
    hashed, shown = _serial_numbers(), _serial_numbers()  # apart, so that printing moves nothing

    def __hash__(self: object) -> int:
        return hashed(self) if type(self).__module__ == "__main__" else by_address(self)

    def __repr__(self: object) -> str:
        if type(self).__module__ != "__main__":
            return with_address(self)
        return f"<__main__.{type(self).__qualname__} object at {shown(self):#x}>"

    _set_attribute(object, "__hash__", __hash__)
    _set_attribute(object, "__repr__", __repr__)


def _serial_numbers() -> Callable[[object], int]:
    counter = itertools.count(1)
    known: dict[int, tuple[int, object]] = {}

    def number_of(thing: object) -> int:
        if (entry := known.get(address := id(thing))) is None:
            try:
                keeper: object = weakref.ref(thing, lambda _: known.pop(address))
            except TypeError:
                keeper = thing  # it has slots: keep it alive, or another would get its address
            entry = known[address] = next(counter), keeper
        return entry[0]

    return number_of


def _entropy() -> random.Random:
    if _state.entropy is None:
        _state.entropy = random.Random(_state.seed + 2**64)
    return _state.entropy


def _random_bytes(size: int, /) -> bytes:
    return _entropy().randbytes(size)


def _seed_from_run(self: random.Random, a: Any = None, version: int = 2) -> None:
    _seed_generator(self, _entropy().getrandbits(128) if a is None else a, version)


def _noting_own_seed(
    name: str, seed: Callable[..., None], seeder: Callable[[int], None]
) -> Callable[..., None]:
    """Let a seed that a program sets carry on through a session's later cells."""

    @functools.wraps(seed)
    def set_seed(*args: Any, **kwargs: Any) -> None:
        if all(given is None for given in (*args, *kwargs.values())):
            seeder(_entropy().getrandbits(32))
        else:
            _seeders.pop(name, None)
            seed(*args, **kwargs)

    return set_seed


def _adjust_numpy(module: Any) -> None:
    def fresh_entropy(bits: int) -> int:  # so the first `default_rng()` is `default_rng(seed)`
        _state.fresh_generators += 1
        return _state.seed + (_state.fresh_generators - 1 << 64)

    seed = module.seed
    _seeders["numpy"] = lambda number: seed(number % 2**32)
    _seeders["numpy"](_state.seed)
    module.seed = _noting_own_seed("numpy", seed, _seeders["numpy"])
    module.bit_generator.randbits = fresh_entropy


def _adjust_sympy(module: Any) -> None:
    _seeders["sympy"] = module.seed
    module.seed(_state.seed)


def now_ns() -> int:
    """The run's clock: a microsecond for each reading, plus the time slept.

    It never falls a whole second behind the real one, so a loop that waits on it ends.
    """
    real = _monotonic() - _state.started
    if real - _state.passed >= _BILLION:
        _state.passed += (real - _state.passed) // _BILLION * _BILLION
    _state.passed += _TICK
    return _state.start + _state.passed - _TICK


@contextlib.contextmanager
def clock_stopped() -> Iterator[None]:
    """Leave out the time that a host tool takes, which a replay doesn't spend."""
    before = _monotonic()
    try:
        yield
    finally:
        _state.started += _monotonic() - before


def _now() -> float:
    return now_ns() / _BILLION


def _install_clock() -> None:
    def sleep(seconds: float, /) -> None:
        _sleep(seconds)
        _state.passed += int(seconds * _BILLION)

    def at_now(convert: Callable[[float], Any]) -> Callable[..., Any]:
        return lambda seconds=None, /: convert(_now() if seconds is None else seconds)

    strftime, asctime = time.strftime, time.asctime
    replacements: dict[str, Any] = {
        "time": _now,
        "time_ns": now_ns,
        "sleep": sleep,
        "strftime": lambda form, at=None, /: strftime(form, at or time.localtime()),
        "asctime": lambda at=None, /: asctime(at or time.localtime()),
    } | {name: at_now(getattr(time, name)) for name in ("localtime", "gmtime", "ctime")}
    # Like the originals, these must not become methods when a class holds them.
    vars(time).update({name: staticmethod(function) for name, function in replacements.items()})
    _set_method(datetime.date, "today", lambda cls: cls.fromtimestamp(_now()))
    _set_method(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(_now(), tz))
    _set_method(datetime.datetime, "utcnow", lambda cls: cls.now(datetime.UTC).replace(tzinfo=None))


def _set_method(kind: type, name: str, function: Callable[..., Any]) -> None:
    _set_attribute(kind, name, classmethod(function))


def _set_attribute(kind: type, name: str, value: Any) -> None:
    """Change the built-in class itself: a subclass would upset `isinstance` and C libraries."""
    gc.get_referents(vars(kind))[0][name] = value
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))
