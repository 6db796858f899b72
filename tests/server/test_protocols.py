"""The routes that other services defined, called as their own clients call them."""

import base64
import concurrent.futures
import json

import openai
import pydantic
import pytest
from helpers import fenced

from workings.core.errors import ModelUnavailableError, SandboxUnavailableError
from workings.sandbox.backends.native import NativeBackend

pytestmark = pytest.mark.slow

QUESTION = [{"role": "user", "content": "What is 2 to the power 100?"}]
POWER = fenced("answer = 2 ** 100")


def client_of(server):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.token or "-", max_retries=0)


def test_the_openai_sdk_gets_a_computed_answer(serve):
    server = serve(POWER, token="a-token-of-some-length")
    with client_of(server) as client:
        assert [model.id for model in client.models.list()] == ["workings"]
        done = client.chat.completions.create(model="any", messages=QUESTION, temperature=1.5)
        with pytest.raises(openai.AuthenticationError):
            client.with_options(api_key="wrong").models.list()
    assert done.choices[0].message.content == str(2**100) and done.usage.total_tokens == 15
    assert done.workings["program"] == "answer = 2 ** 100"
    assert server.model.requests[0].temperature == 0


def test_the_openai_sdk_streams(serve):
    options = {"stream_options": {"include_usage": True}}
    with (
        client_of(serve(fenced("1 / 0"), POWER)) as client,
        client.chat.completions.stream(model="workings", messages=QUESTION, **options) as stream,
    ):
        done = stream.get_final_completion()
    message = done.choices[0].message
    assert (message.role, message.content) == ("assistant", str(2**100))
    assert "ZeroDivisionError" in message.reasoning_content and POWER in message.reasoning_content
    assert (done.choices[0].finish_reason, done.usage.completion_tokens) == ("stop", 10)


def test_earlier_messages_and_a_response_format_reach_the_model(serve):
    class Bill(pydantic.BaseModel):
        total: int

    server = serve(fenced("answer = {'total': 'many'}"), fenced("answer = {'total': 7 * 6}"))
    messages = [
        {"role": "system", "content": "A pen costs 7."},
        {"role": "user", "content": [{"type": "text", "text": "What do 5 pens cost?"}]},
        {"role": "assistant", "content": "35"},
        {"role": "user", "content": "And 6?"},
    ]
    with client_of(server) as client:
        done = client.chat.completions.parse(model="m", messages=messages, response_format=Bill)
    assert done.choices[0].message.parsed == Bill(total=42)
    sent = [message.content for message in server.model.requests[0].messages]
    assert sent[-3:-1] == ["What do 5 pens cost?", "35"] and "A pen costs 7." in sent[-1]


def test_the_openai_sdk_is_told_of_failures(serve):
    down = ModelUnavailableError("The model is down.")
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}]
    with client_of(serve(*[fenced("1 / 0")] * 2, down, fenced("1 / 0"), down, repairs=1)) as client:
        create = client.chat.completions.create
        assert (
            "ZeroDivisionError" in create(model="m", messages=QUESTION).choices[0].message.refusal
        )
        with pytest.raises(openai.InternalServerError, match="is down"):
            create(model="m", messages=QUESTION)
        with pytest.raises(openai.APIError, match="is down"):
            list(create(model="m", messages=QUESTION, stream=True))
        for wrong in ({"n": 2}, {"messages": picture}, {"messages": [{"role": "system"}]}):
            with pytest.raises(openai.BadRequestError):
                create(**{"model": "m", "messages": QUESTION, "stream": True} | wrong)


def test_a_client_that_offers_http_2_is_answered_in_http_1(server):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMA"}
    for _ in range(2):  # on one connection
        assert (
            server.http.post("/v1/run", json={"code": "6 * 7"}, headers=offer).json()["value"] == 42
        )
    content = b"GET / HTTP/1.1\r\nUpgrade: h2c\r\n\r\n"
    assert server.upload("request.txt", content)["bytes"] == len(content)


def run_code(server, code, language="python", **more):
    reply = server.post("/run_code", 200, code=code, language=language, **more)
    assert (reply["compile_result"], reply["executor_pod_name"]) == (None, None)
    return reply["status"], reply["run_result"]


