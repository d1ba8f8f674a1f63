"""For which outcomes and groups the behaviours are tested, and which of them were named beforehand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.errors import InputError, counted, listing, suggestion
from convolens.core.evaluation.models import ModelData
from convolens.core.evaluation.plan import plan_outcomes
from convolens.core.evaluation.verdict import ALPHA
from convolens.core.features.dataset import FeatureDataset
from convolens.core.inference.effects.constants import POWER, STEP
from convolens.core.inference.effects.power import Precision, detectable_effect, overall_share
from convolens.core.inference.effects.sample import OutcomeSample, behaviour_keys
from convolens.core.readers.text import column_key
from convolens.core.study.notes import Note
from convolens.core.study.outcomes import Outcome
from convolens.core.study.settings import Hypothesis
from convolens.core.study.study import Study


@dataclass(frozen=True)
class Subject:
    """One outcome in one group.

    Attributes
    ----------
    behaviours
        A row of modality, side and name for each.
    is_named
        Whether each of them is a hypothesis.
    groups
        In how many groups this outcome is tested.
    """

    group: str
    data: ModelData
    sample: OutcomeSample
    behaviours: pd.DataFrame
    is_named: Array
    groups: int

    @property
    def outcome(self) -> Outcome:
        return self.data.outcome

    def outlook(self, hypotheses: int) -> str:
        """What can be found, judged before any behaviour is measured. The study has so many `hypotheses` in all."""
        precision = Precision.before_measuring(self.sample)
        scale = self.sample.scale

        def smallest(alpha: float) -> str:
            effect = detectable_effect(precision, scale, alpha)
            return "none" if effect is None else f"about {scale.in_words(effect)}"

        share = overall_share(self.data.columns["interval_index"].max() > 0, self.sample.recurring is not None)
        among_all = smallest(ALPHA * share / (self.groups * len(self.behaviours)))  # As if they were unrelated.
        named = "for a hypothesis" if self.is_named.any() else "if you name it as a hypothesis"
        as_hypothesis = smallest(ALPHA / (hypotheses if self.is_named.any() else hypotheses + self.groups))
        group = f", group {self.group}" if self.groups > 1 else ""
        return (
            f"Outcome '{self.outcome.name}'{group}: the smallest effect with {POWER:.0%} power is {among_all} among "
            f"{counted(len(self.behaviours), 'behaviour')}, and {as_hypothesis} {named}."
        )


@dataclass(frozen=True)
class EffectsPlan:
    subjects: list[Subject]
    notes: list[Note]

    def outlooks(self) -> list[str]:
        """A line for each subject, on the smallest effect that it could find."""
        hypotheses = sum(int(subject.is_named.sum()) for subject in self.subjects)
        return [subject.outlook(hypotheses) for subject in self.subjects]


def plan_effects(study: Study, dataset: FeatureDataset, outcomes: Sequence[Outcome]) -> EffectsPlan:
    """On the rows of the prediction models, with their covariates.

    A behaviour's own gaps are left out of its test, so only whole missing intervals count as the covariate.
    """
    return plan_subjects(plan_outcomes(study, dataset, outcomes, "empty intervals").data, study.settings.hypotheses)


def plan_subjects(data: Mapping[tuple[str, str], ModelData], hypotheses: Sequence[Hypothesis]) -> EffectsPlan:
    """`data` is by outcome and group, with all the features."""
    samples = {}
    notes = []
    for (outcome, group), rows in data.items():
        sample = OutcomeSample.from_model_data(rows)
        if problem := _why_not_testable(rows, sample):
            notes.append(Note(STEP, f"Single behaviours are not tested, since {problem}.", outcome, group))
        else:
            samples[outcome, group] = sample

    subjects = []
    for (outcome, group), sample in samples.items():
        behaviours = behaviour_keys(data[outcome, group].columns)
        is_named = np.zeros(len(behaviours), bool)
        for hypothesis in hypotheses:
            if _same(hypothesis.outcome, outcome) and _same(hypothesis.group or group, group):
                is_named[_position(hypothesis, behaviours)] = True
        groups = sum(name == outcome for name, _ in samples)
        subjects.append(Subject(group, data[outcome, group], sample, behaviours, is_named, groups))
    return EffectsPlan(subjects, notes)


def _why_not_testable(data: ModelData, sample: OutcomeSample) -> str | None:
    return "the covariates all but decide the outcome" if data.covariates.decide_outcome else sample.why_not_testable()


def require_known_subjects(
    hypotheses: Sequence[Hypothesis], outcomes: Sequence[Outcome], groups: Sequence[str]
) -> None:
    """Refuse a hypothesis about an outcome or a group that the study does not have."""
    for hypothesis in hypotheses:
        _require_among(hypothesis, "outcome", [outcome.name for outcome in outcomes])
        [outcome, *_] = (outcome for outcome in outcomes if _same(outcome.name, hypothesis.outcome))
        if hypothesis.group and outcome.level == "conversation":
            raise InputError(f"{hypothesis.title}: this outcome belongs to the whole conversation. Take out 'group'.")
        if hypothesis.group:
            _require_among(hypothesis, "group", groups)


def _position(hypothesis: Hypothesis, behaviours: pd.DataFrame) -> int:
    """Of the one behaviour that it names, also as `modality.name`."""
    is_meant = (behaviours["modality"] + "." + behaviours["name"]).str.lower() == hypothesis.name.lower()
    if is_meant.any():
        behaviours = behaviours[is_meant]
        hypothesis = hypothesis.model_copy(update={"name": behaviours["name"].iloc[0]})
    for field in ("modality", "name", "side"):
        if wanted := getattr(hypothesis, field):
            _require_among(hypothesis, field, behaviours[field].unique().tolist())
            behaviours = behaviours[behaviours[field].map(column_key) == column_key(wanted)]
    for field in ("modality", "side"):
        if behaviours[field].nunique() > 1:
            options = listing(behaviours[field].unique())
            raise InputError(f"{hypothesis.title} could mean several behaviours. Add its '{field}': one of {options}.")
    return int(behaviours.index[0])


def _require_among(hypothesis: Hypothesis, field: str, known: Sequence[str]) -> None:
    wanted = getattr(hypothesis, field)
    if not any(_same(wanted, name) for name in known):
        hint = suggestion(wanted, known) or f" Choose from {listing(known, 30) or 'none'}."
        raise InputError(f"{hypothesis.title}: there is no {field} '{wanted}' for it.{hint}")


def _same(one: str, other: str) -> bool:
    return column_key(one) == column_key(other)
