"""The service's stream of an explanation."""

import json

from helpers import fenced


def test_no_event_holds_the_placeholder(serve):
    server = serve(fenced("answer = 60 * 70"), "It is {answer:,} in all.")
    with server.events("/v1/ask", question="60 times 70?", explain=True) as events:
        *working, last = (json.dumps(data) for _, data in events)
    assert "It is 4,200 in all." in "".join(working)
    assert "It is 4,200 in all." in last
    assert "{answer" not in "".join((*working, last))
