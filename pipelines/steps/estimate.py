"""What a run will do, and roughly how long it will take."""

import math

from convolens.core.errors import counted, listing
from convolens.core.evaluation.cost import analysis_seconds, model_seconds, verdict_seconds
from convolens.core.evaluation.family import most_permutations
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.topics.plan import TopicPlan
from convolens.core.inference.effects.plan import EffectsPlan
from convolens.core.study.settings import Settings
from convolens.pipelines.steps.read import StudyData

# Rough speeds on one core.
VOICED_SECONDS_A_SECOND = 70
TEXTS_A_SECOND = 90
VALUES_A_SECOND = 1_200_000  # Of features, in the tests of single behaviours.
SECONDS_AN_IMAGE = 0.06
UNITS_IN_AN_IMAGE = 3


def duration_text(seconds: float) -> str:
    """Such as `about 12 minutes`."""
    if seconds < 60:
        return "under a minute"
    if seconds < 90 * 60:
        return f"about {counted(round(seconds / 60), 'minute')}"
    return f"about {seconds / 3600:.1f} hours"


def extraction_seconds(data: StudyData) -> float:
    return data.voiced_seconds / VOICED_SECONDS_A_SECOND + data.distinct_texts / TEXTS_A_SECOND


def effect_seconds(plan: EffectsPlan) -> float:
    return sum(len(subject.data.labels) * len(subject.data.columns) for subject in plan.subjects) / VALUES_A_SECOND


def topic_seconds(plan: TopicPlan, settings: Settings) -> float:
    images = len(plan.graph.present.indices) * math.ceil(len(settings.topics.action_units) / UNITS_IN_AN_IMAGE)
    embedding_seconds = images * SECONDS_AN_IMAGE * (len(plan.views) + 3)
    tests = 1 if settings.statistics.as_published else 2  # The rivals' two tests mostly stop early.
    heads = len(plan.views) + tests * settings.statistics.permutations
    seconds_a_head = 0.02 + len(plan.labels) / 800
    return embedding_seconds + heads * seconds_a_head


def describe_models(models: list[PlannedModel], topics: TopicPlan | None) -> list[str]:
    """A line for the models of each outcome and group, one for the learners, and one for the topics."""
    lines = []
    for outcome, group in dict.fromkeys(model.spec.subject for model in models):
        members = [model for model in models if model.spec.subject == (outcome, group)]
        data = members[0].data
        subject = f"Group {group}" if outcome == "decision" else f"Outcome '{outcome}', group {group}"
        given = f", allowing for {listing(data.covariates.names, 10)}" if data.covariates.names else ""
        lines.append(
            f"{subject}: {counted(len(members), 'model')} of {data.outcome.counted(len(data.labels))}, "
            f"in {counted(len(data.folds), 'fold')}{given}."
        )
    if learners := dict.fromkeys(model.spec.learner for model in models if model.is_main):
        lines.append(f"Learners: {listing(learners, 30)}.")
    if topics:
        conversations = counted(len(topics.labels), "conversation")
        lines.append(f"Topics: {counted(len(topics.topics), 'topic')} in {conversations}.")
    return lines


def describe_time(
    data: StudyData,
    extracting: bool,
    planned: list[PlannedModel],
    models: list[PlannedModel],
    examined: list[PlannedModel],
    explains: bool,
    effects: EffectsPlan,
    topics: TopicPlan | None,
    cores: int,
) -> str:
    """The estimate as a sentence. Of the `planned`, `models` are fitted and `examined` get the analyses on request."""
    settings = data.study.settings
    permutations = most_permutations(planned, settings)
    seconds_of = model_seconds if explains else verdict_seconds
    seconds = sum(seconds_of(model, settings, permutations.get(model, 0)) for model in models)
    seconds += sum(analysis_seconds(model, settings) for model in examined)
    seconds += effect_seconds(effects)
    if extracting:
        seconds += extraction_seconds(data)
    if topics:
        seconds += topic_seconds(topics, settings)
    return f"Estimated time: {duration_text(seconds / cores)} on {counted(cores, 'core')}, less any finished work."
