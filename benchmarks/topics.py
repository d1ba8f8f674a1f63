"""The topic image network on 28 simulated triads of 15 minutes: `python -m benchmarks.topics`.

The scenarios and `speed` go through the command line. `null` repeats the main model's test on studies with no effect.
"""

import argparse
import subprocess
import sys
import time
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import numpy as np
import pandas as pd

from convolens.core import ROOT
from convolens.core.arrays import Array
from convolens.core.evaluation.headline import Headline
from convolens.core.evaluation.surrogates import dependence_of
from convolens.core.evaluation.topics import head
from convolens.core.evaluation.topics.design import TopicDesign
from convolens.core.evaluation.topics.metrics import wilson
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.evaluation.verdict import ALPHA, FEWEST_FOR_HEADLINE, run_test
from convolens.core.execution import InProcess
from convolens.core.features.gadf import network
from convolens.core.features.gadf.field import field, field_vectors
from convolens.core.features.gadf.traces import Trace
from convolens.core.features.gadf.views import View
from convolens.core.pretrained import Pretrained
from convolens.core.results.file import reading
from convolens.core.simulation import layouts
from convolens.core.simulation.topics import UNITS, TopicCorpus
from convolens.core.study.graph import ConversationGraph
from convolens.core.study.settings import Topics

MAIN_ONLY = ["--set=topics.controls=[]", "--set=topics.segment_minutes=[]"]
POOL = 150  # Triads, from which each null study draws its own, so that the network sees each only once.
# The scenarios get the shortest permutation test.
BRIEF = ["--set=topics.segment_minutes=[]", "--set=statistics.permutations=19"]
CONTROLS = [*BRIEF, "--set=topics.controls=['static']"]
SCENARIOS: dict[str, tuple[dict[str, Any], list[str]]] = {
    "placement": ({}, CONTROLS),
    "speech timing": ({"planted": "speech_timing"}, [*BRIEF, *MAIN_ONLY]),
    "level": ({"planted": "level"}, [*BRIEF, *MAIN_ONLY]),
    "nothing": ({"planted": "nothing"}, [*BRIEF, *MAIN_ONLY]),
    "duration": ({"planted": "nothing", "minutes": (10, 15)}, [*BRIEF, *MAIN_ONLY]),
    "stretch": ({"planted": "stretch"}, [*BRIEF, *MAIN_ONLY]),
}
FIGURES = """SELECT 'ROC-AUC of ' || variant || ' (' || learner || ')' AS figure, value
             FROM models JOIN metrics USING (model_id) WHERE analysis = 'topics' AND metrics.metric = 'roc_auc'
             UNION ALL SELECT 'called facial dynamics', (verdict = 'above_chance' AND controls_not_beaten = [])::INTEGER
             FROM models WHERE analysis = 'topics' AND role = 'main'"""
IN_STRETCH = """SELECT 'share of saliency in the planted fifth' AS figure,
                       sum(share * greatest(0, least(end_seconds, 720) - greatest(start_seconds, 540))
                           / (end_seconds - start_seconds)) / sum(share) AS value FROM saliency
                UNION ALL SELECT 'share on AU12', sum(share) FILTER (action_unit = 'AU12') / sum(share) FROM saliency"""


def run(folder: Path, flags: list[str]) -> float:
    began = time.monotonic()
    subprocess.run([sys.executable, ROOT / "launch.py", "run", folder, *flags], check=True, stdout=sys.stderr)
    return time.monotonic() - began


def run_scenarios(scenarios: list[str], seeds: range) -> None:
    found = []
    for scenario in scenarios:
        changes, flags = SCENARIOS[scenario]
        for seed in seeds:
            with TemporaryDirectory() as name:
                list(TopicCorpus(seed=seed, **changes).write(Path(name)))
                run(Path(name), flags)
                with reading(Path(name) / "results.duckdb") as results:
                    sql = f"{FIGURES} UNION ALL {IN_STRETCH}" if scenario == "stretch" else FIGURES
                    found.append(results.execute(sql).df().assign(scenario=scenario))
    print(pd.concat(found).groupby(["scenario", "figure"], sort=False)["value"].agg(["mean", "min", "max"]).round(2))


