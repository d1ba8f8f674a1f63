"""Which of a study's models can be tested on another study, on which of its rows, and with which features."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.errors import InputError, counted, listing
from convolens.core.evaluation import plan_notes
from convolens.core.evaluation.models import ModelData, PlannedModel
from convolens.core.evaluation.outcome_tables import OutcomeTables, at_level
from convolens.core.evaluation.plan import EVERY_GROUP
from convolens.core.evaluation.plan_record import Plan
from convolens.core.evaluation.spec import ALL_FEATURES
from convolens.core.evaluation.transfer import Transfer
from convolens.core.features.dataset import FeatureDataset
from convolens.core.features.table import COLUMNS, FeatureTable
from convolens.core.readers.text import column_key, normalize_text
from convolens.core.study.graph import Fold
from convolens.core.study.hubs import Hubs
from convolens.core.study.outcomes import FEWEST_OF_A_CLASS, ClassesOutcome, Outcome
from convolens.core.study.settings import Settings
from convolens.core.study.understanding_text import OUTCOME_KINDS

SMALLEST_OVERLAP = 0.25  # Of the features that the main model has.
FEWEST_TELLING_VALUES = 10  # Two rows that agree in every feature, with so many distinct values, are one recording.


@dataclass(frozen=True)
class OtherStudy:
    """The study that models are tested on. Its tables are as those of a `Study`, and have the same rows."""

    name: str
    rows: pd.DataFrame
    outcomes: Sequence[Outcome]
    dataset: FeatureDataset
    covariates: pd.DataFrame
    unused: pd.DataFrame


@dataclass(frozen=True)
class TransferPlan:
    """`record` has what was noticed and left out in the test study, and `refusals` why models are not tested."""

    transfers: list[Transfer] = field(default_factory=list)
    record: Plan = field(default_factory=Plan)
    refusals: list[str] = field(default_factory=list)


class _NotTestable(Exception):
    """Says why one outcome and group cannot be tested on the other study."""


def plan_transfers(models: Sequence[PlannedModel], other: OtherStudy, settings: Settings) -> TransferPlan:
    """A transfer for each of the `models` that gets a verdict, wherever the other study allows one.

    Raises
    ------
    InputError
        If the two studies have a recording in common.
    """
    plan = TransferPlan()
    judged = [model for model in models if model.in_family]
    for outcome, group in dict.fromkeys(model.spec.subject for model in judged):
        on_same_data = [model for model in judged if model.spec.subject == (outcome, group)]
        planner = _Planner(plan.record, on_same_data[0].data, str(group), other, settings)
        try:
            training, test = planner.training_and_test()
        except _NotTestable as cause:
            planner.note(f"Not tested: {cause}")
            plan.refusals.append(f"The outcome '{outcome}' cannot be tested: {cause}")
        else:
            plan.transfers.extend(Transfer(model.with_data(training), test, other.name) for model in on_same_data)
    return plan


@dataclass(frozen=True)
class _Planner:
    """Finds the test rows for the models of one outcome and group, which were planned on `training`."""

    record: Plan
    training: ModelData
    group: str
    other: OtherStudy
    settings: Settings

    @property
    def outcome(self) -> Outcome:
        return self.training.outcome

    def note(self, message: str) -> None:
        self.record.note(self.outcome, self.group, message)

    def training_and_test(self) -> tuple[ModelData, ModelData]:
        """The training and the test data, with the same features."""
        outcome = self.outcome
        rows = self._rows_with_outcome()
        other = self.other
        tables = OutcomeTables.for_outcome(
            outcome, rows, other.dataset.control(), other.covariates, other.unused, self.settings
        )
        used = plan_notes.usable_rows(self.record, outcome, self.group, self._group_rows(rows), tables.covariates)
        self._require_enough(used)
        training, features = self._shared_features(used.index.to_numpy())
        if self.settings.decisions.missing == "complete_cases":
            used = plan_notes.complete_cases(self.record, outcome, self.group, used, ALL_FEATURES, features)
            self._require_enough(used)
        test = _test_data(tables, used, features)
        _require_other_recordings(training, test, used)
        self._note_doubts(training, test)
        return training, test

    def _rows_with_outcome(self) -> pd.DataFrame:
        """The other study's rows, with its outcome in the column and the spelling of the training study."""
        ours = self.outcome
        theirs = next((each for each in self.other.outcomes if column_key(each.name) == column_key(ours.name)), None)
        if theirs is None:
            known = listing(each.name for each in self.other.outcomes)
            raise _NotTestable(
                f"it has no such outcome or column; its outcomes are {known}. If a column has another title, declare "
                "it under this outcome's name in its study.toml."
            )
        if (theirs.kind, theirs.level) != (ours.kind, ours.level):
            raise _NotTestable(
                f"it is {OUTCOME_KINDS[theirs.kind]} for each {theirs.level} there, but was learnt as "
                f"{OUTCOME_KINDS[ours.kind]} for each {ours.level}. Give it the same 'kind' and 'level' in both."
            )
        values = self.other.rows[theirs.column]
        if isinstance(ours, ClassesOutcome):
            spelling = {normalize_text(name): name for name in ours.class_names}
            values = values.map(lambda name: spelling.get(normalize_text(name), name), na_action="ignore")
        return self.other.rows.assign(**{ours.column: values})

    def _group_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows of the group, without those in a class that was not learnt."""
        outcome = self.outcome
        if outcome.level == "conversation":
            rows = rows.drop_duplicates("conversation").assign(group=EVERY_GROUP)
        members = rows[rows["group"].map(normalize_text, na_action="ignore") == normalize_text(self.group)]
        if members.empty:
            raise _NotTestable(
                f"it has no group '{self.group}', only {listing(sorted(rows['group'].dropna().unique()))}. Give both "
                "recordings tables the same groups."
            )
        return self._in_learnt_classes(members, outcome) if isinstance(outcome, ClassesOutcome) else members

    def _in_learnt_classes(self, members: pd.DataFrame, outcome: ClassesOutcome) -> pd.DataFrame:
        classes = members[outcome.column]
        if scarce := [name for name in outcome.class_names if (classes == name).sum() < FEWEST_OF_A_CLASS]:
            raise _NotTestable(
                f"it needs {FEWEST_OF_A_CLASS} of each class that was learnt, and has fewer of {listing(scarce)}. Its "
                f"classes are {listing(sorted(classes.dropna().unique()))}. Use the same names in both."
            )
        is_new = classes.notna() & ~outcome.observed(members)
        if is_new.any():
            names = listing(sorted(classes[is_new].unique()))
            self.note(f"In a class that was not learnt ({names}), and left out: {outcome.counted(is_new.sum())}.")
            self.record.leave_out(members[is_new], outcome, "in a class that was not learnt")
        return members[~is_new]

    def _require_enough(self, used: pd.DataFrame) -> None:
        rows = self.other.rows
        people = rows["participant"][rows["conversation"].isin(used["conversation"])].nunique()
        if problem := self.outcome.too_small(self.outcome.labels(used), people):
            raise _NotTestable(problem[0].lower() + problem[1:])

    def _shared_features(self, positions: Array) -> tuple[ModelData, FeatureTable]:
        """The training data with only the features that these test rows have, and the same ones of the other study."""
        theirs = at_level(self.other.dataset.features, self.other.rows, self.outcome)
        theirs = theirs.select(~np.isnan(theirs.values[positions]).all(axis=0))
        ours = self.training.features.table
        their_position = _feature_keys(theirs).get_indexer(_feature_keys(ours))
        is_shared = their_position >= 0
        if not is_shared.all():
            lacking = (
                f"it lacks {(~is_shared).sum():,} of the {counted(len(is_shared), 'feature')}: "
                f"{_what_is_lacking(ours.columns, is_shared)}."
            )
            if is_shared.mean() < SMALLEST_OVERLAP:
                raise _NotTestable(
                    f"{lacking} At least {SMALLEST_OVERLAP:.0%} must be in both. Give both studies the same kinds of "
                    "file and the same titles of features, or analyse only the intervals that both reach."
                )
            self.note(f"The model was trained anew on the features in both, since {lacking}")
        shared = ours.select(is_shared)
        in_our_order = FeatureTable(shared.columns, theirs.values[:, their_position[is_shared]])
        return self.training.with_table(shared), in_our_order

    def _note_doubts(self, training: ModelData, test: ModelData) -> None:
        for note in plan_notes.doubt_notes(test):
            self.note(note)
        is_apart = _mostly_outside(test.features.values, training.features.values)
        if is_apart.any():
            self.note(
                f"For {counted(is_apart.sum(), 'feature')} ({listing(test.columns['name'][is_apart].unique(), 4)}), "
                "most values lie outside the range that was trained on. Check that units and equipment are the same."
            )
        if self.outcome.is_number and _mostly_outside(test.labels[:, None], training.labels[:, None]).any():
            self.note(
                "Most values of the outcome lie outside the range that was trained on. Spearman's r does not depend "
                "on the scale, but R² and the errors do."
            )


def _test_data(tables: OutcomeTables, used: pd.DataFrame, table: FeatureTable) -> ModelData:
    """One fold that tests every row, with the dependence and covariates that the study's own models would have."""
    features = tables.model_features(table, used, Hubs.among(tables.rows, used["conversation"]))
    only_tests = Fold(np.empty(0, int), np.arange(len(used)))
    data = ModelData(tables.outcome, features, tables.outcome.labels(used), [only_tests], by_participant=False)
    if excess := plan_notes.too_many_covariates(data):
        raise _NotTestable(f"its {excess}")
    return tables.checked(data)


