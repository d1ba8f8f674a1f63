"""How often the tests of single behaviours err, and what they find: `python -m benchmarks.effects [SECTION...]`.

Each simulated study is planned and tested as in a run. `--log FILE` keeps each study's result, so that an interrupted
run goes on where it stopped.
"""

import argparse
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.effect_studies import findings_of, settings
from benchmarks.study_log import logged_results
from benchmarks.uneven_studies import PatientsVaryMore, PeopleDrift, RelatedBehaviours
from convolens.core.evaluation.topics.metrics import wilson
from convolens.core.evaluation.verdict import ALPHA
from convolens.core.execution import InProcess
from convolens.core.inference.effects.findings import Findings
from convolens.core.inference.effects.groups import compare_groups
from convolens.core.simulation.designs import DESIGNS, SCALES, Confound, Scenario
from convolens.core.study.recordings import IDS

CONFOUNDS: tuple[Confound, ...] = ("sex", "duration", "site")
HARD_SCALES = ("15% yes", "count")
PLANTED = "side == 'self' and name == 'behaviour_0'"
RELATED = "side == 'self' and name in ('behaviour_1', 'behaviour_2', 'behaviour_3')"
TYPICAL = Scenario("60 pairs", "rating", effect=0.418, behaviours=60, intervals=10)  # It correlates 0.35.
IN_ONE_MINUTE = [replace(TYPICAL, effect=effect, effect_in=(4,)) for effect in (0.47, 0.75)]  # 0.35 and 0.5.
SECTIONS = {
    "null": [Scenario(design, scale) for design in DESIGNS for scale in SCALES],
    "messy": [Scenario(design, scale, messy=True) for design in DESIGNS for scale in HARD_SCALES],
    "confounds": [Scenario("60 pairs", scale, cause) for cause in CONFOUNDS for scale in ("yes/no", "count")],
    "uneven": [PatientsVaryMore("patients vary more", "yes/no"), PeopleDrift("people drift", "normal")],
    "timing": [
        Scenario(design, scale, effect=1.0, behaviours=3, intervals=10)
        for design in ("60 pairs", "three round robins")
        for scale in ("rating", "yes/no", "three classes")
    ],
    "groups": [
        Scenario("speed-dating events", scale, effect=1.0, behaviours=6, messy=True)
        for scale in ("yes/no", "count", "three classes")
    ],
    "power": [TYPICAL, RelatedBehaviours(**asdict(TYPICAL))],
    "minute": IN_ONE_MINUTE,
    "full": [
        Scenario(design, "rating", effect=effect, behaviours=182, intervals=10)
        for design in ("20 pairs", "60 pairs", "three round robins")
        for effect in (0.418, 0.68)
    ],
}


@dataclass(frozen=True)
class Result:
    """One study. The planted behaviour is the first one, on the side `self`.

    Attributes
    ----------
    false_finding, false_q
        Whether any other behaviour is a finding, or has a q-value of 0.05 or less.
    covered
        The share of the other behaviours' intervals that include no effect.
    stretch
        The first and last interval of any stretch that was named.
    low, high
        Of the planted effect's interval.
    """

    scenario: str
    seed: int
    tested: bool
    false_finding: bool = False
    false_q: bool = False
    covered: float = np.nan
    found: bool = False
    stretch: tuple[int, int] | None = None
    low: float = np.nan
    high: float = np.nan
    detectable: float | None = None
    groups_differ: bool | None = None


def key_of(scenario: Scenario) -> str:
    return json.dumps([type(scenario).__name__, asdict(scenario)])


