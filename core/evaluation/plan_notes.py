"""The rows that a model cannot use, and what its reader should know about the rest."""

import numpy as np
import pandas as pd

from convolens.core.errors import InputError, counted, listing
from convolens.core.evaluation.covariates import CovariateColumns
from convolens.core.evaluation.models import ModelData
from convolens.core.evaluation.plan_record import Plan
from convolens.core.features.table import FeatureTable
from convolens.core.study.graph import Fold
from convolens.core.study.hubs import Hubs
from convolens.core.study.outcomes import FEWEST_OF_A_CLASS, Outcome
from convolens.core.study.settings import Settings

FEW_INDEPENDENT_VALUES = 10  # With no more, most studies fail the test even where behaviour decides the outcome.


def usable_rows(
    plan: Plan, outcome: Outcome, group: str, members: pd.DataFrame, covariates: CovariateColumns
) -> pd.DataFrame:
    """Those with the outcome and every covariate."""
    usable = _without(plan, outcome, group, members, ~outcome.observed(members).to_numpy(), "not observed")
    for reason, positions in covariates.unusable(usable.index.to_numpy()).items():
        usable = _without(plan, outcome, group, usable, usable.index.isin(positions), reason)
    return usable


def without_rare_classes(plan: Plan, outcome: Outcome, group: str, rows: pd.DataFrame) -> pd.DataFrame:
    """`outcome` is as a model of these rows sees it."""
    reason = f"in a class with fewer than {FEWEST_OF_A_CLASS}"
    return _without(plan, outcome, group, rows, ~outcome.observed(rows).to_numpy(), reason)


def _without(
    plan: Plan, outcome: Outcome, group: str, rows: pd.DataFrame, unfit: np.ndarray, reason: str
) -> pd.DataFrame:
    if unfit.any():
        plan.note(outcome, group, f"{reason[0].upper()}{reason[1:]}, and left out: {outcome.counted(unfit.sum())}.")
        plan.leave_out(rows[unfit], outcome, reason)
    return rows[~unfit]


def complete_cases(
    plan: Plan, outcome: Outcome, group: str, rows: pd.DataFrame, feature_set: str, table: FeatureTable
) -> pd.DataFrame:
    gaps = np.isnan(table.values[rows.index])
    incomplete = gaps.any(axis=1)
    if incomplete.any():
        worst = table.columns["name"].iloc[gaps.sum(axis=0).argmax()]
        plan.note(
            outcome,
            group,
            f"Left out of the '{feature_set}' set for a missing feature, most often '{worst}': "
            f"{outcome.counted(int(incomplete.sum()))} of {len(rows)}.",
        )
        plan.leave_out(rows[incomplete], outcome, f"a feature of the '{feature_set}' set is missing")
    return rows[~incomplete]


def too_many_covariates(data: ModelData) -> str | None:
    """If there are, a phrase that says so and that begins with "covariates"."""
    columns = data.covariates.values.shape[1]
    if columns <= len(data.labels) / 2:
        return None
    return (
        f"covariates take {columns} columns, which is too many for {data.outcome.counted(len(data.labels))}. "
        "Name fewer, or ones with fewer categories."
    )


def why_not_testable(group: str, data: ModelData) -> str | None:
    """Why these rows, though they are enough in number, allow no model."""
    if excess := too_many_covariates(data):
        return f"Not modelled: the {excess}"
    tested = sum(len(fold.test) for fold in data.folds)
    if tested >= len(data.labels) / 4 and len(data.folds) >= 2:
        return None
    cause = f"nearly every conversation shares someone with every other, '{data.graph.best_connected()}' most of all"
    if not data.as_published:
        return f"Not modelled: nothing is left to train on once people are held out, since {cause}."
    if (data.graph.cluster >= 0).all() and len(np.unique(data.graph.cluster)) == 1:
        cause = "all of its conversations are in one cluster"
    raise InputError(
        f"Group '{group}' has nothing left to train on once a person is held out as in the paper: {cause}. "
        "Use the preset 'standard' or 'quick', which have splits for a single event and for one interviewer."
    )


def note_design(plan: Plan, group: str, data: ModelData, hubs: Hubs, settings: Settings) -> None:
    """How the model is split, and what else could be the reason for its result."""
    notes = hub_notes(hubs)
    if data.outcome.level == "person" and not data.by_participant:
        notes.append(
            "Most people met each other, so blocks of people and partners are held out, not one person at a time."
        )
    if settings.decisions.hold_out == "participant" and not data.as_published:
        notes.append(
            "hold_out = 'participant' is not applied, since a model would recognise partners. Remove that setting."
        )
    for note in notes + doubt_notes(data):
        plan.note(data.outcome, group, note)


def hub_notes(hubs: Hubs) -> list[str]:
    """Who and what is not held out."""
    notes = []
    if hubs.people:
        notes.append(
            f"In most conversations, and so never held out: {listing(hubs.people)}. The result may not hold with "
            "someone else in their place."
        )
    if hubs.clusters:
        notes.append(
            f"Most conversations are in the cluster {listing(hubs.clusters)}, so it is not held out as a whole."
        )
    return notes


def doubt_notes(data: ModelData) -> list[str]:
    """Why the test may say little, and what else could be the reason for its result."""
    notes = []
    if data.dependence.n_blocks <= FEW_INDEPENDENT_VALUES < len(data.labels):
        notes.append(
            f"The outcome is alike within each of {data.dependence.n_blocks} clusters, pairs or people, so it has only "
            "that many independent values. Even a strong effect is unlikely to pass the test."
        )
    if data.covariates.decide_outcome:
        notes.append(
            f"The covariates ({listing(data.covariates.names)}) all but decide this outcome, so this study cannot show "
            "what behaviour adds to them."
        )
    if data.confounds:
        notes.append(
            f"Possible confound, which predicts this outcome and is not allowed for: {listing(data.confounds, 10)}. "
            "Name it under 'covariates', unless it is a result of the conversation."
        )
    return notes


def note_oddities(plan: Plan, group: str, used: pd.DataFrame, data: ModelData) -> None:
    """Folds and rows that are handled in a way of their own."""
    outcome = data.outcome

    def note_people(message: str, folds: list[Fold]) -> None:
        people = list(dict.fromkeys(used["participant"].iloc[[fold.test[0] for fold in folds]]))
        if people and data.by_participant:
            plan.note(outcome, group, f"{message}: {counted(len(people), 'person', 'people')} ({listing(people)}).")

    untested = np.setdiff1d(np.arange(len(used)), np.concatenate([fold.test for fold in data.folds]))
    reason = "because holding them out leaves nothing to train on"
    if data.by_participant:
        note_people(f"Not tested, {reason}", [fold for fold in data.graph.folds if not len(fold.train)])
    elif len(untested):
        plan.note(outcome, group, f"Not tested, {reason}: {outcome.counted(len(untested))}.")
    plan.leave_out(used.iloc[untested], outcome, "not tested, since holding it out leaves nothing to train on")

    constant_training = [fold for fold in data.folds if np.ptp(data.labels[fold.train]) == 0]
    note_people("Trained on one answer only, so that answer is predicted and not explained", constant_training)

    constant_test = [fold for fold in data.folds if len(fold.test) > 1 and np.ptp(data.labels[fold.test]) == 0]
    alike = "decided alike" if outcome.name == "decision" else "had the same outcome"
    note_people(f"Always {alike}, and kept, since metrics pool all folds", constant_test)

    if empty := int(np.isnan(data.features.values).all(axis=1).sum()):
        rows = outcome.counted(empty)
        plan.note(outcome, group, f"Without any feature, and predicted from the training medians: {rows}.")
