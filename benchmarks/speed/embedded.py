"""How long the embedded model makes people wait.

    python benchmarks/speed/embedded.py second-ask
    python benchmarks/speed/embedded.py transformers    # needs torch and transformers

`second-ask` times the whole of `workings ask` in a new process, once an earlier command has left
the engine resident. Its peer is a bare llama.cpp server with the same settings and the same tokens
in its cache, which reads the rest of the prompt and writes as many tokens. Only the server's own
time counts, and the ratio against writing alone is shown too.

`transformers` times a warm solver from question to computed value. Transformers gets the very same
messages and threads, writes exactly as many tokens, and is not charged for running the program. The
time that it spends on the prompt's examples is shown apart, since a careful user could keep those
in a cache, as Workings does.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import workings
from workings.core.steps import Reply
from workings.models import embedded_status, stop_resident_engine
from workings.models.embedded.process import FIRST_POOL, Process
from workings.models.embedded.sources import find_source

QUESTIONS = (
    "A plant makes 7,348 bolts a day for 263 days and scraps 19,577. How many are left?",
    "A hall has 46 rows of 38 seats. Tickets cost $27 and 315 seats stay empty. What is taken?",
    "A tank holds 9,450 litres and loses 175 litres an hour. How much is left after 18 hours?",
)
TABLE_QUESTIONS = (
    "How many units did the North region sell in all?",
    "Which region has the highest mean price?",
    "What is the revenue, units times price, from orders of more than 5 units?",
)


def ask_in_new_process(repo: str, question: str, *flags: str) -> tuple[float, dict[str, int]]:
    """The command's seconds, and the tokens of its one request."""
    command = [sys.executable, "-m", "workings.cli", "ask", question, "--model", f"local:{repo}"]
    started = time.perf_counter()
    done = subprocess.run(
        [*command, "--strategy", "pal", "--repairs", "0", "--json", *flags],
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - started
    return seconds, json.loads(done.stdout or sys.exit(done.stderr))["usage"]


async def bare_seconds(server: Process, usage: dict[str, int], fresh: int) -> tuple[float, float]:
    """Seconds to read and to write. They depend on how many tokens there are, not on which."""
    cached = [100 + at % 100 for at in range(usage["cached_tokens"])]
    prompt = cached + [200 + fresh] * (usage["input_tokens"] - len(cached))
    body = {"prompt": prompt, "n_predict": usage["output_tokens"], "ignore_eos": True}
    await server.read(0, cached, lambda count: None)
    timings = (await server.call("/completion", {**body, "id_slot": 0, "temperature": 0}))[
        "timings"
    ]
    assert timings["prompt_n"] == len(prompt) - len(cached), "the server read another amount"
    return timings["prompt_ms"] / 1000, timings["predicted_ms"] / 1000


async def second_ask(options: argparse.Namespace, folder: Path) -> None:
    table = folder / "orders.csv"
    regions = ("North", "South", "East", "West")
    rows = (f"{n},{regions[n % 4]},{n % 9 + 1},{n % 37 + 4.5}\n" for n in range(500))
    table.write_text("order,region,units,price\n" + "".join(rows))
    server = Process(await find_source(options.repo).fetch(), FIRST_POOL, None)
    await server.ready()
    for kind, questions, flags in (
        ("Word problems", QUESTIONS, ()),
        ("A table", TABLE_QUESTIONS, ("--file", str(table))),
    ):
        first, _ = ask_in_new_process(options.repo, "What is half of 7 dozen?", *flags)
        print(f"{kind}: the first command took {first:.1f} s")
        times = []
        for number, question in enumerate(questions[: options.questions]):
            ours, usage = ask_in_new_process(options.repo, question, *flags)
            if usage["requests"] != 1:
                print("  left out, since the model was asked again")
                continue
            reading, writing = await bare_seconds(server, usage, number)
            times.append((ours, reading + writing, writing))
            print(
                f"  {usage['input_tokens']} tokens in ({usage['cached_tokens']} cached), "
                f"{usage['output_tokens']} out: the command {ours:.1f} s, "
                f"llama.cpp {reading:.1f} + {writing:.1f} s",
                flush=True,
            )
        if times:
            ours, bare, writing = map(sum, zip(*times, strict=True))
            print(f"  {ours / bare:.2f}x the bare time; {ours / writing:.2f}x the writing alone")


class Peer:
    def __init__(self, repo: str, dtype: str) -> None:
        import transformers

        self.tokenizer = transformers.AutoTokenizer.from_pretrained(repo)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(repo, dtype=dtype)
        self.model.generate(
            **self.tokenizer("Warm up. " * 20, return_tensors="pt"), max_new_tokens=3
        )

    def time(self, reply: Reply) -> tuple[float, float]:
        """Seconds to read what Workings had in its cache, and seconds for all the rest."""
        usage = reply.completion.usage
        messages = [{"role": each.role, "content": each.content} for each in reply.prompt]
        prompt = self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        assert prompt["input_ids"].shape[1] == usage.input_tokens, "the prompts differ"
        started = time.perf_counter()
        known = self.model(prompt["input_ids"][:, : usage.cached_tokens], logits_to_keep=1)
        read = time.perf_counter()
        self.model.generate(
            **prompt,
            cache=known.cache,
            do_sample=False,
            min_new_tokens=usage.output_tokens,
            max_new_tokens=usage.output_tokens,
        )
        return read - started, time.perf_counter() - read


def against_transformers(options: argparse.Namespace, threads: int) -> None:
    import torch
    import transformers

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    print(
        f"Transformers {transformers.__version__}, PyTorch {torch.__version__}: "
        f"{options.dtype}, {torch.backends.cpu.get_cpu_capability()}"
    )
    peer = Peer(options.repo, options.dtype)
    rows = []
    with workings.Solver(model=f"local:{options.repo}", strategy="pal", repairs=0) as solver:
        solver.ask("What is 15% of 200?")
        for question in QUESTIONS[: options.questions]:
            started = time.perf_counter()
            answer = solver.ask(question)
            ours = time.perf_counter() - started
            (reply,) = (step for step in answer.steps if isinstance(step, Reply))
            examples, rest = peer.time(reply)
            rows.append((ours, examples + rest, rest))
            usage = answer.usage
            print(
                f"{usage.input_tokens} tokens in ({usage.cached_tokens} cached), "
                f"{usage.output_tokens} out, value {answer.text}: "
                f"Workings {ours:.1f} s, Transformers {examples:.1f} + {rest:.1f} s",
                flush=True,
            )
    ours, plain, cached = map(statistics.mean, zip(*rows, strict=True))
    print(f"Workings                            {ours:5.1f} s")
    print(f"Transformers                        {plain:5.1f} s  {plain / ours:.1f}x")
    print(f"Transformers, examples in its cache {cached:5.1f} s  {cached / ours:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=("second-ask", "transformers"))
    parser.add_argument("--repo", default="HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--dtype", default="bfloat16", help="of the weights in Transformers")
    parser.add_argument("--questions", type=int, choices=(1, 2, 3), default=3)
    options = parser.parse_args()
    status = embedded_status()
    print(f"{options.repo}, {status.threads} threads, {' '.join(status.cpu_features)}")
    if options.measure == "transformers":
        return against_transformers(options, status.threads)
    with tempfile.TemporaryDirectory() as folder:
        # An engine for this run alone, so that the user's own is left as it is.
        os.environ.update(XDG_RUNTIME_DIR=folder, WORKINGS_KEEP_ALIVE="10")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        try:
            return asyncio.run(second_ask(options, Path(folder)))
        finally:
            stop_resident_engine()


if __name__ == "__main__":
    main()
