"""Write word problems in four splits, and a program for each problem of the first.

    python examples/training/problems.py FOLDER

The sentences of wordings.toml are dealt out among the splits by a seeded shuffle, so no two splits
share one. No number in a development or test question is in a question of another split.
"""

import json
import random
import re
import sys
import tomllib
from pathlib import Path

SIZES = {"sft": 800, "rl": 1200, "dev": 150, "test": 240}
NAMES = """Ada Ben Carla Dev Elena Femi Grace Hugo Ines Jon Kira Liam Maya Nina Omar Pia Raj Sara
    Tom Uma Victor Wendy Yuki Zoe Alice Bruno Chen Dana Eric Fiona George Hana Ivan Julia"""
THINGS = """apple marble sticker pencil book card shell stamp coin balloon cookie crayon button egg
    ticket bead candle flower orange ribbon toy magnet bottle cup stone lemon poster badge"""
HOLDERS = {"box": "boxes", "bag": "bags", "pack": "packs", "crate": "crates", "jar": "jars"}


def deal_wordings() -> dict[str, dict[str, list[str]]]:
    """Give each split its own sentences for each purpose."""
    dealt = {split: {} for split in SIZES}
    text = Path(__file__).with_name("wordings.toml").read_text(encoding="utf-8")
    for purpose, lines in tomllib.loads(text).items():
        sentences = lines.splitlines()
        random.Random(purpose).shuffle(sentences)
        fifth, eighth = len(sentences) // 5, len(sentences) // 8
        for split, count in (("test", fifth), ("dev", eighth), ("rl", fifth), ("sft", None)):
            dealt[split][purpose] = sentences[:count]
            del sentences[:count]
    return dealt


def may_use(split: str, number: int) -> bool:
    owner = {3: "test", 5: "dev"}.get(number % 7)
    return number > 1 and owner == (split if split in ("test", "dev") else None)


class Story:
    """A question and its program, which grow together."""

    def __init__(self, split: str, wordings: dict[str, list[str]], chance: random.Random) -> None:
        self.split, self.wordings, self.chance = split, wordings, chance
        self.a, self.b = chance.sample(NAMES.split(), 2)
        self.thing, self.box = chance.choice(THINGS.split()), chance.choice(list(HOLDERS))
        self.sentences: list[str] = []
        self.lines: list[str] = []
        self.value = 0
        self.is_sound = True

    def number(self, below: int | None = None) -> int:
        below = below or self.chance.choice((30, 100, 100, 500))
        allowed = [n for n in range(min(below, 1000)) if may_use(self.split, n)]
        self.is_sound &= bool(allowed)
        return self.chance.choice(allowed or [1])

    def say(self, purpose: str, n: int = 0, k: int = 0, *, about: str = "") -> None:
        words = {"A": about or self.a, "B": self.b, "s": f"{self.thing}s", "one": self.thing}
        wording = self.chance.choice(self.wordings[purpose])
        self.sentences.append(
            wording.format(**words, box=self.box, boxes=HOLDERS[self.box], n=n, k=k)
        )

    def let(self, name: str, formula: str, value: int) -> None:
        self.lines.append(f"{name} = {formula}")
        self.value = value
        self.is_sound &= value > 0

    def begin(self, name: str) -> None:
        self.say("has", n := self.number())
        self.let(name, str(n), n)

    def change(self, name: str) -> None:
        match self.chance.choice(("gains", "gains", "loses", "loses", "loses", "packs")):
            case "gains":
                self.say("gains", n := self.number())
                self.let(name, f"{name} + {n}", self.value + n)
            case "loses":
                self.say("loses", n := self.number(self.value))
                self.let(name, f"{name} - {n}", self.value - n)
            case "packs":
                self.say("packs", n := self.number(20), k := self.number(40))
                self.let(name, f"{name} + {n} * {k}", self.value + n * k)

    def program(self) -> str:
        *steps, last = self.lines
        return "\n".join((*steps, f"answer = {last.partition(' = ')[2]}"))


