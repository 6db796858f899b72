"""OpenAI's Responses API, files and containers, called through its own SDK."""

import base64
import concurrent.futures
import json

import openai
import pydantic
import pytest
from helpers import fenced
from openai.types.responses import Response, ResponseStreamEvent

import workings
from workings.core.errors import ModelUnavailableError

pytestmark = pytest.mark.slow

SALES = b"region,amount\nNorth,10\nSouth,20\nNorth,5\n"
TOTAL = fenced("total = sales['amount'].sum()\nanswer = total")
OUTPUTS = ["code_interpreter_call.outputs"]
ORDERS = b"order,customer,amount\n1,a,10\n2,b,20\n3,zz,40\n4,a,5\n"
CUSTOMERS = b"customer,city\na,Oslo\nb,Lima\n"
JOINED = "orders.merge(customers, on='customer')['amount'].sum()"


@pytest.fixture
def connect(serve):
    """Starts a server, and gives a client that holds every reply to the SDK's own types."""
    clients = []

    def start(*replies, **options):
        server = serve(*replies, token="a-token-of-some-length", **options)
        clients.append(
            openai.OpenAI(
                base_url=f"{server.url}/v1",
                api_key=server.token,
                max_retries=0,
                _strict_response_validation=True,
            )
        )
        return clients[-1], server

    yield start
    for client in clients:
        client.close()


def interpreter(client, **files):
    ids = [
        client.files.create(file=(f"{name}.csv", content), purpose="user_data").id
        for name, content in files.items()
    ]
    return [{"type": "code_interpreter", "container": {"type": "auto", "file_ids": ids}}]


def ask(client, question="What is the total amount?", **options):
    return client.responses.create(model="gpt-5", input=question, **options)


def test_a_file_is_asked_about_and_each_program_is_a_call(connect):
    client, server = connect(fenced("print('first')\nanswer = sales['amnt'].sum()"), TOTAL)
    tools = interpreter(client, sales=SALES)
    done = ask(client, tools=tools, include=OUTPUTS, instructions="Amounts are in kroner.")
    failed, call, message = done.output
    assert (failed.status, call.status, message.status) == ("failed", "completed", "completed")
    assert failed.outputs[0].logs.startswith("first\n") and "amnt" in failed.outputs[0].logs
    assert (call.outputs[0].logs, done.output_text) == ("35", "35")
    assert call.code == done.workings["program"] and done.usage.total_tokens == 30
    assert "Amounts are in kroner." in server.model.requests[0].messages[-1].content
    assert server.post(f"/v1/records/{done.workings['record']}/replay")["identical"]

    assert client.responses.retrieve(done.id, include=OUTPUTS) == done
    assert client.responses.retrieve(done.id).output[1].outputs is None
    client.responses.delete(done.id)
    assert server.metric("workings_responses") == 0
    assert server.http.get(f"/v1/records/{done.workings['record']}").status_code == 404
    with pytest.raises(openai.NotFoundError, match="no such response"):
        ask(client, previous_response_id=done.id)


def test_the_stream_has_the_events_in_openais_order(connect):
    client, _ = connect(fenced("open('n.txt', 'w').write('42')\nanswer = 6 * 7"))
    with client.responses.stream(model="m", input="What is 6 times 7?", include=OUTPUTS) as stream:
        events = list(stream)
        done = stream.get_final_response()
    assert [event.type.removeprefix("response.") for event in events] == [
        *("created", "in_progress", "output_item.added", "code_interpreter_call.in_progress"),
        *("code_interpreter_call_code.delta", "code_interpreter_call_code.done"),
        *("code_interpreter_call.interpreting", "code_interpreter_call.completed"),
        *("output_item.done", "output_item.added", "content_part.added", "output_text.delta"),
        *("output_text.annotation.added", "output_text.done", "content_part.done"),
        *("output_item.done", "completed"),
    ]
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert events[11].snapshot == done.output_text == "42\n\n[n.txt](sandbox:/mnt/data/n.txt)"
    assert events[8].item.outputs[0].logs == "42"


