"""Real steps of TRL's trainers on a tiny model, whose results llama.cpp then runs."""

import itertools
import json
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner
from helpers import ScriptedModel, fenced, workings_command
from models.tiny import TEMPLATE

import workings
from workings.cli import cli

pytest.importorskip("trl", reason="needs the train extra")
pytestmark = pytest.mark.slow

QUESTION = "What is 6 times 4?"
SYSTEM = {"role": "system", "content": "Code."}
RIGHT, WRONG = fenced("print(6 * 4)"), fenced("print(6 + 4)")
SFT = ["--learning-rate=6e-3", "--batch-size=2", "--epochs=20"]
RL = ["--learning-rate=1e-3", "--batch-size=1", "--max-tokens=32"]


def save_model(folder, kind="Llama", head="ForCausalLM", spread=0.2):
    import tokenizers
    import transformers

    special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    vocab = {token: number for number, token in enumerate([*special, *alphabet, "ab"])}
    tokenizer = transformers.Qwen2Tokenizer(
        vocab=vocab, merges=[("a", "b")], eos_token=special[2], extra_special_tokens=special[1:2]
    )
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(folder)
    config = getattr(transformers, f"{kind}Config")(
        vocab_size=len(vocab),
        hidden_size=64,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        head_dim=32,
        max_position_embeddings=2048,
        initializer_range=spread,
        bos_token_id=None,
        eos_token_id=2,
        pad_token_id=0,
        num_labels=1,
    )
    transformers.set_seed(0)
    getattr(transformers, kind + head)(config).save_pretrained(folder)
    return folder


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_examples(path, replies):
    prompt = [SYSTEM, {"role": "user", "content": QUESTION}]
    said = ([{"role": "assistant", "content": reply}] for reply in replies)
    return write(path, [{"prompt": prompt, "completion": completion} for completion in said])