def changes(story: Story) -> None:
    story.begin(name := f"{story.thing}s")
    for _ in range(story.chance.choice((1, 2, 2, 3))):
        story.change(name)
    story.say("ask_now")


def groups(story: Story) -> None:
    story.say("packs", n := story.number(20), k := story.number(40))
    story.let(name := f"{story.thing}s", f"{n} * {k}", n * k)
    if story.chance.random() < 0.5:
        story.change(name)
    story.say("ask_now")


def sharing(story: Story) -> None:
    story.begin(name := f"{story.thing}s")
    if story.chance.random() < 0.5:
        story.change(name)
    story.say("shares", n := story.number(20))
    story.is_sound &= story.value % n == 0 and story.value > n
    story.let(name, f"{name} / {n}", story.value // n)


def comparison(story: Story) -> None:
    story.begin(a := story.a.lower())
    first, how = story.value, story.chance.choice(("more", "fewer", "times"))
    story.say(how, n := story.number({"fewer": first, "times": 20}.get(how)))
    sign, second = {"more": ("+", first + n), "fewer": ("-", first - n), "times": ("*", first * n)}[
        how
    ]
    story.let(b := story.b.lower(), f"{a} {sign} {n}", second)
    if story.chance.random() < 0.5:
        story.say("ask_other")
    else:
        story.say("ask_together")
        story.let("total", f"{a} + {b}", first + second)


def two_amounts(story: Story) -> None:
    story.begin(a := story.a.lower())
    first = story.value
    story.say("has", second := story.number(first), about=story.b)
    story.let(b := story.b.lower(), str(second), second)
    if story.chance.random() < 0.5:
        story.say("ask_difference")
        story.let("difference", f"{a} - {b}", first - second)
    else:
        story.say("ask_together")
        story.let("total", f"{a} + {b}", first + second)


def shopping(story: Story) -> None:
    story.say("costs", n := story.number(20), k := story.number(30))
    story.let("cost", f"{n} * {k}", n * k)
    if story.chance.random() < 0.5:
        story.say("ask_cost")
    else:
        story.say("pays", paid := story.number(500))
        story.let("change", f"{paid} - cost", paid - n * k)


def backwards(story: Story) -> None:
    story.say("has_some")
    story.say(how := story.chance.choice(("gains", "loses")), n := story.number())
    story.say("ends_with", end := story.number())
    story.say("ask_first")
    if how == "gains":
        story.let("gained", str(n), n)
        story.let("start", f"{end} - gained", end - n)
    else:
        story.let("lost", str(n), n)
        story.let("start", f"{end} + lost", end + n)


KINDS = (changes, changes, groups, sharing, comparison, two_amounts, shopping, backwards)


def problems(split: str, count: int) -> list[dict]:
    chance, wordings, found = random.Random(split), deal_wordings()[split], {}
    while len(found) < count:
        kind = KINDS[len(found) % len(KINDS)]
        kind(story := Story(split, wordings, chance))
        if chance.random() < 0.15:  # a number that has nothing to do with it
            story.say("aside", story.number(100))
            story.sentences.insert(chance.randrange(2), story.sentences.pop())
        if story.is_sound:
            question = " ".join(story.sentences)
            found[question] = {
                "question": question,
                "answer": story.value,
                "topic": kind.__name__,
                "program": story.program(),
            }
    return list(found.values())


def is_one_step(row: dict) -> bool:
    numbers, operators = re.findall(r"\d+", row["question"]), re.findall(r"[-+*/]", row["program"])
    return (len(numbers), len(operators)) == (2, 1)


def write(path: Path, rows: list[dict]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for split, count in SIZES.items():
        rows = problems(split, count)
        short = [row for row in rows if is_one_step(row)]
        replies = [
            {"question": row["question"], "reply": f"```python\n{row.pop('program')}\n```"}
            for row in rows
        ]
        write(folder / f"{split}.jsonl", rows)
        if split in ("rl", "test"):
            write(folder / f"{split}-short.jsonl", short)
        if split == "sft":
            write(folder / "programs.jsonl", replies)
            write(folder / "shots.jsonl", replies[: len(KINDS)])  # for the untrained model's prompt


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
