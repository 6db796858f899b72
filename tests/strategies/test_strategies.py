import json
from fractions import Fraction

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.core.chat import Completion, FunctionCall
from workings.core.errors import ContextOverflowError


@pytest.fixture
def ask(sandbox):
    def asking(strategy, *replies, question="What does it come to?", native=False, **options):
        model = ScriptedModel(*replies)
        model.calls_functions = native
        answer = workings.ask(question, model=model, sandbox=sandbox, strategy=strategy, **options)
        return answer, model

    return asking


def last_message(model, request):
    return model.requests[request].messages[-1].content


class TestInterleave:
    def test_cells_share_variables_and_real_output_goes_back(self, ask):
        answer, model = ask(
            "interleave",
            f"The product.\n{fenced('p = 37 * 43; print(p)')}\nIt is 1581.\n{fenced('q = 1')}",
            "Now add nine. <code>p + 9</code>",
            "The answer is 1600.",
        )
        assert (answer.value, answer.computed, len(answer.derivation)) == (1600, True, 2)
        assert "1591" in last_message(model, 1)
        assert "1581" not in str(model.requests[2].messages)

    def test_a_failed_cell_is_rolled_back(self, ask):
        cells = ("rate = 12", "rate = 99\n1 / 0", "print(rate * 3)")
        answer, model = ask("interleave", *map(fenced, cells), "So it is \\boxed{36}.")
        assert answer.value == 36
        assert "ZeroDivisionError" in last_message(model, 2)
        assert "99" not in answer.program

    def test_a_value_that_no_cell_produced_is_not_computed(self, ask):
        answer, _ = ask("interleave", fenced("print(6 * 7)"), "Doubled, the answer is 84.")
        assert (answer.status, answer.value, answer.computed) == ("answered", 84, False)
        assert answer.program is None

    @pytest.mark.parametrize(
        ("cell", "closing", "value"),
        [
            ("print(2267611.46)", "The answer is 22676111.46.", 2267611.46),
            ("answer = 6 * 7", "The answer is 50.", 42),
            ("print(6 * 7)", "That settles it.", 42),
            ("Fraction(1, 3) * 2", "The answer is \\boxed{\\frac{2}{3}}.", Fraction(2, 3)),
            ("print('rows:', 3 * 3)\nprint('seats:', 9 * 14)", "The answer is 9.", 9),
        ],
    )
    def test_the_value_comes_from_the_session(self, ask, cell, closing, value):
        answer, _ = ask("interleave", fenced(cell), closing)
        assert (answer.value, answer.computed) == (value, True)

    def test_a_later_check_does_not_hide_the_result(self, ask):
        cells = ("x = 6 * 7\nx", "print(x % 2 == 0)")
        answer, _ = ask("interleave", *map(fenced, cells), "The answer is 42.")
        assert (answer.value, len(answer.derivation)) == (42, 1)

    def test_native_function_calls(self, ask):
        def calling(arguments):
            call = FunctionCall(id="c1", name="run_code", arguments=arguments)
            return Completion("", "function_calls", function_calls=(call,))

        good = calling(json.dumps({"code": "6 * 7"}))
        answer, model = ask("interleave", calling("{broken"), good, "It is 42.", native=True)
        assert (answer.value, answer.computed) == (42, True)
        assert model.requests[0].functions[0].name == "run_code"
        result = model.requests[2].messages[-1]
        assert (result.role, result.call_id) == ("tool", "c1")
        assert "42" in result.content

    def test_a_model_that_never_concludes_runs_out_of_steps(self, ask):
        answer, model = ask("interleave", fenced("print(1 + 1)"), max_steps=3)
        assert (answer.failure, len(model.requests)) == ("budget", 3)


def test_the_agent_calls_described_tools(ask):
    def stock(item: str) -> int:
        """How many of an item are in store."""
        return {"bolt": 6}[item]

    replies = (fenced("print(stock(5))"), fenced("print(stock('bolt') * 2)"), "The answer is 12.")
    answer, model = ask(None, *replies, tools=[stock])
    assert (answer.strategy, answer.value) == ("agent", 12)
    assert "stock(item: str) -> int: How many of an item" in last_message(model, 0)
    calls = [step for step in answer.steps if step.type == "tool_call"]
    assert [(call.args, call.result) for call in calls] == [((5,), None), (("bolt",), 6)]


