import pytest
from helpers import ScriptedModel, fenced

import workings


@pytest.mark.slow
def test_a_chat_on_a_database_is_rolled_back_to_what_it_had_read(sandbox, shop):
    draw = "total = float(query('SELECT count(*) AS n FROM orders')['n'][0])\nanswer = total"
    if str(shop).startswith("postgres"):  # a server would give another number if asked again
        draw = draw.replace("count(*)", "max(random())")
    codes = (draw, "total += 1\nanswer = 'no'", "total += 1\nanswer = total")
    solver = workings.Solver(
        ScriptedModel(*map(fenced, codes)), sandbox=sandbox, language="python", checks=False
    )
    with solver.chat(db=shop) as chat:
        first = chat.ask("How many?").value
        added = chat.ask("Add one.", schema=float)
    assert (added.value, added.findings) == (first + 1, ())
