"""What a model allows for: the covariates that the study names, its hubs, and duration and missing data."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from convolens.core.arrays import Array, mean_present
from convolens.core.features.intervals import WHOLE
from convolens.core.features.partners import partner_means
from convolens.core.features.table import FeatureTable
from convolens.core.study.covariate_basis import CovariateBasis, as_numeric, per_conversation
from convolens.core.study.hubs import Hubs
from convolens.core.study.outcomes import Level

NUMBER_OF_PEOPLE = "number of people"
ONE_ROLE_ONLY = 0.9  # If this share of partners lack a covariate, as therapists lack a diagnosis, none is needed.
DURATION_TOLERANCE = 0.01  # Durations that differ by a smaller share count as equal.
FEWEST_MISSING_PATTERNS = 2
ROWS_PER_MISSING_PATTERN = 40
SMALLEST_MISSING_SPREAD = 1e-3


@dataclass(frozen=True)
class Covariates:
    """A model's covariates.

    Attributes
    ----------
    names
        Of those that vary in its rows.
    values
        Row x column, as in a `CovariateBasis`.
    decide_outcome
        Whether they all but fix the outcome, which leaves nothing for behaviour to add.
    """

    names: tuple[str, ...]
    values: Array
    decide_outcome: bool = False

    @classmethod
    def none(cls, n_rows: int) -> "Covariates":
        return cls((), np.empty((n_rows, 0)))


@dataclass(frozen=True)
class CovariateColumns:
    """Each covariate's columns of numbers, under its name and by side, with a row for each of the recordings table."""

    columns: dict[tuple[str, str], pd.DataFrame]
    incomplete: dict[str, Array] = field(default_factory=dict)  # The rows in whose conversation someone lacks it.

    @classmethod
    def at_level(cls, covariates: pd.DataFrame, conversations: pd.Series, level: Level) -> "CovariateColumns":
        """A person's features include their partner's behaviour, so their covariates include the partner's too."""
        columns = {}
        for name in covariates:
            own = as_numeric(covariates[[name]])
            if level == "conversation":
                columns[name, "everyone"] = per_conversation(own, conversations)
            else:
                columns[name, "self"] = own
                partners = partner_means(own.to_numpy(), conversations)
                columns[name, "partner"] = pd.DataFrame(partners, own.index, own.columns)
        lacking = covariates.isna().groupby(conversations).transform("any") if len(covariates.columns) else covariates
        return cls(columns, {str(name): column.to_numpy() for name, column in lacking.items()})

    @classmethod
    def of_design(cls, rows: pd.DataFrame, hubs: Hubs, defaults: Sequence[str], level: Level) -> "CovariateColumns":
        """The hubs, and the number of people, which shows in every mean over them. `rows` is the recordings table."""
        design = hubs.indicators(rows)
        people = rows.groupby("conversation")["participant"].transform("size")
        if "people" in defaults and people.nunique() > 1:
            design[NUMBER_OF_PEOPLE] = people
        return cls.at_level(design, rows["conversation"], level)

    def __or__(self, other: "CovariateColumns") -> "CovariateColumns":
        return CovariateColumns(self.columns | other.columns, self.incomplete | other.incomplete)

    def unusable(self, positions: Array) -> dict[str, Array]:
        """By reason, those of these rows that lack a covariate. One that was guessed would not be allowed for."""
        by_reason = {}
        for (name, side), frame in self.columns.items():
            if side != "partner":
                is_lacking = frame.isna().all(axis=1).to_numpy()[positions]
                by_reason[f"without the covariate '{name}'"] = positions[is_lacking]
                positions = positions[~is_lacking]
        for name, incomplete in self.incomplete.items():
            is_incomplete = incomplete[positions]
            if len(positions) and is_incomplete.mean() < ONE_ROLE_ONLY:
                by_reason[f"with someone who lacks the covariate '{name}'"] = positions[is_incomplete]
                positions = positions[~is_incomplete]
        return by_reason

    def varying(self, positions: Array) -> dict[tuple[str, str], pd.DataFrame]:
        frames = {key: frame.iloc[positions] for key, frame in self.columns.items()}
        return {key: frame for key, frame in frames.items() if (frame.max() > frame.min()).any()}

    def as_table(self) -> FeatureTable:
        """As the features of the baseline that sees nothing else. A number also has its distance from the median."""
        features = {}
        for (_, side), frame in self.columns.items():
            for title, column in frame.items():
                features[side, title] = column
                if column.nunique() > 2:
                    features[side, f"{title}, distance from the median"] = (column - column.median()).abs()
        keys = list(features)
        columns = pd.DataFrame(keys, columns=["side", "name"])
        columns.insert(0, "modality", "covariates")
        columns.insert(0, "interval_index", WHOLE)
        return FeatureTable(columns, np.column_stack(list(features.values())))


def model_covariates(
    columns: CovariateColumns, control: FeatureTable, defaults: Sequence[str], positions: Array
) -> Covariates:
    """The covariates of a model of these rows.

    Parameters
    ----------
    columns
        Those that the study names, and its hubs.
    control
        `FeatureDataset.control`, at the outcome's level.
    defaults
        The setting `default_covariates`.
    """
    varying = columns.varying(positions)
    names = [name for name, _ in varying]
    curved = [frame.to_numpy() for frame in varying.values()]
    is_duration = (control.columns["name"] == "duration").to_numpy()
    durations = control.values[positions][:, is_duration]
    if "duration" in defaults and _durations_differ(durations):
        names.append("duration")
        curved.append(durations)
    is_share = control.columns["name"].str.endswith(("_missing", "_lost")).to_numpy()
    patterns = _missing_patterns(control.values[positions][:, is_share & ("missing" in defaults)])
    if patterns.shape[1]:
        names.append("missing data")
    if not names:
        return Covariates.none(len(positions))
    numbers = np.hstack([np.empty((len(positions), 0)), *curved])
    basis = CovariateBasis.from_frame(pd.DataFrame(numbers), straight=pd.DataFrame(patterns))
    return Covariates(tuple(dict.fromkeys(names)), basis.values)


def _durations_differ(durations: Array) -> bool:
    known = durations[~np.isnan(durations)]
    return bool(len(known) and np.ptp(known) > DURATION_TOLERANCE * np.median(known))


def _missing_patterns(shares: Array) -> Array:
    """The main principal components of the shares that are missing, since those of all modalities are too many."""
    centred = np.nan_to_num(shares - mean_present(shares))
    if not centred.size:
        return centred
    components, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    varies = sizes / np.sqrt(len(shares)) > SMALLEST_MISSING_SPREAD
    return components[:, varies][:, : max(FEWEST_MISSING_PATTERNS, len(shares) // ROWS_PER_MISSING_PATTERN)]
