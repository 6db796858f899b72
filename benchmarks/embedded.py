"""How much sooner a warm answer comes from the embedded model than from Transformers.

    pip install torch transformers
    python benchmarks/embedded.py

Workings is timed from question to computed value. Transformers gets the very same messages and
threads, writes exactly as many tokens, and is not charged for running the program. Both are
loaded and warmed first. The time that Transformers spends on the prompt's examples is shown
apart, since a careful user could keep those in a cache, as Workings does.
"""

import argparse
import statistics
import time

import torch
import transformers

import workings
from workings.core.steps import Reply
from workings.models import embedded_status

QUESTIONS = (
    "A plant makes 7,348 bolts a day for 263 days and scraps 19,577. How many are left?",
    "A hall has 46 rows of 38 seats. Tickets cost $27 and 315 seats stay empty. What is taken?",
    "A tank holds 9,450 litres and loses 175 litres an hour. How much is left after 18 hours?",
)


class Peer:
    def __init__(self, repo: str, dtype: str) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(repo)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(repo, dtype=dtype)
        self.model.generate(
            **self.tokenizer("Warm up. " * 20, return_tensors="pt"), max_new_tokens=3
        )

    @torch.inference_mode()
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repo", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument(
        "--dtype", default="bfloat16", help="the peer's; the default is the model's"
    )
    parser.add_argument("--questions", type=int, choices=(1, 2, 3), default=3)
    options = parser.parse_args()
    status = embedded_status()
    torch.set_num_threads(status.threads)
    transformers.logging.disable_progress_bar()
    print(f"{options.repo}, {status.threads} threads")
    print(f"llama.cpp: Q8_0, {' '.join(status.cpu_features)}")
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


if __name__ == "__main__":
    main()
