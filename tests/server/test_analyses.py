"""Analyses that last: what is kept, and what a restart, a second tab or a full disk does to it."""

import asyncio
import errno
import os
import sqlite3
import threading
import time

import pytest
from helpers import ScriptedModel, fenced
from server.analyses import DOUBLE, NOVEMBER, TOTAL, Analysis

from workings.server.http.analysis_schemas import AnalysisList, AnalysisReply
from workings.workspace import StorageError, Store


def begun(server):
    analysis = Analysis(server)
    analysis.add("sales.csv", NOVEMBER)
    assert analysis.ask("What is the total amount?")["value"] == 400
    return analysis


def test_an_analysis_is_whole_on_another_server_and_a_follow_up_works(serve, tmp_path):
    first = begun(serve(TOTAL, workspace=tmp_path))
    second = Analysis(serve(DOUBLE, workspace=tmp_path), first.id)
    assert second.get().json() == first.get().json()
    assert not second.server.model.requests
    assert second.ask("And twice that?")["value"] == 800
    (request,) = second.server.model.requests
    assert "That gave 400" in " ".join(message.content for message in request.messages)

    first.server.model.replies = (fenced("answer = answer + 1"),)  # its session is behind
    assert first.ask("And one more?")["value"] == 801
    whole = AnalysisReply.model_validate(first.get().json(), extra="forbid")
    assert (whole.name, whole.questions) == ("What is the total amount?", 3)


def test_analyses_are_listed_searched_renamed_and_deleted(serve, tmp_path):
    server = serve(TOTAL, workspace=tmp_path)
    sales, other = begun(server), Analysis(server, name="  Größe \n 100%")

    def names(**query):
        listed = AnalysisList.model_validate(server.http.get("/v1/analyses", params=query).json())
        return [each.name for each in listed.analyses]

    assert names() == ["Größe 100%", "What is the total amount?"]
    assert sales.post("", name="November")["name"] == "November"
    assert names(search="AMOUNT sales.csv") == names(limit=1) == ["November"]
    assert names(search="GRÖSSE") == names(search="%") == names(offset=1) == ["Größe 100%"]
    assert "empty" in other.post("", name=" ", expect=400)["error"]["message"]

    assert sales.delete() == 204 and sales.delete() == 404
    sales.get(expect=404)
    sales.post("/ask", question="More?", expect=404)
    left = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(b"North" in each or b"total amount" in each for each in left)


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_only_the_owner_can_read_a_workspace(serve, tmp_path):
    tmp_path.chmod(0o755)
    begun(serve(TOTAL, workspace=tmp_path))
    assert not [path for path in (tmp_path, *tmp_path.rglob("*")) if path.stat().st_mode & 0o077]


def test_a_newer_workspace_and_a_folder_of_other_files_are_refused(tmp_path):
    Store(tmp_path / "newer")
    connection = sqlite3.connect(tmp_path / "newer" / "workspace.sqlite")
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    with pytest.raises(StorageError, match="version 99, from a newer Workings"):
        Store(tmp_path / "newer")
    with pytest.raises(StorageError, match="holds other files"):
        Store(tmp_path)
    (tmp_path / "newer" / "workspace.sqlite").write_text("not a database, " * 100)
    with pytest.raises(StorageError, match="not a database"):
        Store(tmp_path / "newer")


def test_a_second_tab_or_server_must_wait_and_one_that_leaves_changes_nothing(serve, tmp_path):
    is_waiting = threading.Event()

    class Slow(ScriptedModel):
        async def complete(self, request, on_text=None):
            if request.question == "Slowly?":
                on_text("…")
                is_waiting.set()
                await asyncio.Future()
            return await super().complete(request, on_text)

    analysis = begun(server := serve(model=Slow(TOTAL, DOUBLE), workspace=tmp_path))
    elsewhere = Analysis(serve(DOUBLE, workspace=tmp_path), analysis.id)
    with server.events(f"{analysis.path}/ask", question="Slowly?"):
        assert is_waiting.wait(60)
        for tab in (analysis, elsewhere):
            assert tab.ask("Twice?", expect=409)["error"]["type"] == "conflict"
            assert tab.delete() == 409
            assert tab.current() == ["400"]
    server.await_metric("workings_requests_in_hand", 0)
    assert analysis.ask("Twice?")["value"] == 800
    assert elsewhere.current() == ["400", "800"]


def test_a_full_disk_is_told_and_loses_nothing(serve, tmp_path, monkeypatch):
    spoil = fenced("total = 7\nanswer = total")
    analysis = begun(serve(TOTAL, spoil, DOUBLE, workspace=tmp_path))
    before, files = analysis.get().json(), set(tmp_path.rglob("*"))

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        refusals = [
            analysis.ask("What is seven?", expect=507),
            analysis.add("more.csv", NOVEMBER, expect=507),
            analysis.server.post("/v1/definitions", term="net", meaning="less", expect=507),
        ]
    assert all("is full" in each["error"]["message"] for each in refusals)
    assert (analysis.get().json(), set(tmp_path.rglob("*"))) == (before, files)
    assert analysis.ask("Twice the total?")["value"] == 800


def test_nothing_is_reachable_without_the_token(serve, tmp_path):
    server = serve(TOTAL, workspace=tmp_path, token="a-token-of-some-length")
    paths = server.http.get("/openapi.json").json()["paths"]
    ours = [(m, p) for p in paths for m in paths[p] if "analyses" in p or "definitions" in p]
    assert len(ours) > 15
    for method, path in ours:
        assert server.http.request(method, path, headers={"authorization": ""}).status_code == 401


def test_without_a_workspace_analyses_are_unlisted_and_expire(serve):
    server = serve(TOTAL, idle_timeout=2)
    assert server.http.get("/v1/server").json()["workspace"] is False
    analysis = Analysis(server)
    assert server.http.get("/v1/analyses").json() == {"analyses": [], "total": 0}
    store, deadline = Store(server.server.service.folder / "workspace"), time.monotonic() + 45
    while store.search("", limit=1)[1]:
        assert time.monotonic() < deadline
        time.sleep(0.2)
    analysis.get(expect=404)


def test_the_other_routes_keep_nothing(serve, tmp_path):
    server = serve(TOTAL, workspace=tmp_path / "workspace")
    upload = server.upload("sales.csv", NOVEMBER)["id"]
    assert server.post("/v1/ask", question="What is the total?", uploads=[upload])["value"] == 400
    assert not list(tmp_path.iterdir())


def test_a_chats_records_last_as_long_as_it_does(serve):
    server = serve(fenced("answer = 6 * 7"))
    chat = server.post("/v1/chats")["id"]
    record = server.post(f"/v1/chats/{chat}/ask", question="What is 6 times 7?")["record"]
    server.server.service.records._idle_timeout = 0
    assert server.http.get(f"/v1/records/{record}").status_code == 200