def described_triad(seed: int) -> Array:
    random = np.random.default_rng([3, seed])
    corpus = TopicCorpus(planted="nothing", frame_rate=5)
    people = [np.array([corpus.unit(unit, 0, 900, random) for unit in UNITS]) for _ in range(3)]
    traces = [Trace(0.2, values, np.zeros(values.shape[1], bool), None) for values in people]
    vectors = np.array([View().vectors(trace, random) for trace in traces])
    return network.describe(Pretrained.from_hub(Topics().model, "topics.model"), vectors)


def null_triads(pool: Array, seed: int) -> tuple[bool, Headline]:
    """Whether 28 triads with topics assigned at random are called above chance, and their headline."""
    random = np.random.default_rng([4, seed])
    grams = head.gram_matrices(pool[random.choice(len(pool), 28, replace=False)])
    labels = random.permutation(28) % 2
    rows = layouts.circles(28, 3)
    graph = ConversationGraph(rows, np.arange(0, 84, 3))
    splitter = TopicSplitter.from_graph(rows, graph, 0)
    design = TopicDesign(labels, splitter, dependence_of(graph, by_person=False), np.empty((28, 0)), 0)
    test = run_test("topics", head.permuted_head_aucs, (grams, design), 199, InProcess(), fewest=FEWEST_FOR_HEADLINE)
    return test.p_value <= ALPHA, Headline.from_test("roc_auc", test)


def null_studies(seeds: range) -> None:
    parallel = joblib.Parallel(-1)
    pool = np.array(parallel(joblib.delayed(described_triad)(seeds[0] + number) for number in range(POOL)))
    studies = parallel(joblib.delayed(null_triads)(pool, seed) for seed in seeds)
    counts = {
        "above chance": sum(above_chance for above_chance, _ in studies),
        "interval covers chance": sum(headline.low <= headline.chance <= headline.high for _, headline in studies),
    }
    for name, count in counts.items():
        low, high = wilson(int(count), len(seeds))
        print(f"no effect, {name}: {count} of {len(seeds)} ({count / len(seeds):.1%}; {low:.1%} to {high:.1%})")
    aucs = pd.Series([headline.value for _, headline in studies])
    print(f"no effect, mean ROC-AUC: {aucs.mean():.3f} ± {aucs.sem():.3f}")


def speed() -> None:
    from pyts.image import GramianAngularField

    series = np.random.default_rng(0).random(15 * 60 * 25)
    makers = {
        "averaged first": lambda: field(field_vectors(series)),
        "resized": lambda: field(field_vectors(series, average_first=False)),
        "pyts": lambda: GramianAngularField(224, method="difference").transform(series[None]),
    }
    for name, make in makers.items():
        print(f"GADF of a 15-minute channel, {name}: {min(timeit.repeat(make, number=1, repeat=20)) * 1000:.2f} ms")
    with TemporaryDirectory() as name:
        list(TopicCorpus(seed=999).write(Path(name)))
        print(f"main model, verdict and saliency: {run(Path(name), MAIN_ONLY):.0f} s")
        print(f"controls and segments: {run(Path(name), []):.0f} s more")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="*", default=["speed", *SCENARIOS], help=f"speed, null, {', '.join(SCENARIOS)}")
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 103), metavar=("FROM", "BELOW"))
    parser.add_argument("--null-seeds", type=int, nargs=2, default=(20_000, 20_200), metavar=("FROM", "BELOW"))
    options = parser.parse_args()
    if "speed" in options.what:
        speed()
    if "null" in options.what:
        null_studies(range(*options.null_seeds))
    if scenarios := [name for name in options.what if name not in ("speed", "null")]:
        run_scenarios(scenarios, range(*options.seeds))


if __name__ == "__main__":
    main()
