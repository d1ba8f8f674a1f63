"""How often a planted effect gets a verdict, by the size of the study: `python -m benchmarks.power`."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial

import joblib
import numpy as np
import pandas as pd

from convolens.core.evaluation.family import against_chance
from convolens.core.evaluation.metrics import roc_auc
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.plan import plan_models
from convolens.core.evaluation.topics.metrics import wilson
from convolens.core.evaluation.verdict import ALPHA
from convolens.core.execution import InProcess
from convolens.core.features.table import FeatureTable
from convolens.core.simulation import behaviour, layouts
from convolens.core.study.settings import Effect
from convolens.core.study.settings_file import load_settings

SIGNALS = [("visual", f"s{number}") for number in range(6)]
INTERVALS = 4
SETTINGS = load_settings(None, ["preset=quick", "decisions.learners=multiscale", "statistics.permutations=99"])
Figures = dict[str, float]


def main_models(rows: pd.DataFrame, table: FeatureTable) -> list[PlannedModel]:
    return [model for model in plan_models(rows, table, table, SETTINGS).models if model.is_main]


def with_effect(events: int, size: float, seed: int) -> Figures:
    """One group's decisions at events of 5 by 5, moved by one sustained behaviour among 12."""
    random = np.random.default_rng([5, events, seed])
    rows = layouts.events(events, 5, 0.1, random)
    levels = behaviour.draw_levels(rows, SIGNALS, INTERVALS, random)
    effect = Effect(signal="s0", side="partner", intervals=list(range(INTERVALS)), size=size)
    truth = behaviour.true_score(levels, [effect])
    decisions = behaviour.draw_decisions(levels, truth, random)
    decides = (rows["group"] == "female").to_numpy()
    rows["decision"] = np.where(decides, decisions, np.nan)
    [model] = main_models(rows, behaviour.measured_features(levels, random))
    # A quarter of 0.05 passes Holm's adjustment over two groups and two learners, whatever the other three do.
    passed = against_chance(model, 159, SETTINGS, InProcess()).p_value <= ALPHA / 4
    return {"passed": passed, "true AUC": roc_auc(decisions[decides], truth[decides])}


def repeated(study: Callable[[int], Figures], seeds: Sequence[int], jobs: int) -> str:
    figures = pd.DataFrame(joblib.Parallel(jobs)(joblib.delayed(study)(seed) for seed in seeds))
    passed = int(figures.pop("passed").sum())
    low, high = wilson(passed, len(seeds))
    means = "".join(f"; {name} {values.mean():.3f}" for name, values in figures.items())
    return f"{passed} of {len(seeds)} ({passed / len(seeds):.1%}; {low:.1%} to {high:.1%}){means}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    for events in (4, 8, 16):
        for size in (0.5, 0.9, 1.4):
            seeds = range(options.first_seed, options.first_seed + 40)
            found = repeated(partial(with_effect, events, size), seeds, options.jobs)
            print(f"{events * 25} conversations, effect {size}: {found}", flush=True)


if __name__ == "__main__":
    main()