def test_what_a_program_makes_is_cited_and_can_be_downloaded(connect):
    pytest.importorskip("matplotlib")
    code = (
        "sales.to_csv('my copy.csv', index=False)\nsales.plot.bar(x='region')\nanswer = len(sales)"
    )
    client, server = connect(fenced(code), audit=False)
    question = "Count and plot the rows, and save them as /mnt/data/my copy.csv"
    done = ask(client, question, tools=interpreter(client, sales=SALES), include=OUTPUTS)
    assert "save them as my copy.csv" in server.model.requests[0].messages[-1].content
    (text,) = done.output[-1].content
    cited = {each.filename.rpartition(".")[2]: each for each in text.annotations}
    content = {
        ending: client.containers.files.content.retrieve(
            each.file_id, container_id=each.container_id
        ).read()
        for ending, each in cited.items()
    }
    assert content["csv"] == SALES and content["png"].startswith(b"\x89PNG")
    link = text.text[cited["csv"].start_index : cited["csv"].end_index]
    assert link == "sandbox:/mnt/data/my%20copy.csv"
    assert base64.b64decode(done.output[0].outputs[1].url.partition(",")[2]) == content["png"]
    listed = client.containers.files.list(done.output[0].container_id, order="asc")
    assert [file.source for file in listed] == ["user", "assistant", "assistant"]


def test_the_audits_findings_reach_the_client(connect):
    class Total(pydantic.BaseModel):
        total: int

    client, _ = connect(
        fenced(f"answer = {JOINED}"), fenced(f"answer = dict(total={JOINED})"), repairs=0
    )
    tools = interpreter(client, orders=ORDERS, customers=CUSTOMERS)
    value, doubt = ask(client, tools=tools).output_text.split("\n\n")
    assert value == "35" and doubt.startswith("Doubt: ") and "75" in doubt

    asked = {"model": "m", "input": "What is the total amount?", "tools": tools}
    with client.responses.stream(**asked, text_format=Total) as stream:
        done = stream.get_final_response()
    assert done.output_parsed == Total(total=35) and json.loads(done.output_text) == {"total": 35}
    assert "75" in done.output[-2].summary[0].text and done.workings["confidence"] == "doubtful"


def test_a_follow_up_sees_the_variables_and_files_of_the_response_that_it_names(connect):
    add = fenced("total += 100\nanswer = total")
    client, server = connect(TOTAL, add, add, add, fenced("answer = total + fees['fee'].sum()"))
    tools = interpreter(client, sales=SALES)
    first = ask(client, tools=tools)
    client.files.delete(tools[0]["container"]["file_ids"][0])  # the container keeps its own
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        forks = list(
            pool.map(lambda q: ask(client, q, previous_response_id=first.id), ["Add 100."] * 2)
        )
    third = ask(client, "Add 100.", previous_response_id=forks[0].id)
    assert [each.output_text for each in (*forks, third)] == ["135", "135", "235"]
    assert "total += 100" in server.model.requests[3].messages[-2].content

    fees = interpreter(client, fees=b"kind,fee\na,1\nb,2\n")
    last = ask(client, "Add the fees.", previous_response_id=third.id, tools=fees)
    assert last.output_text == "238"
    assert last.output[0].container_id == first.output[0].container_id


def test_an_earlier_program_that_no_longer_runs_is_told(connect):
    client, _ = connect(TOTAL, fenced("answer = 6 * 7"))
    first = ask(client, tools=interpreter(client, sales=SALES))
    container = first.output[0].container_id
    for file in client.containers.files.list(container):
        client.containers.files.delete(file.id, container_id=container)
    second = ask(client, "What is 6 times 7?", previous_response_id=first.id)
    assert second.output_text.startswith("42\n\nNote: the program for 'What is the total amount?'")
    assert ask(client, "What is 6 times 7?", previous_response_id=second.id).output_text == "42"


