import asyncio
import json

from hypothesis import given
from hypothesis import strategies as st

from workings.core.chat import Usage
from workings.models.draft import Draft
from workings.models.events import json_events

CUTS = st.lists(st.integers(0, 80), max_size=12).map(sorted)
WORDS = st.lists(st.sampled_from(["a", " ", "\n", "<", "EN", "D", "END", "é"]), max_size=15).map(
    "".join
)


def cut(whole, places):
    return [whole[start:end] for start, end in zip([0, *places], [*places, None], strict=True)]


@given(reasoning=st.none() | WORDS, text=WORDS, places=CUTS)
def test_what_is_shown_is_the_reply_however_it_arrives(reasoning, text, places):
    shown = []
    draft = Draft(("END",), shown.append)
    for piece in cut(text if reasoning is None else f"<think>{reasoning}</think>{text}", places):
        draft.add(piece)
    expected = (text if reasoning is None else text.lstrip("\n")).partition("END")[0]
    assert draft.finish("stop", Usage()).text == "".join(shown) == expected


@given(
    texts=st.lists(st.text(), min_size=1, max_size=4),
    end=st.sampled_from(["\n", "\r\n"]),
    places=CUTS,
)
def test_events_survive_any_cutting(texts, end, places):
    events = [{"text": text} for text in texts]
    body = "".join(f"data: {json.dumps(each, ensure_ascii=False)}{end}{end}" for each in events)

    async def read():
        async def chunks():
            for chunk in cut(body.encode(), places):
                yield chunk

        return [event async for event in json_events(chunks())]

    assert asyncio.run(read()) == events
