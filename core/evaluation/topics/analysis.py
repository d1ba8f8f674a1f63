"""The topic analysis: the image network with its verdict and saliency, and the controls on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.evaluation import verdict
from convolens.core.evaluation.headline import Headline
from convolens.core.evaluation.spec import ModelSpec
from convolens.core.evaluation.topics import head, static
from convolens.core.evaluation.topics.design import TopicDesign, TopicScores
from convolens.core.evaluation.topics.judgement import TopicVerdict, judge_topics
from convolens.core.evaluation.topics.metrics import topic_metrics
from convolens.core.evaluation.topics.models import (
    COVARIATES_MODEL,
    DURATION_MODEL,
    LEVELS_MODEL,
    MAIN_MODEL,
    static_models,
)
from convolens.core.evaluation.topics.plan import TopicPlan
from convolens.core.evaluation.topics.rivals import ControlComparison
from convolens.core.evaluation.topics.statistic import Statistic
from convolens.core.evaluation.topics.tracks import track_statistics
from convolens.core.execution import Executor
from convolens.core.features.gadf.conversation import (
    Fields,
    MainView,
    Saliency,
    TraceReader,
    embed_views,
    map_saliency,
    read_main_view,
)
from convolens.core.features.gadf.static import StaticSummary
from convolens.core.pretrained import Pretrained
from convolens.core.study.recordings import Recording
from convolens.core.study.settings import Settings


@dataclass(frozen=True)
class TopicInputs:
    """What the analysis reads.

    Attributes
    ----------
    people
        The recordings of each conversation of the plan.
    network
        The frozen image network.
    episode_threshold
        The value above which an action unit counts as shown.
    """

    people: list[list[Recording]]
    reader: TraceReader
    network: Pretrained
    episode_threshold: float


@dataclass(frozen=True)
class TopicModelResult:
    """One model's held-out `probability`, as conversation x topic, and how good that is (see `topic_metrics`).

    The `headline` is computed from the `scores`, and the paper's statistics have neither. `covariates` names those that
    were allowed for, and `confounds` the unused columns that predict the topic.
    """

    spec: ModelSpec
    probability: Array
    metrics: pd.DataFrame
    judgement: verdict.Judgement
    covariates: Sequence[str] = ()
    confounds: Sequence[str] = ()
    headline: Headline | None = None
    scores: Sequence[TopicScores] = ()


@dataclass(frozen=True)
class TopicResults:
    """Every model, the main one first, and the main one's `comparisons` and saliency, by the `action_units`."""

    plan: TopicPlan
    models: list[TopicModelResult]
    comparisons: list[ControlComparison]
    action_units: list[str]
    saliency: list[Saliency]
    track_statistics: list[Statistic]


def analyse_topics(plan: TopicPlan, inputs: TopicInputs, settings: Settings, executor: Executor) -> TopicResults:
    """Fit and test every model of the plan."""
    embeddings = _embed(plan, inputs, settings.seed, executor)
    grams = {spec: head.gram_matrices(embedding) for spec, embedding in embeddings.items()}
    main_views = _read_main_views(plan, inputs, executor)
    summaries = [view.summary for view in main_views]
    baselines = _baseline_tables(plan, summaries)
    tested_tables = dict(baselines)
    if not settings.statistics.as_published:
        tested_tables = {LEVELS_MODEL: np.array([summary.levels for summary in summaries])} | baselines

    adjusted = TopicDesign.from_data(plan.data, plan.splitter, settings.seed)
    unadjusted = TopicDesign.from_data(plan.data.seeing_only(plan.data.features.table), plan.splitter, settings.seed)
    specs = [*grams, *static_models(settings.topics), *tested_tables]
    designs = {spec: unadjusted if spec in baselines else adjusted for spec in specs}

    tasks = [(matrices, plan.labels, plan.splitter, settings.seed, adjusted.covariates) for matrices in grams.values()]
    heads = dict(zip(grams, executor.map("Topic models", head.cross_validate, (), tasks), strict=True))
    probabilities = {spec: result.probability for spec, result in heads.items()}
    probabilities |= _from_descriptors(summaries, adjusted, settings)
    for spec, values in tested_tables.items():
        probabilities[spec] = static.tested_probability(values, plan.labels, designs[spec])

    judged = judge_topics(designs, grams, tested_tables, settings.statistics, executor)
    fields = [view.fields for view in main_views]
    return TopicResults(
        plan=plan,
        models=[_model_result(plan, spec, probabilities[spec], designs[spec], judged, settings) for spec in specs],
        comparisons=judged.comparisons(),
        action_units=list(inputs.reader.units),
        saliency=_explain(plan, inputs, fields, embeddings[MAIN_MODEL], heads[MAIN_MODEL], executor),
        track_statistics=track_statistics([plan.topics[label] for label in plan.labels], summaries),
    )