def train(*arguments):
    """In this process, which has PyTorch loaded already."""
    done = CliRunner().invoke(cli, ["train", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("training")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKINGS_THREADS", "1")
        patch.setenv("WORKINGS_CACHE_DIR", str(home / "cache"))
        patch.setenv("HF_HUB_OFFLINE", "1")
        save_model(home / "base")
        write(home / "problems.jsonl", [{"question": QUESTION, "answer": 24}])
        write_examples(home / "examples.jsonl", [RIGHT, WRONG] * 4)
        yield home


@pytest.fixture(scope="module")
def tuned(home):
    """A model that has learnt to write the right program and the wrong one equally often."""
    given = (f"--model=local:{home / 'base'}", f"--dev={home / 'problems.jsonl'}")
    train("sft", home / "examples.jsonl", *given, f"--out={home / 'tuned'}", *SFT)
    return home / "tuned"


def rl(home, out, *more):
    places = (f"--model=local:{home / 'tuned'}", f"--out={out}")
    return ["rl", home / "problems.jsonl", *places, *RL, *more]


def test_fine_tuning_teaches_a_model_to_write_programs(tuned):
    first, second, *_, last = metrics(tuned)
    assert last["loss"] < second["loss"] / 10
    assert (first["dev_execution_success"], last["dev_execution_success"]) == (0, 1)
    assert (tuned / "progress.png").read_bytes().startswith(b"\x89PNG")
    assert (tuned / "adapter" / "adapter_config.json").is_file()
    assert not (tuned / "checkpoints").exists()


def test_reinforcement_makes_it_right_and_ask_uses_it_with_no_flags(home, tuned, tmp_path):
    train(*rl(home, tmp_path, "--steps=12"))
    steps = metrics(tmp_path)
    assert sum(step["reward"] for step in steps[-3:]) > sum(step["reward"] for step in steps[:3])
    assert all(0 <= step["accuracy"] <= step["execution_success"] for step in steps)
    answer = workings.ask(QUESTION, model=f"local:{tmp_path}")
    assert answer.value == 24
    assert [message.content for message in answer.steps[0].prompt] == ["Code.", QUESTION]


def test_a_killed_run_resumes_and_ends_as_if_nothing_had_happened(home, tuned, tmp_path):
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    train(*rl(home, whole, "--steps=8"))
    arguments = rl(home, killed, "--steps=8", "--checkpoint-every=1")
    command = [sys.executable, "-m", "workings.cli", "train", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while not any(killed.glob("checkpoints/*/whole")):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(workings.UsageError, match="Another run"):
                train(*arguments)
        finally:
            process.kill()
    torn = killed / "checkpoints" / "checkpoint-7"
    torn.mkdir(exist_ok=True)
    (torn / "trainer_state.json").write_text("{")
    with pytest.raises(workings.UsageError, match="not finished"):
        workings.ask(QUESTION, model=f"local:{killed}")
    with pytest.raises(workings.UsageError, match="seed was 0, and is now 1"):
        train(*arguments, "--seed=1")

    assert "Resuming at step" in train(*arguments).output
    assert [step["reward"] for step in metrics(killed)] == [s["reward"] for s in metrics(whole)]
    weights = (killed / "model.safetensors").read_bytes()
    assert weights == (whole / "model.safetensors").read_bytes()
    assert "Resuming" not in train(*arguments).output


def test_a_learned_reward_is_added_and_trl_takes_other_settings(home, tuned, tmp_path):
    judge = save_model(tmp_path / "judge", head="ForSequenceClassification")
    more = (f"--reward-model={judge}", "--trl=reward_weights=[1, 0.5]", "--trl=beta=0.04")
    train(*rl(home, tmp_path / "out", "--steps=2", "--weight=right=3", *more))
    for step in metrics(tmp_path / "out"):
        own, learned = step["rewards/execution_reward/mean"], step["rewards/judge/mean"]
        assert own == pytest.approx(3 * step["accuracy"] - 0.5 * (1 - step["execution_success"]))
        assert step["reward"] == pytest.approx(own + learned / 2, abs=1e-5)
        assert "kl" in step


def test_a_run_says_whether_it_had_anything_to_learn_and_how_far_it_moved(home, tuned, tmp_path):
    from safetensors.torch import load_file

    said = train(*rl(home, tmp_path, "--steps=2")).output
    first, last = metrics(tmp_path)
    before, after = (load_file(each / "model.safetensors") for each in (tuned, tmp_path))
    adapted = [name for name in before if name.endswith("proj.weight")]
    moved = sum((after[name] - before[name]).square().sum() for name in adapted)
    size = sum(before[name].square().sum() for name in adapted)
    assert last["distance"] == pytest.approx(float(moved / size) ** 0.5, rel=1e-3)
    assert first["step_size"] == pytest.approx(first["distance"])
    assert last["step_size"] < last["distance"]
    assert first["mixed_groups"] == 1
    assert "Rewards differed in 100% of groups." in said


def test_the_model_sees_real_outputs_and_the_loss_does_not(home, tuned, tmp_path, monkeypatch):
    import transformers
    import trl

    tokenizer, seen = transformers.AutoTokenizer.from_pretrained(tuned), set()
    compute_loss = trl.GRPOTrainer.compute_loss

    def watched(self, model, inputs, **more):
        (tokens,), (is_own,) = inputs["completion_ids"], inputs["tool_mask"].bool()
        if not is_own.all():
            first_reply = tokens[: is_own.int().argmin()]
            seen.add((tokenizer.decode(first_reply), tokenizer.decode(tokens[~is_own])))
        return compute_loss(self, model, inputs, **more)

    monkeypatch.setattr(trl.GRPOTrainer, "compute_loss", watched)
    prompt, dev = tuned / "workings-prompt.txt", home / "problems.jsonl"
    train(*rl(home, tmp_path, "--steps=2", "--turns=2", f"--prompt={prompt}", f"--dev={dev}"))
    shown = "<|im_end|>\n<|im_start|>user\n```output\n{}\n```<|im_end|>\n<|im_start|>assistant\n"
    assert {(RIGHT, shown.format(24)), (WRONG, shown.format(10))} <= seen
    assert metrics(tmp_path)[-1]["distance"] > 0


def test_problems_with_tests_are_chosen_by_an_evaluation_and_trained_on(home, tmp_path):
    right, wrong = fenced("def f(): return 6 * 4"), fenced("def f(): return 6 + 4")
    examples = write_examples(tmp_path / "examples.jsonl", [right, wrong] * 4)
    train("sft", examples, f"--model={home / 'base'}", f"--out={tmp_path / 'tuned'}", *SFT)
    tests = {QUESTION: "f() == 24", "Never?": "f() == 1", "Always?": "f() > 1"}
    rows = [{"question": question, "tests": [test]} for question, test in tests.items()]
    problems, replies = write(tmp_path / "problems.jsonl", rows), itertools.cycle([right, wrong])
    model = ScriptedModel(lambda request: next(replies))
    workings.evaluate(problems, model=model, attempts=2, concurrency=1, out=tmp_path / "tried")
    more = ("--steps=2", "--max-tokens=40", f"--choose-by={tmp_path / 'tried'}")
    train(*rl(tmp_path, tmp_path / "out", *more))
    assert all(0 < step["accuracy"] < 1 for step in metrics(tmp_path / "out"))
    with pytest.raises(workings.UsageError, match="0 never, and 1 not tried"):
        write(problems, [{"question": "Another?", "answer": 1}])
        train(*rl(tmp_path, tmp_path / "other", *more))


def test_a_reward_model_of_our_own_scores_what_ran(home, tuned, tmp_path):
    saved = {"format": "workings reward model", "version": 1, "bias": -20, "usual": 0.5}
    learned = write(tmp_path / "reward.json", [saved | {"weights": {"asks:times:*": 150}}])
    train(*rl(home, tmp_path / "out", "--steps=1", f"--reward-model={learned}"))
    (step,) = metrics(tmp_path / "out")
    assert 0 < step["rewards/reward_model/mean"] == pytest.approx(step["accuracy"])


def test_the_public_reward_fits_trl_as_it_is(tuned, tmp_path):
    import datasets
    import trl

    row = {"prompt": [SYSTEM, {"role": "user", "content": QUESTION}], "answer": "24"}
    settings = {"use_cpu": True, "bf16": False, "max_steps": 1, "max_completion_length": 32}
    trainer = trl.GRPOTrainer(
        model=str(tuned),
        reward_funcs=workings.training.execution_reward,
        args=trl.GRPOConfig(str(tmp_path), logging_steps=1, save_strategy="no", **settings),
        train_dataset=datasets.Dataset.from_list([row]),
    )
    trainer.train()
    logged = trainer.state.log_history[0]
    assert 0 < logged["accuracy"] < 1
    assert logged["reward"] == logged["accuracy"] - 0.5 * (1 - logged["execution_success"])


def test_an_outage_that_lasts_stops_the_run_unscored(home, tuned, tmp_path, monkeypatch):
    async def down(*arguments, **options):
        raise workings.SandboxUnavailableError("The sandbox is down.")

    monkeypatch.setattr(workings.Sandbox, "run_async", down)
    monkeypatch.setattr("workings.training.rewards.reward._PAUSES", (0,))
    with pytest.raises(workings.SandboxUnavailableError):
        train(*rl(home, tmp_path, "--steps=2", "--checkpoint-every=1"))
    assert not (tmp_path / "metrics.jsonl").exists()


@pytest.mark.parametrize("kind", ["Qwen2", "Qwen3"])
def test_a_qwen_model_is_usable_after_training_too(home, tmp_path, kind):
    base, examples = save_model(tmp_path / "base", kind), tmp_path / "examples.jsonl"
    write(examples, [{"prompt": QUESTION, "completion": RIGHT}] * 6)
    train("sft", examples, f"--model={base}", f"--out={tmp_path / 'out'}", *SFT)
    assert workings.ask(QUESTION, model=f"local:{tmp_path / 'out'}", repairs=0).value == 24


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sft problems.jsonl --model=base --out=new", "line 1 .* needs a 'prompt'"),
        ("sft examples.jsonl --model=openai:gpt --out=new", "Can't train"),
        ("sft examples.jsonl --model=local:a/b/c.gguf --out=new", "Can't train"),
        ("sft examples.jsonl --model=base --out=base", "holds other files"),
        ("sft examples.jsonl --model=base --out=examples.jsonl", "Can't write"),
        ("sft examples.jsonl --model=base --out=new --trl=wieght_decay=1", "weight_decay"),
        ("sft examples.jsonl --model=base --out=new --trl=optim=magic", "TRL refuses"),
        ("sft examples.jsonl --model=base --out=new --trl=packing", "NAME=VALUE"),
        ("rl problems.jsonl --model=base --out=new --reward-model=no.json", "the reward model"),
        ("rl gsm8k --model=base --out=new", "is a test set"),
        ("rl problems.jsonl --model=base --out=new --weight=right=much", "finite number"),
        ("rl problems.jsonl --model=base --out=new", "Lower --batch-size"),
        ("rl problems.jsonl --model=base --out=new --exclude=problems.jsonl", "Every problem"),
    ],
)
def test_a_mistake_is_named(home, monkeypatch, arguments, message):
    monkeypatch.chdir(home)
    with pytest.raises(workings.UsageError, match=message):
        train(*arguments.split())


def test_the_missing_extra_is_named(home, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError")
    arguments = ("sft", "examples.jsonl", "--model=base", f"--out={tmp_path / 'out'}")
    done = workings_command("train", *arguments, cwd=home, env={"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 2
    assert '".[train]"' in done.stderr