def test_a_client_may_keep_the_history_and_send_files_in_it(connect):
    client, server = connect(TOTAL)
    data = f"data:text/csv;base64,{base64.b64encode(SALES).decode()}"
    file = {"type": "input_file", "filename": "sales.csv", "file_data": data}
    history = [{"role": "user", "content": [file]}, {"role": "user", "content": "The total?"}]
    first = ask(client, history, store=False)
    assert (first.output_text, first.workings["record"]) == ("35", None)
    assert server.metric("workings_responses") == server.metric("workings_records") == 0

    file = {
        "type": "input_file",
        "file_id": interpreter(client, sales=SALES)[0]["container"]["file_ids"][0],
    }
    history[0] = {"role": "user", "content": [file]}
    again = {"role": "user", "content": "Are you sure of the total?"}
    second = ask(client, [*history, *first.output, again])
    named = [{"type": "item_reference", "id": item.id} for item in second.output]
    assert ask(client, [*history, *named, again]).output_text == "35"
    for request in server.model.requests[1:]:
        assert [each.content for each in request.messages[-3:-1]] == ["The total?", "35"]


def test_a_file_that_is_sent_again_is_one_input(connect):
    client, _ = connect(TOTAL, audit=False)
    data = base64.b64encode(SALES).decode()
    file = {"type": "input_file", "filename": "sales.csv", "file_data": data}
    asked = [{"role": "user", "content": [{"type": "input_text", "text": "The total?"}, file]}]
    again = ask(client, asked, previous_response_id=ask(client, asked).id)
    assert [each["name"] for each in again.workings["inputs"]] == ["sales"]


def test_files_and_containers_are_made_listed_and_deleted(connect):
    client, server = connect(fenced("answer = sales['amount'].sum() + len(open('a.bin').read())"))
    file = client.files.create(file=("sales.csv", SALES), purpose="assistants")
    assert client.files.wait_for_processing(file.id) == file and file.purpose == "assistants"
    assert client.files.content(file.id).read() == SALES and file.workings["tables"][0]["rows"] == 3
    box = client.containers.create(name="mine", memory_limit="4g")
    assert client.containers.retrieve(box.id).name == "mine"
    files = client.containers.files
    added = files.create(box.id, file_id=file.id)
    assert files.retrieve(added.id, container_id=box.id).path == "/mnt/data/sales.csv"
    for name in ("a.bin", "b.bin", "c.bin"):
        files.create(box.id, file=(name, b"\0\0"))
    done = ask(client, tools=[{"type": "code_interpreter", "container": box.id}])
    assert done.workings["value"] == 37 and done.output[0].container_id == box.id

    deleted = []
    for each in files.list(box.id, limit=1):
        if "sales" not in each.path:
            files.delete(each.id, container_id=box.id)
            deleted.append(each.path[-5:])
    assert deleted == ["c.bin", "b.bin", "a.bin"] and client.files.delete(file.id).deleted
    assert files.content.retrieve(added.id, container_id=box.id).read() == SALES
    client.containers.delete(box.id)
    server.await_metric("workings_uploads", 0)


def test_idle_containers_give_way_to_new_files(connect):
    client, _ = connect(max_stored_mb=1)
    boxes = [client.containers.create(name="mine").id for _ in range(4)]
    for box in boxes[1:]:
        client.containers.files.create(box, file=("a.bin", bytes(400_000)))
    with pytest.raises(openai.NotFoundError):
        client.containers.retrieve(boxes[1])
    assert [len(client.containers.files.list(boxes[n]).data) for n in (0, 2, 3)] == [0, 1, 1]


def said(*parts):
    return {"input": [{"role": "user", "content": list(parts)}]}