class TestChain:
    def test_a_typed_value_passes_between_stages(self, ask):
        replies = ("answer = Fraction(1, 3)", "answer = previous + previous")
        answer, model = ask(None, *replies, stages=["Take a third.", "Double it."])
        assert (answer.strategy, answer.value) == ("chain", Fraction(2, 3))
        assert "1/3" in last_message(model, 1)

    def test_stages_may_differ_in_language(self, ask):
        sales = pd.DataFrame({"region": ["N", "S", "N"], "units": [1, 2, 4]})
        answer, _ = ask(
            "chain",
            "1. sql: Total the units by region.\n2. python: Pick the best region.",
            fenced("SELECT region, sum(units) AS units FROM sales GROUP BY region", "sql"),
            fenced("answer = previous.set_index('region').units.idxmax()"),
            tables={"sales": sales},
        )
        assert (answer.value, answer.findings) == ("N", ())
        assert [each.program.language for each in answer.derivation] == ["sql", "python"]

    def test_every_stage_s_audit_is_kept_and_replayed(self, ask, sandbox):
        rows = [(n, "NS"[n % 2], 2.5 * n) for n in (*range(1, 12), 11)]
        tables = {"sales": pd.DataFrame(rows, columns=["sale_id", "region", "amount"])}
        answer, _ = ask(
            "chain",
            fenced("SELECT region, sum(amount) AS amount FROM sales GROUP BY region", "sql"),
            fenced("answer = float(previous.amount.max()) / sales.amount.sum()"),
            stages=["sql: Total the amount by region.", "Find the largest one's share."],
            tables=tables,
            repairs=0,
        )
        again = workings.replay(answer, tables=tables, sandbox=sandbox)
        for each in (answer, again, workings.replay(again, tables=tables, sandbox=sandbox)):
            steps = [step.description for step in each.lineage]
            assert (steps[0], steps[2:]) == (
                "sales",
                ["passed to stage 2", "sales", "sum of amount"],
            )
            assert [said[:8] for said in each.evidence] == ["Stage 1:", "Stage 2:"]
            assert (each.findings[0].kind, each.findings[0].line) == ("repeated_rows", 1)
            with pytest.raises(workings.NoValueError, match="from one stage"):
                each.source_rows()

    def test_a_failed_stage_is_named(self, ask):
        answer, _ = ask("chain", "answer = 1 + 1", "1 / 0", stages=["a", "b"])
        assert answer.error.startswith("Stage 2")

    def test_no_plan_means_one_stage(self, ask):
        answer, _ = ask("chain", "I would multiply.", "print(6 * 7)")
        assert answer.value == 42


class TestCalculator:
    def test_a_slip_is_not_carried_forward(self, ask):
        answer, model = ask(
            "calculator",
            "It makes 7,348 * 263 = 1,931,524 bolts.\n"
            "That leaves 1,931,524 - 19,577 = 1,911,947 bolts.\nThe answer is 1,911,947.",
            question="We make 7,348 bolts a day for 263 days and scraps 19,577. What stays?",
        )
        assert (answer.value, answer.computed, len(model.requests)) == (1912947, True, 1)
        assert "bolts - 19577" in answer.program
        assert "1,931,524" not in answer.program
        assert "1,911,947" in answer.steps[-1].message

    @pytest.mark.parametrize(
        ("reasoning", "value"),
        [
            ("He pays $4.50 x 3 = $13. The answer is $13.", 13.5),
            ("So 15% of 200 = 31. The answer is 31.", 30),
            ("That is 12 / 20 = 61%. The answer is 61%.", 60),
            ("3 apples + 4 apples = 8 apples. 8 apples × 2 = 16. The answer is 16.", 14),
            ("Total = 2 + 3 * 4 = 2 + 11 = 13. The answer is 13.", 14),
            ("\\(\\frac{3}{4} \\times 80 = 70\\), so the answer is \\boxed{70}", 60),
            ("First 5 - 9 = -3, and then -3 * 2 = -6. The answer is -6.", -8),
            ("It takes (10 + 2) / 4 = 4 hours. The answer is 4.", 3),
            ("That is 60% * 40% = 25%. The answer is 25%.", 24),
            ("So 2 wheels * 10ml of oil = 21ml, and 21 x .5 = 9. The answer is 9.", 10),
            ("We get 2^10 = 1000. The answer is 1000.", 1024),
            ("He works 2 1/2 * 8 = 21 hours. The answer is 21.", 20),
        ],
    )
    def test_ways_of_writing_an_equation(self, ask, reasoning, value):
        answer, _ = ask("calculator", reasoning)
        assert answer.value == pytest.approx(value)

    @pytest.mark.parametrize(
        "reasoning",
        ["x + 3 * 4 = 20. The answer is 20.", "6 * 7 = 42. The answer is 43.", "It is 8."],
    )
    def test_without_equations_that_lead_to_the_answer_it_asks_for_a_program(self, ask, reasoning):
        answer, _ = ask("calculator", reasoning, "answer = 20 - 3 * 4")
        assert (answer.value, answer.computed) == (8, True)