def analysed(scenario: Scenario, seed: int) -> Result:
    groups = findings_of(scenario.draw(seed))
    if not groups:
        return Result(key_of(scenario), seed, tested=False)
    rows = pd.concat([group.overall for group in groups]).dropna(subset="effect")
    is_planted = rows.eval(PLANTED) & bool(scenario.effect)
    is_related = rows.eval(RELATED) & isinstance(scenario, RelatedBehaviours)
    others = rows[~(is_planted | is_related)]
    no_effect = 1 if SCALES[scenario.scale][0] == "yes_no" else 0
    named = rows[["stretch_first", "stretch_last"]].dropna().astype(int).to_numpy().tolist()
    return Result(
        key_of(scenario),
        seed,
        tested=True,
        false_finding=bool(others["finding"].any()),
        false_q=bool((others["q_value"] <= ALPHA).any()),
        covered=((others["low"] <= no_effect) & (no_effect <= others["high"])).mean(),
        found=bool(rows["finding"][is_planted].any()),
        stretch=named[0] if named else None,
        low=rows["low"][is_planted].mean(),
        high=rows["high"][is_planted].mean(),
        detectable=groups[0].detectable,
        groups_differ=groups_differ(groups) if scenario in SECTIONS["groups"] else None,
    )


def groups_differ(groups: list[Findings]) -> bool:
    differences = compare_groups([group.subject for group in groups], settings(), InProcess())
    return bool((differences["p_adjusted"] <= ALPHA).any())


def true_effect(scenario: Scenario, seeds: Iterable[int]) -> float:
    """The correlation or odds ratio of the planted behaviour, as measured, over the rows of all these studies."""
    tables = []
    for study in map(scenario.draw, seeds):
        features = study.features
        if scenario.effect_in:
            features = features[features["interval_index"].isin(scenario.effect_in)]
        tables.append(study.recordings.join(features.groupby(IDS)["behaviour_0"].mean(), on=IDS))
    rows = pd.concat(tables).dropna(subset="result")
    behaviour = rows[["behaviour_0"]] / rows["behaviour_0"].std()
    if SCALES[scenario.scale][0] == "yes_no":
        return np.exp(LogisticRegression(C=np.inf).fit(behaviour, rows["result"]).coef_.item())
    if SCALES[scenario.scale][0] == "classes":
        return behaviour["behaviour_0"].groupby(rows["result"]).transform("mean").std()
    return behaviour["behaviour_0"].corr(rows["result"])


def results_of(scenario: Scenario, seeds: range, jobs: int, log: Path | None) -> pd.DataFrame:
    return logged_results(partial(analysed, scenario), key_of(scenario), seeds, jobs, log).query("tested")


def share(happened: pd.Series) -> str:
    low, high = wilson(int(happened.sum()), len(happened))
    return f"{happened.sum()} of {len(happened)} ({happened.mean():.1%}; {low:.1%} to {high:.1%})"


def summary(scenario: Scenario, results: pd.DataFrame) -> str:
    cells = [
        ", ".join(filter(None, [scenario.design, scenario.confound, scenario.scale])),
        f"false finding {share(results['false_finding'])}",
        f"coverage {results['covered'].mean():.1%}",
    ]
    if scenario in SECTIONS["groups"]:
        return f"{cells[0]} | false difference {share(results['groups_differ'].astype(bool))}"
    if not scenario.effect:
        return " | ".join([*cells, f"any q {results['false_q'].mean():.1%}"])
    truth = true_effect(scenario, results["seed"])
    cells += [
        f"true effect {truth:.3f}",
        f"found {share(results['found'])}",
        f"minute named {share(results['stretch'].notna())}",
        f"median detectable {results['detectable'].median():.2f}",
    ]
    if scenario.effect_in:
        planted = scenario.effect_in[0]
        is_right = results["stretch"].map(lambda named: bool(named) and named[0] <= planted <= named[1])
        return " | ".join([*cells, f"with the planted minute {is_right.sum()}"])
    is_covered = (results["low"] <= truth) & (truth <= results["high"])
    return " | ".join([*cells, f"true effect covered {is_covered.mean():.1%}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--first-seed", type=int, default=70_000)
    parser.add_argument("--studies", type=int, default=300, help="of each scenario")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--log", type=Path)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.studies)
    for section in options.sections or SECTIONS:
        print(section)
        for scenario in SECTIONS[section]:
            print(summary(scenario, results_of(scenario, seeds, options.jobs, options.log)), flush=True)


if __name__ == "__main__":
    main()
