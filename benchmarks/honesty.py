"""Whether the estimate, its bound, the auto-labels and the stop tell the truth.

    python benchmarks/honesty.py DATA --results runs

Each file needs `text` and `label` columns. It is run as it is, with an annotator who is wrong 10%
of the time, and with labels named a, b and c. Then it is run with targets on both sides of the
accuracy that 500 labels reach.
"""

import numpy as np
from runs import ROWS, VARIANTS, Runs, arguments, csv_files, print_table

from fewlabel.learning.forecast import forecast
from fewlabel.learning.results import Interval
from fewlabel.settings import Settings

THRESHOLD, FEWEST_AUTO_LABELS = 0.85, 50
EASY = -0.05
# Each target's distance from what 500 labels reach.
TARGETS = (-0.1, -0.075, EASY, -0.03, -0.015, 0, 0.015, 0.03)
FORECASTS_AT = (50, 100, 200, 300)


def share(flags: list[bool]) -> str:
    return f"{np.mean(flags):.1%}" if flags else "none"


def figures(runs: list[list[dict]]) -> list[str]:
    rounds = [each for run in runs for each in run]
    early, late = (
        np.mean([abs(run[at]["estimate"] - run[at]["model_accuracy"]) for run in runs])
        for at in (10, -1)
    )
    bounded = [each for each in rounds if each["lower_bound"] is not None]
    labelled = [each for each in rounds if each["auto_labels"] >= FEWEST_AUTO_LABELS]
    return [
        f"{100 * early:.1f} / {100 * late:.1f}",
        share([each["lower_bound"] <= each["model_accuracy"] for each in bounded]),
        share([each["auto_accuracy"] >= THRESHOLD for each in labelled]),
    ]


def forecast_ratios(target: float, run: list[dict]) -> list[float]:
    """The answers forecast over those still needed, in a run that reached its target."""
    curve, ratios, settings = [], [], Settings(target_accuracy=target)
    for each in run[:-1] if run[-1]["stop_reason"] == "target" else ():
        asked, estimate, lower = each["human_labels"], each["estimate"], each["lower_bound"]
        if asked in FORECASTS_AT and lower < target:
            ahead = forecast(curve, asked, Interval(estimate, lower, 1), settings, ROWS)
            ratios.append((ahead.more_answers or np.inf) / (run[-1]["human_labels"] - asked))
        if estimate is not None:
            curve.append((asked, estimate))
    return ratios


def stops(played: list[tuple[float, float, list[dict]]]) -> list[str]:
    endings = [(gap, target, run[-1]) for gap, target, run in played]
    declared = [(target, last) for _, target, last in endings if last["stop_reason"] == "target"]
    false = sum(last["model_accuracy"] < target for target, last in declared)
    easy = [last["stop_reason"] == "target" for gap, _, last in endings if gap <= EASY]
    return [f"{false} of {len(endings)}", f"{sum(easy)} of {len(easy)}"]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--stop-seeds", type=int, default=3, help="runs for each target")
    options = parser.parse_args()
    by_variant, all_endings, rows = {variant: [] for variant in VARIANTS}, [], []
    for path in csv_files(options.files):
        runs = Runs(path, options.results)
        played = {v: [runs.get(seed, v) for seed in range(options.seeds)] for v in VARIANTS}
        reach = np.mean([run[-1]["model_accuracy"] for run in played["plain"]])
        # Where a target would pass 100%, it goes halfway there instead.
        targets = [(gap, round(min(reach + gap, (1 + reach) / 2), 4)) for gap in TARGETS]
        endings = [
            (gap, target, runs.get(100 + seed * len(targets) + place, target=target))
            for place, (gap, target) in enumerate(targets)
            for seed in range(options.stop_seeds)
        ]
        for variant in VARIANTS:
            by_variant[variant] += played[variant]
        all_endings += endings
        together = [run for variant in VARIANTS for run in played[variant]]
        rows.append([runs.name, *figures(together), *stops(endings)])
    rows += [[f"All, {variant}", *figures(by_variant[variant]), "", ""] for variant in VARIANTS]
    everything = [run for variant in VARIANTS for run in by_variant[variant]]
    header = ["Set", "Estimate's miss at 100 / 500", "Bound holds", "Auto-labels 85% right"]
    print_table(
        [*header, "False stops", "Easy targets declared"],
        [*rows, ["**All**", *figures(everything), *stops(all_endings)]],
    )
    ratios = [ratio for _, target, run in all_endings for ratio in forecast_ratios(target, run)]
    quartiles = np.quantile(ratios, [0.25, 0.5, 0.75], method="nearest").round(2).tolist()
    print(f"Quartiles of {len(ratios)} forecasts over the answers still needed: {quartiles}")


if __name__ == "__main__":
    main()
