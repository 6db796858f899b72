"""Fit the weights of the free checks on the development half, and write them into the package.

    python benchmarks/fit_checks.py DATA_FOLDER

A logistic regression of "is wrong" on the signs. Each file has an intercept of its own, which is
then thrown away, so that no weight stands for how hard a data set is.
"""

from pathlib import Path

import numpy as np
from check_sets import RECORDED, load
from checks import arguments
from scipy.optimize import minimize
from scipy.special import expit

from workings.checks import weights
from workings.checks.weighing import find_signs, read_case

THRESHOLD = 1.0

# The recorded problems are narrow: nearly all have whole, positive answers, and some faults never
# occur in them. So reason sets each sign's range, and the data place it within that range.
ENOUGH = """
    contradicts_wording.absolute contradicts_wording.amount contradicts_wording.compounded
    contradicts_wording.direction contradicts_wording.ratio contradicts_wording.rest
    contradicts_wording.reversed contradicts_wording.twice contradicts_wording.unmet
    dropped_remainder.noise dropped_remainder.unasked ignored_quantity.cancelled
    ignored_quantity.factor ignored_quantity.odd_one_out ignored_quantity.rate
    ignored_quantity.related implausible_result.above_whole implausible_result.fraction
    implausible_result.inexact implausible_result.negative implausible_result.probability
    implausible_result.type implausible_result.uneven implausible_step.fraction
    implausible_step.negative implausible_step.zero typed_in.amount unexplained_constant.unknown
    unit_clash.money unit_clash.period unit_clash.rate unit_clash.sum unit_clash.unconverted
    unknown_api.missing unused_value.dead wrong_target.no_difference wrong_target.no_division
    wrong_target.no_percent
"""
FAINT = """
    ignored_quantity.aside ignored_quantity.stray ignored_quantity.twin
    implausible_result.not_whole implausible_result.zero implausible_step.uneven
    unexplained_constant.derived wrong_target.no_remainder wrong_target.other_variable
"""
RANGES = dict.fromkeys(ENOUGH.split(), (THRESHOLD, 4.0))  # reported even when alone
RANGES |= dict.fromkeys(FAINT.split(), (0.0, 0.9 * THRESHOLD))  # only together with another
# It comes with the quantity that it leaves out, and the two have one cause: they mustn't add up.
RANGES["unused_value.retold"] = (0.25, 0.3)


def fit(signs: np.ndarray, files: np.ndarray, is_wrong: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights, each drawn towards the middle of its range, and the median intercept."""
    features = np.hstack([signs, files])
    count = len(RANGES)
    middles = np.array([(low + high) / 2 for low, high in RANGES.values()])

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        odds, drift = features @ point, point[:count] - middles
        slope = features.T @ (expit(odds) - is_wrong)
        slope[:count] += drift
        return np.sum(np.logaddexp(0, odds) - is_wrong * odds) + drift @ drift / 2, slope

    start = np.concatenate([middles, np.zeros(files.shape[1])])
    bounds = [*RANGES.values(), *[(None, None)] * files.shape[1]]
    best = minimize(loss, start, jac=True, bounds=bounds).x
    return best[:count], float(np.median(best[count:]))


def main() -> None:
    options = arguments(__doc__).parse_args()
    signs, files, is_wrong = [], [], []
    for file in RECORDED:
        for each in load(file, "development", options.data, options.cache):
            case = read_case(each.question, each.program, each.value, each.context)
            found = {sign.name for sign in find_signs(case)}
            if unlisted := found - RANGES.keys():
                raise SystemExit(f"Add to ENOUGH or FAINT: {', '.join(unlisted)}")
            signs.append([name in found for name in RANGES])
            files.append([name == file for name in RECORDED])
            is_wrong.append(not each.is_right)
    fitted, base = fit(*(np.array(table, dtype=float) for table in (signs, files, is_wrong)))
    lines = [
        '"""What each sign adds to the log-odds of error. Written by benchmarks/fit_checks.py."""',
        "",
        f"# With no sign at all, they are {base:.2f}.",
        f"THRESHOLD = {THRESHOLD}  # signs are reported once they add up to this",
        "WEIGHTS = {",
        *(
            f'    "{name}": {weight:.2f},'
            for name, weight in sorted(zip(RANGES, fitted, strict=True))
        ),
        "}",
    ]
    Path(weights.__file__).write_text("\n".join(lines) + "\n")
    print("\n".join(lines[2:]))


if __name__ == "__main__":
    main()