def test_what_is_not_supported_is_refused_by_name(connect):
    client, server = connect(TOTAL)
    network = {"type": "auto", "network_policy": {"type": "allowlist", "allowed_domains": []}}
    for options, name, param in [
        ({"tools": [{"type": "web_search"}]}, "web_search", "tools[0]"),
        (
            {"tools": [{"type": "code_interpreter", "container": network}]},
            "allowlist",
            "network_policy",
        ),
        ({"tool_choice": "none"}, "none", "tool_choice"),
        ({"background": True}, "background", "background"),
        ({"conversation": "conv_1"}, "conversation", "conversation"),
        ({"include": ["message.output_text.logprobs"]}, "logprobs", "include"),
        (said({"type": "input_image", "file_id": "a"}), "input_image", "input[0].content[0]"),
        (said({"type": "input_file", "file_url": server.url}), "file_url", "input[0].content[0]"),
        ({"input": [{"type": "function_call_output"}]}, "function_call_output", "input[0]"),
        ({"input": [{"role": "assistant", "content": "Hello."}]}, "user's question", "input"),
        ({"input": [{"role": "king"}]}, "input.0.role", "input.0.role"),
        (
            said(
                {"type": "input_text", "text": "Why?"},
                {"type": "input_file", "filename": "a.csv", "file_data": "!"},
            ),
            "Base64",
            "input",
        ),
    ]:
        with pytest.raises(openai.BadRequestError, match=name) as refused:
            client.responses.create(**{"model": "m", "input": "Why?", "stream": True} | options)
        error = refused.value
        assert (error.type, error.code, error.param) == (
            "invalid_request_error",
            "invalid_request",
            param,
        )
    for call, name in [
        (client.files.list, "Listing files"),
        (lambda: client.files.create(file=("a.jsonl", b"{}"), purpose="fine-tune"), "purpose"),
        (lambda: client.responses.cancel("resp_1"), "Cancelling"),
        (lambda: client.containers.create(name="a", skills=[{"type": "inline"}]), "skills"),
    ]:
        with pytest.raises(openai.BadRequestError, match=name):
            call()
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").files.retrieve("file-1")
    assert not server.model.requests and server.metric("workings_containers") == 0


def test_no_answer_is_said_and_an_outage_is_an_error(connect):
    declined, down = "unanswerable: None is given.", ModelUnavailableError("The model is down.")
    client, server = connect("needs_clarification: Which year?", declined, declined, down)
    assert ask(client).output_text == "Which year?"
    assert ask(client).output_text == "No answer: None is given."
    with server.events(
        "/v1/responses", input="Why?", text={"format": {"type": "json_object"}}
    ) as sent:
        *_, last = (pydantic.TypeAdapter(ResponseStreamEvent).validate_python(e) for _, e in sent)
    assert isinstance(last.response, Response)
    assert "None is given." in last.response.output[0].content[0].refusal

    with pytest.raises(openai.InternalServerError, match="is down") as failed:
        ask(client)
    assert (failed.value.type, failed.value.code) == ("server_error", "model_unavailable")
    seen = []
    with pytest.raises(openai.APIError, match="is down"):
        seen.extend(event.type for event in ask(client, stream=True))
    assert seen[-1] == "response.failed"


def test_our_own_interpreter_strategy_can_be_the_client(serve, sandbox, tmp_path):
    server = serve(fenced("answer = sales.groupby('region')['amount'].sum()"), audit=False)
    (sales := tmp_path / "sales.csv").write_bytes(SALES)
    given = {"base_url": f"{server.url}/v1", "strategy": "interpreter", "sandbox": sandbox}
    answer = workings.ask("Total by region?", model="openai:any", tables={"sales": sales}, **given)
    assert (answer.value.to_dict(), answer.findings) == ({"North": 15, "South": 20}, ())
    assert "The provider's code interpreter showed the same result." in answer.evidence
    server.await_metric("workings_uploads", 0)