def test_run_code_as_verl_calls_it(server):
    payload = {"compile_timeout": 10, "run_timeout": 30, "memory_limit_MB": 512}
    payload |= {"files": {}, "fetch_files": []}
    status, result = run_code(server, "print(int(input()) * 2)", stdin="21", **payload)
    assert result.pop("execution_time") > 0 and status == "Success"
    assert result == {"status": "Finished", "return_code": 0, "stdout": "42\n", "stderr": ""}
    status, result = run_code(server, "x = 'x' * 600_000_000", stdin=None, **payload)
    assert (status, result["status"]) == ("Failed", "Finished") and "Memory" in result["stderr"]


def test_run_code_runs_a_script_as_an_interpreter_would(server):
    for code, language, *expected in [
        ("def solution():\n    1 / 0\nanswer = []\nanswer += [answer]", "python", 0, "", ""),
        ("print(1)\nraise KeyError('k')", "python", 1, "1\n", "KeyError: 'k'"),
        ("import sys\nsys.exit(3)", "python", 3, "", ""),
        ("print('\ud800')", "python", 1, "", "Error"),
        ("echo hi; echo oh >&2; exit 2", "bash", 2, "hi\n", "oh\n"),
        ("console.log(6 * 7)", "nodejs", 0, "42\n", ""),
        ("SELECT 6 * 7", "sql", 0, "42\n", ""),
    ]:
        status, result = run_code(server, code, language)
        assert [result["return_code"], result["stdout"]] == expected[:2], code
        assert expected[2] in result["stderr"] and (status == "Success") == (expected[0] == 0)
    status, result = run_code(server, "print(1, flush=True)\nwhile True: pass", run_timeout=0.2)
    assert (status, result["status"], result["return_code"]) == (
        "Failed",
        "TimeLimitExceeded",
        None,
    )
    assert "python" in server.post("/run_code", 400, code="", language="cobol")["error"]["message"]


def test_run_code_takes_and_returns_files(server, tmp_path):
    (canary := tmp_path / "canary").write_text("secret")
    reply = server.post(
        "/run_code",
        language="python",
        code="open('out.txt', 'w').write(open('in/a.txt').read() * 2)",
        files={"./in/a.txt": base64.b64encode(b"ab").decode(), "none": None},
        fetch_files=["./out.txt", "absent", str(canary)],
    )
    assert reply["files"] == {"./out.txt": base64.b64encode(b"abab").decode()}
    for files in ({"../up": "YQ=="}, {"a": "not Base64!"}):
        server.post("/run_code", 400, language="python", code="", files=files)


def test_an_outage_is_not_a_failed_program(server, monkeypatch):
    async def down(self, job):
        raise SandboxUnavailableError("The sandbox is down.")

    monkeypatch.setattr(NativeBackend, "run", down)
    assert run_code(server, "print(1)") == ("SandboxError", None)
    assert server.post("/v1/run", 503, code="1")["error"]["type"] == "sandbox_unavailable"


def test_replies_to_many_clients_are_not_crossed(server):
    def call(n):
        ending = "raise SystemExit(1)" if n % 5 == 0 else ""
        status, result = run_code(server, f"import json\nprint(json.dumps([{n}]))\n{ending}")
        return status, json.loads(result["stdout"])

    with concurrent.futures.ThreadPoolExecutor(16) as clients:
        replies = list(clients.map(call, range(64)))
    assert replies == [("Success" if n % 5 else "Failed", [n]) for n in range(64)]


def test_a_question_back_is_content_and_a_decline_is_a_refusal(serve):
    server = serve("needs_clarification: Which power?", "unanswerable: None is given.")
    with client_of(server) as client:
        asked, declined = (
            client.chat.completions.create(model="any", messages=QUESTION) for _ in range(2)
        )
    message = asked.choices[0].message
    assert (message.content, message.refusal) == ("Which power?", None)
    assert asked.workings["failure"] == "needs_clarification"
    assert "None is given." in declined.choices[0].message.refusal
