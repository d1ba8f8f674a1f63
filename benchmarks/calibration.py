"""How often simulated studies with no effect get a verdict, and how often planted effects do.

`python -m benchmarks.calibration [SECTION...]` sends each study through `convolens.analyse` with the `quick` preset.
`standard` has the same verdicts, from up to 199 permutations instead of 159. `--log FILE` keeps each study's result, so
that an interrupted run goes on where it stopped.
"""

import argparse
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd

import convolens
from benchmarks.effects import IN_ONE_MINUTE, TYPICAL
from benchmarks.study_log import logged_results
from convolens.core.evaluation.topics.metrics import wilson
from convolens.core.evaluation.verdict import ALPHA
from convolens.core.simulation.designs import DESIGNS, Confound, Scenario

MAIN_SCALES = ("yes/no", "rating")
OTHER_SCALES = ("15% yes", "normal", "count", "three classes")
CONFOUNDS: tuple[Confound, ...] = ("sex", "duration", "site")
SECTIONS = {
    "designs": [Scenario(design, scale) for design in DESIGNS for scale in MAIN_SCALES],
    "kinds": [Scenario(design, scale) for scale in OTHER_SCALES for design in ("4 therapists", "20 pairs")],
    "confounds": [Scenario("60 pairs", scale, confound) for confound in CONFOUNDS for scale in MAIN_SCALES],
    "wide": [Scenario("20 pairs", behaviours=365, intervals=5)],
    "power": [Scenario("60 pairs", scale, "sex", effect=0.7) for scale in MAIN_SCALES],
    "beside-effects": [TYPICAL, *IN_ONE_MINUTE],
}


@dataclass(frozen=True)
class Result:
    """Whether any model of a study was above chance, and means over its models with a verdict."""

    scenario: str
    seed: int
    above_chance: bool
    covered: float  # The share of the headline intervals that reach their chance level.
    value: float
    chance: float
    control_fired: float


def analysed(scenario: Scenario, seed: int) -> Result:
    study = scenario.draw(seed)
    results = convolens.analyse(
        study.recordings,
        study.features,
        outcomes=study.outcomes,
        covariates=study.covariates,
        preset="quick",
        only="verdicts",
        missing_values=[],
        jobs=1,
    )
    with duckdb.connect(results.path, read_only=True) as connection:
        models = connection.sql("FROM models JOIN metrics USING (model_id) WHERE metric = headline_metric").df()
    judged = models[models["verdict"] != "exploratory"]
    assert len(judged), (scenario, seed)
    return Result(
        scenario=repr(scenario),
        seed=seed,
        above_chance=bool((judged["verdict"] == "above_chance").any()),
        covered=judged["chance"].between(judged["low"], judged["high"]).mean(),
        value=judged["value"].mean(),
        chance=judged["chance"].mean(),
        control_fired=(models.loc[models["variant"] == "duration_missing", "p_value"] <= ALPHA).mean(),
    )


def results_of(scenario: Scenario, seeds: range, jobs: int, log: Path | None) -> pd.DataFrame:
    return logged_results(partial(analysed, scenario), repr(scenario), seeds, jobs, log)


def summary(scenario: Scenario, results: pd.DataFrame) -> str:
    """A row of the manual's table."""
    verdicts = int(results["above_chance"].sum())
    low, high = wilson(verdicts, len(results))
    means = results.mean(numeric_only=True)
    cells = [
        ", ".join(filter(None, [scenario.design, scenario.confound and f"{scenario.confound} confound"])),
        scenario.scale,
        f"{verdicts} of {len(results)} ({low:.1%} to {high:.1%})",
        f"{means['covered']:.1%}",
        f"{means['value']:.3f}",
        f"{means['chance']:.3f}",
        f"{means['control_fired']:.1%}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--first-seed", type=int, default=50_000)
    parser.add_argument("--studies", type=int, default=200, help="of each scenario")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--log", type=Path)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.studies)
    print("| design | outcome | above chance | interval reaches chance | headline | chance | control fires |")
    for section in options.sections or SECTIONS:
        print(section)
        for scenario in SECTIONS[section]:
            print(summary(scenario, results_of(scenario, seeds, options.jobs, options.log)), flush=True)


if __name__ == "__main__":
    main()
