"""A reward model beside the free checks and voting, on recorded programs for held-out questions.

    python benchmarks/reward_model.py RECORDED_FOLDER

It learns from the development half of the questions, on which the free checks were weighed too.
Values and verdicts are those that each source recorded, so no program is run.
"""

import argparse
from pathlib import Path

from check_sets import half_of
from reward import context_of, read_rows

from workings.confidence import features_of
from workings.formats import as_text
from workings.replies import number_or_text
from workings.training.learned import Attempt, fit, report_on

SETS = {
    "GSM8K": ("pot_gsm8k", "codex_gsm8k_pal", "tora_code34b_gsm8k"),
    "SVAMP": ("pot_svamp",),
}


def attempts_in(folder: Path, name: str) -> list[tuple[str, Attempt]]:
    attempts = []
    for row in read_rows(folder, name):
        if row["programs"] and row["recorded_result"] not in (None, ""):
            value = number_or_text(str(row["recorded_result"]))
            question = " ".join(row["question"].split())
            attempt = Attempt(
                problem=question,
                features=features_of(question, row["programs"][-1], value, context_of(row)),
                answer=f"{value:.6g}" if isinstance(value, int | float) else as_text(value),
                is_right=row["recorded_correct"],
            )
            attempts.append((half_of(question), attempt))
    return attempts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="where the recorded replies are")
    folder = parser.parse_args().folder
    found = {name: attempts_in(folder, name) for names in SETS.values() for name in names}
    known = [each for pairs in found.values() for half, each in pairs if half == "development"]
    model = fit(known)
    print(f"Learnt from {len(known):,} programs.")
    for title, names in SETS.items():
        held_out = [each for name in names for half, each in found[name] if half == "held-out"]
        chances = [model.chance_of(each.features.values) for each in held_out]
        print(f"\n{title}: {report_on(held_out, chances).as_text()}")


if __name__ == "__main__":
    main()
