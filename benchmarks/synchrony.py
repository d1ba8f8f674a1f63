"""How often simulated people who ignore each other show synchrony: `python -m benchmarks.synchrony`.

Each study is written as face files and times of speech, and run through the public API. The faces follow a course that
belongs to the site and the role, and the amount of talk depends on both. Only `planted` has any synchrony.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import binomtest

import convolens
from convolens.core.arrays import Array

SECONDS = 60
TIMES = np.arange(5 * SECONDS) / 5
STARTS = np.arange(0, SECONDS, 2)  # When an utterance can begin.
ACTION_UNITS = ["AU06", "AU12"]
SITE_DECLARATIONS = ["as cluster", "as a covariate", "not declared, in the order of the ids"]
PLANTED_SHARE = 0.2  # Of the variance of the faces' own movement.
SETTINGS = f"intervals.seconds = {SECONDS}\nspeech.transcript_times = 'trust'\n"  # They often do talk at once.


@dataclass(frozen=True)
class Manner:
    """What a site or a role does to everybody in it: the face's level over time, and the share of time in talk."""

    course: Array
    talk: float


@dataclass(frozen=True)
class Design:
    """`recordings` has a row per person and conversation, and `manners` the manner of each row."""

    variant: str
    recordings: pd.DataFrame
    manners: list[Manner]
    settings: str = ""
    shared_movement: float = 0.0


def movement(random: np.random.Generator) -> Array:
    """Frame x action unit, with unit variance and a memory of about a second."""
    return lfilter([0.6], [1, -0.8], random.normal(size=(len(TIMES), len(ACTION_UNITS))), axis=0)


def manner(random: np.random.Generator, level: float, talk: float) -> Manner:
    """A level, around which the face takes one slow wave."""
    wave = np.sin(2 * np.pi * (TIMES / SECONDS + random.uniform()))
    return Manner(level + 0.3 * wave[:, None], talk)


def three_sites(seed: int, random: np.random.Generator, shared_movement: float = 0.0) -> Design:
    """Three, four and five separate pairs. Where the sites are declared, the ids do not show them."""
    variant = SITE_DECLARATIONS[seed % 3]
    sites = np.repeat([0, 1, 2], [3, 4, 5])
    if variant.startswith("as"):
        sites = random.permutation(sites)
    recordings = pd.DataFrame({"conversation": [f"c{row // 2}" for row in range(24)], "participant": range(24)})
    recordings["cluster" if variant == "as cluster" else "site"] = [f"site {site}" for site in sites.repeat(2)]
    manners = [manner(random, level, talk) for level, talk in [(1.5, 0.2), (2.25, 0.45), (3.0, 0.7)]]
    settings = "covariates = ['site']" if variant == "as a covariate" else ""
    return Design(variant, recordings, [manners[site] for site in sites.repeat(2)], settings, shared_movement)


def one_interviewer(seed: int, random: np.random.Generator) -> Design:
    """Eight interviews, with no `group` and nothing in the ids that marks the role."""
    variant, interviewer = [("id first", 100), ("id last", 999)][seed % 2]
    rows = [(f"c{number}", person) for number in range(8) for person in (interviewer, 500 + number)]
    recordings = pd.DataFrame(rows, columns=["conversation", "participant"])
    return Design(variant, recordings, [manner(random, 2.0, 0.35), manner(random, 2.5, 0.5)] * 8)


def planted(seed: int, random: np.random.Generator) -> Design:
    return three_sites(seed, random, PLANTED_SHARE)


CELLS: dict[str, Callable[[int, np.random.Generator], Design]] = {
    "sites": three_sites,
    "interviewer": one_interviewer,
    "planted": planted,
}


def write_study(folder: Path, design: Design, random: np.random.Generator) -> None:
    recordings = design.recordings.assign(transcript=design.recordings["conversation"] + ".rttm")
    recordings["face"] = [f"face{row}.csv" for row in recordings.index]
    recordings.to_csv(folder / "recordings.csv", index=False)
    (folder / "study.toml").write_text(SETTINGS + design.settings, "utf-8")
    personal = {person: random.normal(0, [0.2, 0.05]) for person in recordings["participant"].unique()}
    for transcript, people in recordings.groupby("transcript"):
        shared = np.sqrt(design.shared_movement) * movement(random)
        lines = []
        for row, person in people["participant"].items():
            level, talk = personal[person]
            moving = shared + np.sqrt(1 - design.shared_movement) * movement(random)
            face = np.clip(design.manners[row].course + level + 0.4 * moving, 0, 5)
            header = ",".join(["time", *ACTION_UNITS])
            np.savetxt(folder / people["face"][row], np.c_[TIMES, face], "%.3f", ",", header=header, comments="")
            utterances = random.binomial(len(STARTS), np.clip(design.manners[row].talk + talk, 0, 1))
            for start in random.choice(STARTS, max(utterances, 2), replace=False):
                lines.append(f"SPEAKER talk 1 {start} 1.9 <NA> <NA> {person} <NA> <NA>")
        (folder / str(transcript)).write_text("\n".join(lines), "utf-8")


def run_study(cell: str, seed: int) -> dict[str, object]:
    random = np.random.default_rng([seed, list(CELLS).index(cell)])
    design = CELLS[cell](seed, random)
    with TemporaryDirectory() as folder:
        write_study(Path(folder), design, random)
        tests = convolens.load_study(folder, jobs=1).run(only="features").table("synchrony")
    found = tests["p_adjusted"] <= 0.05
    if cell == "planted":
        found &= (tests["modality"] == "visual") & (tests["difference"] > 0)
    return {"variant": design.variant, "found": found.any(), "features": len(tests)}


def summary(studies: pd.DataFrame) -> str:
    found = int(studies["found"].sum())
    low, high = binomtest(found, len(studies)).proportion_ci(method="wilson")
    tested = f"{studies['features'].min()} to {studies['features'].max()} features tested"
    return f"synchrony in {found} of {len(studies)}, {found / len(studies):.1%} ({low:.1%} to {high:.1%}); {tested}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cell", choices=CELLS, action="append")
    parser.add_argument("--studies", type=int, help="by default 200, and 15 with planted synchrony")
    parser.add_argument("--first-seed", type=int, default=20_000)
    arguments = parser.parse_args()
    for cell in arguments.cell or CELLS:
        count = arguments.studies or (15 if cell == "planted" else 200)
        studies = pd.DataFrame([run_study(cell, arguments.first_seed + offset) for offset in range(count)])
        print(f"{cell}: {summary(studies)}", flush=True)
        for variant, part in studies.groupby("variant"):
            print(f"    {variant}: {summary(part)}", flush=True)


if __name__ == "__main__":
    main()
