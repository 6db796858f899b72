"""`/run_code` with the programs that a trainer sends: compiled ones, and those that read input."""

import shutil

import pytest

needs_cpp = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
DIVIDES = '#include <cstdio>\nint main(){ int n; scanf("%d", &n); printf("%d\\n", 84 / n); }'


def post(server, code, language="cpp", **more):
    more = {"compile_timeout": 60} | more
    return server.post("/run_code", 200, code=code, language=language, **more)


@needs_cpp
@pytest.mark.slow
def test_compiling_and_running_are_reported_apart(server):
    good, bad = (post(server, DIVIDES, stdin=given) for given in ("2", "0"))
    for reply in (good, bad):
        built = reply["compile_result"]
        assert (built["status"], built["return_code"]) == ("Finished", 0)
    assert (good["status"], good["run_result"]["stdout"]) == ("Success", "42\n")
    assert (bad["status"], bad["run_result"]["status"]) == ("Failed", "Finished")
    assert bad["run_result"]["return_code"] > 128


@needs_cpp
@pytest.mark.slow
def test_a_program_that_is_not_built_is_not_run(server):
    reply = post(server, "int main(){ nope(); }")
    assert (reply["status"], reply["run_result"]) == ("Failed", None)
    built = reply["compile_result"]
    assert (built["status"], built["return_code"]) == ("Finished", 1)
    assert built["stderr"].count("was not declared") == 1
    reply = post(server, "#include <regex>\nint main(){}", compile_timeout=0.01)
    assert (reply["compile_result"]["status"], reply["run_result"]) == ("TimeLimitExceeded", None)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "import atexit\natexit.register(print, input())"),
        ("nodejs", "require('readline').createInterface(process.stdin).on('line', console.log)"),
    ],
)
def test_scripts_run_to_their_end(server, language, code):
    reply = post(server, code, language, stdin="42\n")
    assert (reply["compile_result"], reply["run_result"]["stdout"]) == (None, "42\n")