def _baseline_tables(plan: TopicPlan, summaries: list[StaticSummary]) -> dict[ModelSpec, Array]:
    """For each control that sees no behaviour, and from which nothing is removed, conversation x feature."""
    tables = {DURATION_MODEL: np.array([summary.duration_missing for summary in summaries])}
    if plan.has_named_covariates:
        tables[COVARIATES_MODEL] = plan.data.covariates.values
    return tables


def _from_descriptors(
    summaries: list[StaticSummary], design: TopicDesign, settings: Settings
) -> dict[ModelSpec, Array]:
    """The held-out probabilities of each control that is fitted to the paper's descriptors."""
    descriptors = np.array([summary.descriptors for summary in summaries])
    scaled = settings.topics.scale_descriptors
    probabilities = {}
    for spec in static_models(settings.topics):
        classifier = static.paper_classifier(spec.learner, descriptors.shape[1], settings.seed)
        probabilities[spec] = static.classify(
            descriptors, design.labels, design.splitter, classifier, scaled, design.covariates
        )
    return probabilities


def _model_result(
    plan: TopicPlan, spec: ModelSpec, probability: Array, design: TopicDesign, judged: TopicVerdict, settings: Settings
) -> TopicModelResult:
    _, units = plan.independent_units()
    metrics = topic_metrics(plan.labels, probability, plan.topics, units, settings.statistics.bootstraps, settings.seed)
    result = TopicModelResult(spec, probability, metrics, judged.judgement(spec))
    if spec not in (DURATION_MODEL, COVARIATES_MODEL):
        result = replace(result, covariates=plan.data.covariates.names, confounds=plan.data.confounds)
    if design.as_published:
        return result
    headline = judged.headline(spec, design.auc(plan.labels, probability))
    return replace(
        result, headline=headline, scores=() if design.is_decided else design.scores(plan.labels, probability)
    )


def _embed(plan: TopicPlan, inputs: TopicInputs, seed: int, executor: Executor) -> dict[ModelSpec, Array]:
    """For each model that uses the network, conversation x band x feature."""
    shared = (inputs.reader, inputs.network, list(plan.views.values()), seed)
    by_conversation = executor.map("Topic images", embed_views, shared, [(people,) for people in inputs.people])
    by_view = zip(*by_conversation, strict=True)
    return {spec: np.array(embeddings) for spec, embeddings in zip(plan.views, by_view, strict=True)}


def _read_main_views(plan: TopicPlan, inputs: TopicInputs, executor: Executor) -> list[MainView]:
    shared = (inputs.reader, plan.views[MAIN_MODEL], inputs.episode_threshold)
    tasks = [(people,) for people in inputs.people]
    return executor.map("Topic descriptors", read_main_view, shared, tasks, quiet=True)


def _explain(
    plan: TopicPlan,
    inputs: TopicInputs,
    fields: list[Fields],
    embeddings: Array,
    result: head.HeadResult,
    executor: Executor,
) -> list[Saliency]:
    """The saliency of each conversation whose fold had any to train on."""
    predicted = result.probability.argmax(axis=1)
    covariates = plan.data.covariates.values
    tasks = []
    for fold in plan.folds:
        if not len(fold.train):
            continue
        for row in fold.test:
            contrast = _contrast_row(row, fold.test, predicted)
            gradient, expected = head.prediction_gradient(result, row, embeddings, fold.train, covariates)
            tasks.append((fields[row], fields[contrast], gradient, expected))
    return executor.map("Saliency", map_saliency, (inputs.network, len(inputs.reader.units)), tasks)


def _contrast_row(row: int, held_out: Array, predicted: Array) -> int:
    """The next held-out conversation with another prediction, or failing that the next one.

    It is a held-out one, since the head has learnt the training conversations by heart.
    """
    following = np.roll(held_out, -1 - np.searchsorted(held_out, row))
    return following[np.argmax(predicted[following] != predicted[row])]