class TestAuto:
    def test_nothing_to_compute_is_answered_in_words(self, ask):
        answer, _ = ask("auto", "Nothing to compute. The round one.", question="Which is nicer?")
        assert (answer.value, answer.computed) == ("The round one.", False)

    def test_arithmetic_in_words_is_sent_back(self, ask):
        answer, _ = ask("auto", "It comes to 41.", "print(6 * 7)", question="What is six sevens?")
        assert (answer.value, answer.computed) == (42, True)


@pytest.mark.parametrize("strategy", ["cot", "direct"])
def test_the_baselines_state_and_do_not_compute(ask, strategy):
    answer, _ = ask(strategy, "6 * 7 = 41.\nThe answer is 1,041.")
    assert (answer.value, answer.computed, answer.program) == (1041, False, None)


def test_a_trace_has_the_values_of_the_run_itself(ask):
    answer, _ = ask("pal", "rows = 4 + 5\nanswer = rows * 14", trace=True)
    trace = answer.derivation[-1].run.trace
    assert [(line.line, line.values) for line in trace] == [
        (1, {"rows": "9"}),
        (2, {"answer": "126"}),
    ]


class TestChat:
    def test_a_follow_up_sees_variables_and_answers(self, sandbox):
        model = ScriptedModel("rate = 12\nanswer = rate * 3", "1 / 0", "answer = answer + rate")
        with workings.Solver(model, sandbox=sandbox) as solver, solver.chat() as chat:
            assert chat.ask("What do 3 cost at 12 each?").value == 36
            second = chat.ask("And one more?")
        assert (second.value, second.program) == (48, "answer = answer + rate")
        assert [cell.run.value for cell in second.earlier] == [36]
        assert "That gave 36" in str(model.requests[1].messages)

    def test_an_old_answer_is_not_taken_for_a_new_one(self, sandbox):
        model = ScriptedModel("answer = 6 * 7", "x = 1")
        with workings.Solver(model, sandbox=sandbox) as solver, solver.chat() as chat:
            chat.ask("6 * 7?")
            assert chat.ask("And now?").failure == "no_value"

    def test_the_oldest_questions_make_room(self, sandbox):
        def narrow(request):
            if len(request.messages) > request.shared_messages + 5:
                return ContextOverflowError("too long")
            return f"print({request.question})"

        with (
            workings.Solver(ScriptedModel(narrow), sandbox=sandbox) as solver,
            solver.chat() as chat,
        ):
            assert [chat.ask(f"{n} + 1").value for n in range(6)] == [1, 2, 3, 4, 5, 6]


class TestPal:
    def test_a_model_that_gets_the_same_error_twice_is_asked_afresh(self, ask):
        typo = "total = 6 * 7\nanswer = totl"
        answer, model = ask("pal", typo, f"# Mended.\n{typo}", "answer = 6 * 7")
        first, repair, afresh = model.requests
        assert answer.value == 42
        assert "totl" in repair.messages[-1].content and not repair.temperature
        assert afresh.messages == first.messages and afresh.temperature > 0

    def test_a_model_that_gets_another_error_is_shown_it(self, ask):
        answer, model = ask("pal", "answer = totl", "answer = 6 / 0", "answer = 6 * 7")
        assert answer.value == 42 and "ZeroDivisionError" in last_message(model, 2)

    def test_a_program_whose_value_is_the_marker_declines(self, ask):
        code = "answer = t.height.mean() if 'height' in t else 'unanswerable: It has no heights.'"
        answer, _ = ask("pal", code, tables={"t": pd.DataFrame({"age": [30]})})
        assert (answer.status, answer.failure) == ("abstained", "unanswerable")
        assert answer.error == "It has no heights."
