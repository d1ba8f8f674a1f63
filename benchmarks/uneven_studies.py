"""Simulated studies whose variances are unequal, or whose behaviours are related."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.simulation import layouts
from convolens.core.simulation.designs import Scenario, SimulatedStudy
from convolens.core.study.recordings import IDS

PEOPLE = 20
SESSIONS = 12


def _study(rows: pd.DataFrame, outcome: Array, behaviours: Array, kind: str, covariates: list[str]) -> SimulatedStudy:
    features = rows[IDS].assign(interval_index=0).join(pd.DataFrame(behaviours).add_prefix("behaviour_"))
    return SimulatedStudy(
        rows.assign(result=outcome), features, {"result": {"kind": kind, "level": "person"}}, covariates
    )


@dataclass(frozen=True)
class PatientsVaryMore(Scenario):
    """Of 100 people, 20 are patients, whose behaviours have the same mean and twice the standard deviation."""

    def draw(self, seed: int) -> SimulatedStudy:
        is_patient = np.arange(100) < 20
        behaviours = np.random.default_rng([1, seed]).normal(size=(100, self.behaviours)) * (1 + is_patient[:, None])
        return _study(layouts.circles(100, 1), is_patient.astype(int), behaviours, "yes_no", [])


@dataclass(frozen=True)
class PeopleDrift(Scenario):
    """Each of 20 people has 12 sessions, and their own level and trend in the outcome and in every behaviour."""

    def draw(self, seed: int) -> SimulatedStudy:
        random = np.random.default_rng([2, seed])
        rows = layouts.circles(PEOPLE, 1, SESSIONS)
        rows["session"] = rows["conversation"].str.split("-").str[1].astype(int)
        time = ((rows["session"] - rows["session"].mean()) / rows["session"].std()).to_numpy()
        level, trend = random.normal(size=(2, PEOPLE, 1 + self.behaviours)).repeat(SESSIONS, axis=1)
        values = level + 0.5 * trend * time[:, None] + 0.85 * random.normal(size=level.shape)
        return _study(rows, values[:, 0], values[:, 1:], "number", ["session"])


@dataclass(frozen=True)
class RelatedBehaviours(Scenario):
    """The behaviours come in fours, as a signal's statistics do. Three of each correlate 0.8 with its first."""

    def draw(self, seed: int) -> SimulatedStudy:
        study = super().draw(seed)
        related = {
            f"behaviour_{number}": 0.8 * study.features[f"behaviour_{number - number % 4}"]
            + 0.6 * study.features[f"behaviour_{number}"]
            for number in range(self.behaviours)
            if number % 4
        }
        return replace(study, features=study.features.assign(**related))
