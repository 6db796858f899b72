"""Print the recipe's scores side by side, from the evaluations in FOLDER/scores.

python examples/training/table.py FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

MODELS = ("base", "tuned", "reinforced")


def workings_eval(*arguments: object) -> dict:
    command = ["workings", "eval", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def with_interval(share: float, interval: list[float], sign: str = "") -> str:
    middle, low, high = (f"{100 * each:{sign}.1f}" for each in (share, *interval))
    return f"{middle} ({low} to {high})"


def main(scores: Path) -> None:
    for dataset in ("test", "mawps"):
        runs = {model: scores / f"{dataset}-{model}" for model in MODELS}
        print(f"\n{dataset:<22}{'Accuracy, %':<26}Execution success, %")
        for model, run in runs.items():
            found = workings_eval("report", run)["strategies"]["pal"]
            # Stricter than eval's "Ran OK": a reply with no program, or no value, counts against.
            ran = (found["right"] + found["failures"].get("wrong", 0)) / found["trials"]
            accuracy = with_interval(found["accuracy"], found["interval"])
            print(f"{model:<22}{accuracy:<26}{100 * ran:.1f}")
        for first, second in (("base", "tuned"), ("tuned", "reinforced"), ("base", "reinforced")):
            (pair,) = workings_eval("compare", runs[first], runs[second])["comparisons"]
            gain = with_interval(pair["difference"], pair["interval"], "+")
            counts = f"{pair['wins']} gained, {pair['losses']} lost, p = {pair['p_value']:.2g}"
            print(f"{f'{first} to {second}':<22}{gain:<26}{counts}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1], "scores"))
