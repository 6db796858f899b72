"""A model's attempts, of one turn or several, with its cells' real output between."""

import asyncio
import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from workings.core.loop import run_sync
from workings.replies import first_cell, has_whole_program, plain_lines, split_reasoning
from workings.runtime import Work, observation
from workings.sandbox import Sandbox
from workings.training.examples.prompts import Chat
from workings.training.rewards.replaying import notebook_work
from workings.training.trainers.frameworks import context_tokens

_MARK = "workings-mark"


@dataclass(slots=True)
class Rollout:
    """One attempt.

    Attributes:
        tokens: All that follows the prompt: the model's own, and the outputs that it was shown.
        is_own: For each token, 1 if the model wrote it, and 0 if the loss must leave it out.
        chat: The same as messages.
    """

    prompt: list[int]
    work: Work
    tokens: list[int] = field(default_factory=list)
    is_own: list[int] = field(default_factory=list)
    chat: Chat = field(default_factory=list)

    def add(self, role: str, text: str, tokens: list[int]) -> None:
        self.chat.append({"role": role, "content": text})
        self.tokens += tokens
        self.is_own += [int(role == "assistant")] * len(tokens)


@dataclass(frozen=True, slots=True)
class Sampler:
    """Has a model solve problems as the `interleave` strategy would.

    Attributes:
        turns: The most replies in an attempt. With 1, no cell is run.
        generation: Arguments of Transformers' `generate`, with `max_new_tokens` for one reply.
    """

    model: Any
    tokenizer: Any
    sandbox: Sandbox
    turns: int
    generation: dict[str, Any]

    def roll_out(self, prompts: Sequence[Chat]) -> list[Rollout]:
        """Make an attempt at each prompt, side by side."""
        opened = self.tokenizer.apply_chat_template(
            list(prompts), add_generation_prompt=True, return_dict=True
        )
        rollouts = [Rollout(ids, notebook_work(self.sandbox)) for ids in opened["input_ids"]]
        going = rollouts
        try:
            for turns_left in reversed(range(self.turns)):
                going = going and self._take_turn(going, is_last=not turns_left)
        finally:
            for each in rollouts:
                run_sync(each.work.runner.aclose())
        return rollouts

    def _take_turn(self, rollouts: list[Rollout], is_last: bool) -> list[Rollout]:
        """Add a reply to each, and its cell's output. Return those that go on."""
        asking = []
        for rollout, tokens in zip(rollouts, self._generate(rollouts), strict=True):
            code, tokens = self._up_to_a_cell(tokens) if self.turns > 1 else (None, tokens)
            rollout.add("assistant", self._text(tokens), tokens)
            if code and not is_last:
                asking.append((rollout, code))
        room = context_tokens(self.model) - self.generation["max_new_tokens"]
        going = []
        for (rollout, _), output in zip(asking, run_sync(_outputs(asking)), strict=True):
            tokens = self._shown(output, after=rollout.tokens[-1])
            if len(rollout.prompt) + len(rollout.tokens) + len(tokens) <= room:
                rollout.add("user", output, tokens)
                going.append(rollout)
        return going

    def _generate(self, rollouts: list[Rollout]) -> list[list[int]]:
        import torch

        so_far = {"input_ids": [each.prompt + each.tokens for each in rollouts]}
        inputs = self.tokenizer.pad(so_far, padding_side="left", return_tensors="pt")
        start = inputs["input_ids"].shape[1]
        ends: dict[int, int] = {}

        def has_ended(tokens: Any, scores: Any, **more: Any) -> Any:
            for number, row in enumerate(tokens[:, start:].tolist()):
                if number not in ends and self._ends_a_reply(row):
                    ends[number] = len(row)
            return torch.tensor([n in ends for n in range(len(tokens))], device=tokens.device)

        was_training = self.model.training
        self.model.eval()
        with torch.no_grad():
            written = self.model.generate(
                **inputs.to(self.model.device),
                **self.generation | {"use_cache": True, "stopping_criteria": [has_ended]},
            )
        self.model.train(was_training)
        return [row[: ends.get(n)] for n, row in enumerate(written[:, start:].tolist())]

    def _ends_a_reply(self, tokens: list[int]) -> bool:
        ends = self.generation.get("eos_token_id", self.model.generation_config.eos_token_id)
        if tokens[-1] in (
            self.tokenizer.eos_token_id,
            *(ends if isinstance(ends, list) else [ends]),
        ):
            return True
        may_close = self.turns > 1 and self._text(tokens[-1:]).rstrip().endswith(("`", ">"))
        return may_close and has_whole_program(split_reasoning(self._text(tokens))[1])

    def _up_to_a_cell(self, tokens: list[int]) -> tuple[str | None, list[int]]:
        """A reply's first cell, and its tokens without the guesswork that follows that."""
        whole = self._text(tokens)
        reply = split_reasoning(whole)[1]
        if not (cell := first_cell(reply, "python")):
            return None, tokens
        code, said = cell
        if reply[len(said) :].strip():
            end = len(whole) - len(reply) + len(said)
            counts = range(len(tokens))
            tokens = tokens[
                : bisect.bisect_left(counts, end, key=lambda n: len(self._text(tokens[:n])))
            ]
        return code, tokens

    def _shown(self, output: str, after: int) -> list[int]:
        """What the chat template puts between two replies, with the output in it."""
        chat = [("user", "?"), ("assistant", _MARK), ("user", _MARK)]
        _, before, behind = self.tokenizer.apply_chat_template(
            [{"role": role, "content": content} for role, content in chat],
            add_generation_prompt=True,
            tokenize=False,
        ).split(_MARK)
        tokens: list[int] = [
            token
            # A program can print a token that ends a turn, and it must stay text.
            for text, is_printed in ((before, False), (output, True), (behind, False))
            for token in self.tokenizer(
                text, add_special_tokens=False, split_special_tokens=is_printed
            )["input_ids"]
        ]
        has_ended_its_turn = tokens[0] == after and after in self.tokenizer.all_special_ids
        return tokens[has_ended_its_turn:]

    def _text(self, tokens: list[int]) -> str:
        return plain_lines(self.tokenizer.decode(tokens, skip_special_tokens=True))


async def _outputs(cells: list[tuple[Rollout, str]]) -> list[str]:
    async def output(work: Work, code: str) -> str:
        return observation(work, (await work.execute(code, in_session=True)).run)

    return await asyncio.gather(*(output(rollout.work, code) for rollout, code in cells))
