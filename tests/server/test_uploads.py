import json

import pytest
from helpers import fenced
from samples import RULE, pdf, zipped
from server.test_command import serving

MAY, JUNE = b"item,n\npen,1\nink,2\n", b"item,n\npen,10\nink,20\n"


def test_a_document_reaches_the_model_and_its_answer_replays(serve):
    server = serve(fenced("answer = round_money(42 * 1.85)"))
    upload = server.upload("規則\u3000一.pdf", pdf([RULE]))
    assert (upload["kind"], upload["documents"][0]["summary"]) == ("document", "PDF, 1 page")
    answer = server.post("/v1/ask", question="Freight for 42 kg?", uploads=[upload["id"]])
    assert RULE in server.model.requests[0].messages[-1].content
    assert answer["text"] == "77.70" and not answer["findings"]
    assert server.post(f"/v1/records/{answer['record']}/replay")["identical"]
    run = server.post("/v1/run", code="len(os.listdir())", uploads=[upload["id"]])
    assert run["value"] == 1


def test_a_zip_and_two_files_of_one_name_are_asked_about_replayed_and_edited(serve):
    server = serve(fenced("answer = [int(t.n.sum()) for t in (sales, sales_2, sales_3)]"))
    files = [
        ("sales.csv", MAY),
        ("sales.csv", JUNE),
        ("more.zip", zipped({"sales.csv": "item,n\npen,7\n", "rules.md": RULE})),
    ]
    ids = [server.upload(*file)["id"] for file in files]
    answer = server.post("/v1/ask", question="What are the totals?", uploads=ids)
    assert answer["value"] == [3, 30, 7]
    assert server.post(f"/v1/records/{answer['record']}/replay")["identical"]
    edit = server.post(f"/v1/records/{answer['record']}/edit", code="answer = sales_2.n.max()")
    assert edit["value"] == 20


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [("scan.pdf", pdf([]), "probably a scan"), ("a.zip", zipped({"../a.csv": MAY}), "outside")],
    ids=["scan", "zip"],
)
def test_a_refusal_names_the_file_and_not_our_folder(server, name, content, said):
    message = json.dumps(server.upload(name, content, expect=400))
    assert said in message and name in message and "workings-serve" not in message


@pytest.mark.slow
def test_uploads_left_by_a_killed_server_go_at_the_next_start(tmp_path):
    def upload(http, name):
        assert http.post("/v1/uploads", files={"file": (name, b"a")}).status_code == 201

    with serving(TMPDIR=str(tmp_path)) as (_, live):
        upload(live, "live.log")
        with serving(TMPDIR=str(tmp_path)) as (_, killed):
            upload(killed, "left.log")
        assert {path.name for path in tmp_path.rglob("*.log")} == {"live.log", "left.log"}
        with serving(TMPDIR=str(tmp_path)):
            assert {path.name for path in tmp_path.rglob("*.log")} == {"live.log"}
