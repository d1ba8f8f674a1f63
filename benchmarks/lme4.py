"""The effects beside R's lme4, and their time by the size of the study: `python -m benchmarks.lme4 [agreement|sizes]`.

`agreement` needs `Rscript` with lme4, and takes in the real round robins if `CONVOLENS_SAMPLES` is set.
"""

import argparse
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import stats

import convolens
from benchmarks.effect_studies import planned, settings
from convolens.core.execution import InProcess
from convolens.core.inference.effects.findings import find
from convolens.core.inference.effects.predictors import other_side_positions
from convolens.core.simulation import designs, layouts
from convolens.core.simulation.designs import Design, Scenario
from convolens.core.study.recordings import IDS

SCRIPT = Path(__file__).with_suffix(".R")
BEHAVIOUR = ["modality", "side", "name"]
SOCIAL_RELATIONS = "(1 | participant) + (1 | partner) + (1 | conversation)"


@dataclass(frozen=True)
class Case:
    """A study's results, its recordings table, and the terms that a user of lme4 would write."""

    title: str
    results: convolens.Results
    seconds: float
    recordings: pd.DataFrame
    outcome: str
    terms: str


def simulated(design: str, terms: str) -> Case:
    study = Scenario(design, "normal", effect=0.5, intervals=10).draw(1)
    started = time.process_time()
    results = convolens.analyse(
        study.recordings, study.features, outcomes=study.outcomes, preset="quick", only="effects", jobs=1
    )
    return Case(f"{design}, simulated", results, time.process_time() - started, study.recordings, "result", terms)


def round_robin(samples: Path, scratch: Path) -> Case:
    folder = scratch / "round-robin"
    shutil.copytree(samples / "round-robin", folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    study = convolens.load_study(folder, preset="quick", jobs=1)
    study.run(only="features")
    started = time.process_time()
    results = study.run(only="effects", outcomes="connection")
    seconds = time.process_time() - started
    recordings = pd.read_csv(folder / "recordings.csv", dtype=dict.fromkeys(IDS, str))
    return Case(
        "round-robin", results, seconds, recordings, "connection", f"order + {SOCIAL_RELATIONS} + (1 | cluster)"
    )


def cases(scratch: Path) -> Iterator[Case]:
    yield simulated("three round robins", SOCIAL_RELATIONS + " + (1 | site)")
    yield simulated("60 pairs", "(1 | conversation)")
    yield simulated("one event", "(1 | participant) + (1 | partner)")
    if samples := os.environ.get("CONVOLENS_SAMPLES"):
        case = round_robin(Path(samples), scratch)
        yield case
        yield replace(case, title="round-robin, with the same model", terms=case.terms + " + (1 | anyone)")


def fitted_by_lme4(case: Case, behaviours: pd.DataFrame, scratch: Path) -> pd.DataFrame:
    """It gets each behaviour's plain mean over the intervals, with no outlier moved."""
    means = case.results.table("features").pivot_table("value", IDS, BEHAVIOUR)[pd.MultiIndex.from_frame(behaviours)]
    means.columns = [f"behaviour_{number}" for number in range(len(behaviours))]
    others = means.iloc[:, other_side_positions(behaviours)]
    means = means.join(others.set_axis(means.columns.str.replace("behaviour", "other"), axis="columns"))
    rows = case.recordings.assign(outcome=case.recordings[case.outcome]).join(means, on=IDS)
    rows["partner"] = rows.groupby("conversation")["participant"].transform(lambda people: people.to_numpy()[::-1])
    rows.dropna(subset="outcome").to_csv(scratch / "rows.csv", index=False)
    subprocess.run(["Rscript", SCRIPT, scratch / "rows.csv", case.terms, scratch / "fits.csv"], check=True)
    return pd.read_csv(scratch / "fits.csv")


def agreement(case: Case, scratch: Path) -> str:
    ours = case.results.table("effects").query("level == 'overall'").reset_index()
    theirs = fitted_by_lme4(case, ours[BEHAVIOUR], scratch)
    distance = (ours["effect"] - theirs["slope"]).abs()
    both = theirs[["slope", "given_other"]]
    outside = (ours["effect"] - ours["effect"].clip(both.min(axis=1), both.max(axis=1))).abs()
    width = (ours["high"] - ours["low"]) / (2 * stats.norm.ppf(0.975) * theirs["standard_error"])
    loop_seconds = theirs["refit_seconds"].sum() * settings().statistics.effect_permutations
    return (
        f"{case.title}, {len(ours)} behaviours. Slopes differ by {distance.median():.3f} (at most "
        f"{distance.max():.3f}), with standard errors of {theirs['standard_error'].median():.3f}. They lie at "
        f"most {outside.max():.3f} outside lme4's slopes with and without the other side. The intervals are "
        f"{width.median():.2f} times as wide as 1.96 of those ({width.min():.2f} to {width.max():.2f}). The run takes "
        f"{case.seconds:.1f} CPU-s, and a loop of refits would take {loop_seconds / case.seconds:,.0f} times as long."
    )


def seconds_at(events: int, scale: str, with_gaps: bool) -> float:
    """For an outcome in both groups, with 364 behaviours in 10 intervals. 25 events are the paper's size."""
    designs.DESIGNS["timed"] = Design(lambda random: layouts.events(events, 5, 0.42, random))
    study = Scenario("timed", scale, effect=0.3, behaviours=182, intervals=10, messy=with_gaps).draw(0)
    plan = planned(study)
    started = time.process_time()
    find(plan, {}, settings(), InProcess())
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=["agreement", "sizes"], default="agreement")
    if parser.parse_args().what == "agreement":
        with TemporaryDirectory() as scratch:
            for case in cases(Path(scratch)):
                print(agreement(case, Path(scratch)), flush=True)
        return
    for scale, with_gaps in (("rating", False), ("yes/no", True)):
        small, large = np.array([seconds_at(events, scale, with_gaps) for events in (25, 250)])
        kind = f"{scale}, with gaps" if with_gaps else scale
        print(
            f"{kind}: {small:.1f} CPU-s at the paper's size, and {large / small:.1f} times that at ten times the size."
        )


if __name__ == "__main__":
    main()
