import contextlib
import json
import sqlite3

import pytest
from helpers import fenced
from integrations.test_mcp import call, connected, refusal
from samples import RULE, pdf, zipped

pytestmark = [pytest.mark.slow, pytest.mark.asyncio]

REPLIES = {
    "What is the freight?": fenced("answer = round_money(parcels.kg.sum() * 1.85)"),
    "How many parts?": fenced("SELECT count(*) FROM parts", "sql"),
}


async def test_a_document_a_zip_and_a_database_that_is_open(tmp_path):
    (tmp_path / "our\xa0rules.pdf").write_bytes(pdf([RULE]))
    (tmp_path / "scan.pdf").write_bytes(pdf([]))
    (tmp_path / "data.zip").write_bytes(zipped({"parcels.csv": "to,kg\nOslo,40\nRome,60\n"}))
    rows = (json.dumps({"question": question, "reply": r}) for question, r in REPLIES.items())
    (tmp_path / "replies.jsonl").write_text("\n".join(rows))
    flags = ["--allow-folder", tmp_path, "--model", f"recorded:{tmp_path / 'replies.jsonl'}"]
    async with connected(*flags, "--timeout", "60") as client:
        files = ["our\xa0rules.pdf", "data.zip"]
        answer = await call(client, "ask", question="What is the freight?", files=files)
        assert answer["text"] == "185.00" and "was shown all of" in " ".join(answer["inputs"])
        assert (await call(client, "run", code="len(parcels)", files=files))["exact"] == 2
        assert "a scan" in await refusal(client, "ask", question="How?", files=["scan.pdf"])
        with contextlib.closing(sqlite3.connect(tmp_path / "parts.db")) as db:
            db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE parts AS VALUES (1), (2)")
            answer = await call(client, "ask", question="How many parts?", files=["parts.db"])
        assert answer["exact"] == 2