def _feature_keys(table: FeatureTable) -> pd.MultiIndex:
    """Titles in two features tables can differ in letter case and spaces."""
    columns = table.columns[COLUMNS]
    keys = pd.MultiIndex.from_frame(columns.assign(name=columns["name"].map(normalize_text)))
    return keys if keys.is_unique else pd.MultiIndex.from_frame(columns)


def _what_is_lacking(columns: pd.DataFrame, is_shared: Array) -> str:
    """The features that are not shared, in the broadest terms: `the modality 'audio'; the behaviour 'AU07'`."""
    aspects = {
        "the modality": columns["modality"],
        "the interval": columns["interval_index"].map(lambda index: "whole" if index < 0 else str(index)),
        "the side": columns["side"],
        "the behaviour": columns["name"],
    }
    if not is_shared.any():  # Then every interval and side is lacking too, but only the titles are worth naming.
        return f"the behaviour {listing(columns['name'].unique(), 5)}"
    unexplained = ~is_shared
    parts = []
    for title, values in aspects.items():
        is_wholly_lacking = ~values.isin(values[is_shared]).to_numpy() & unexplained
        if is_wholly_lacking.any():
            parts.append(f"{title} {listing(values[is_wholly_lacking].unique(), 5)}")
            unexplained &= ~is_wholly_lacking
    if unexplained.any():
        parts.append(f"some intervals or sides of {listing(columns['name'][unexplained].unique(), 5)}")
    return "; ".join(parts)


def _mostly_outside(test: Array, training: Array) -> Array:
    """For each column, whether over half of the test values lie outside the range of the training values."""
    is_outside = (test < np.fmin.reduce(training)) | (test > np.fmax.reduce(training))
    return is_outside.sum(axis=0) > (~np.isnan(test)).sum(axis=0) / 2


def _require_other_recordings(training: ModelData, test: ModelData, used: pd.DataFrame) -> None:
    """New ids do not make new people."""

    def contents(data: ModelData) -> Array:
        """Gaps become one number, so that equal rows have equal bytes."""
        return np.nan_to_num(data.features.values.astype(np.float32), nan=np.inf)

    trained_on = {row.tobytes() for row in contents(training)}
    repeats = [row.tobytes() in trained_on and len(np.unique(row)) >= FEWEST_TELLING_VALUES for row in contents(test)]
    if any(repeats):
        raise InputError(
            f"The conversations {listing(used['conversation'][repeats].unique())} have the very same features as "
            "conversations that are trained on, so they are the same recordings. Take them out of one study."
        )
