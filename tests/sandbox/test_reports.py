"""A program can write anything to its channel. The host must still answer with a `Run`."""

import ctypes
import ctypes.util
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workings.core.stored import to_json
from workings.guest import wire
from workings.guest.confinement.numbers import ARCHITECTURES

FIELDS = "status error error_type line exit_code source value printed added trace left_out numeric"
WORDS = st.sampled_from(["ok", "timeout", "variable", "stdout", "x", "\ud800"])
DATA = st.recursive(
    st.none() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=6,
)


def forge(sandbox, kind, body):
    frame = wire.FRAME.pack(kind, len(body)) + body
    code = f"import os\nos.write(3, {frame!r})\nos._exit(0)"
    return sandbox.run(code, tools={"same": lambda value: value})


@settings(max_examples=80)
@given(st.dictionaries(st.sampled_from(FIELDS.split()), DATA, max_size=4))
def test_a_forged_report(sandbox, report):
    run = forge(sandbox, wire.RESULT, json.dumps(report).encode())
    assert (run.status == "ok") == (run.error is None)
    assert to_json(run)["status"] == run.status


@pytest.mark.parametrize("kind", range(wire.HELLO, wire.RESULT + 2))
@pytest.mark.parametrize("body", [b"", b"[" * 9999, b'["same", [{"type": 1}], {}]', b"../up\0x"])
def test_a_forged_frame(sandbox, kind, body):
    run = forge(sandbox, kind, body)
    assert not run.has_value
    assert all("/" not in artifact.name for artifact in run.artifacts)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_system_call_numbers_agree_with_libseccomp(architecture):
    library = ctypes.util.find_library("seccomp") or pytest.skip("needs libseccomp to compare with")
    resolve = ctypes.CDLL(library).seccomp_syscall_resolve_name_arch
    code, ours = ARCHITECTURES[architecture]
    names = {name for _, numbers in ARCHITECTURES.values() for name in numbers}
    theirs = {name: resolve(ctypes.c_uint32(code), name.encode()) for name in names}
    assert ours == {name: number for name, number in theirs.items() if number >= 0}
