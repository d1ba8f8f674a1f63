"""Which conversations the topic analysis uses, over what span, and what it leaves out."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.errors import InputError, counted, listing
from convolens.core.evaluation import plan_notes
from convolens.core.evaluation.models import ModelData
from convolens.core.evaluation.outcome_tables import OutcomeTables
from convolens.core.evaluation.spec import ModelSpec
from convolens.core.evaluation.topics.models import LENGTH_TOLERANCE, network_models
from convolens.core.evaluation.topics.recorded import Recorded
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.features.gadf.views import View
from convolens.core.study.exclusions import Exclusion
from convolens.core.study.graph import ConversationGraph, Fold
from convolens.core.study.hubs import Hubs
from convolens.core.study.outcomes import TOPIC
from convolens.core.study.settings import Settings

FEWEST_CONVERSATIONS = 10
FEWEST_OF_A_TOPIC = 3
NOT_RUN = "The topic image network is not run"


@dataclass(frozen=True)
class TopicPlan:
    """The conversations to classify, and the models to do it with.

    Attributes
    ----------
    positions, conversations
        Each conversation's place among those of the study, and its id.
    topics
        Their names.
    data
        Each conversation's topic and covariates, and who met whom. Its features are only those of the recording.
    has_named_covariates
        Whether any that the study names varies.
    views
        The models that use the image network, each with what the network is shown.
    """

    positions: Array
    conversations: list[str]
    topics: list[str]
    data: ModelData
    has_named_covariates: bool
    splitter: TopicSplitter
    views: dict[ModelSpec, View]

    @property
    def labels(self) -> Array:
        """Each conversation's index among the `topics`."""
        return self.data.labels

    @property
    def graph(self) -> ConversationGraph:
        return self.data.graph

    @property
    def folds(self) -> list[Fold]:
        return self.data.folds

    def independent_units(self) -> tuple[str, Array]:
        """The name of what a bootstrap resamples, and each conversation's unit."""
        people_recur = len(np.unique(self.graph.component)) < len(self.conversations)
        if people_recur:
            return self.graph.independent_units()
        return "conversations", np.arange(len(self.conversations))


@dataclass
class TopicPlanning:
    """There is a `plan` if there is enough to analyse."""

    plan: TopicPlan | None = None
    notes: list[str] = field(default_factory=list)
    left_out: list[Exclusion] = field(default_factory=list)

    def declined(self, note: str) -> "TopicPlanning":
        """Note why there is no plan."""
        self.notes.append(note)
        return self

    def leave_out(self, conversations: pd.DataFrame, unfit: pd.Series, reason: str) -> pd.DataFrame:
        """The conversations that remain. The `unfit` ones are noted."""
        names = conversations.index[unfit]
        if len(names):
            self.notes.append(f"Left out, {reason}: {counted(len(names), 'conversation')} ({listing(names, 4)}).")
        for name in names:
            self.left_out.append(Exclusion(step="topics", part="conversation", conversation=name, reason=reason))
        return conversations[~unfit]


def require_few_topics(rows: pd.DataFrame) -> None:
    """Refuse a recordings table whose topic analysis would be over the limits."""
    sizes = rows.groupby("topic")["conversation"].nunique()
    sizes = sizes[sizes >= FEWEST_OF_A_TOPIC]
    if len(sizes) > limits.TOPICS or sizes.sum() > limits.TOPIC_CONVERSATIONS:
        raise InputError(
            f"{len(sizes):,} topics in {sizes.sum():,} conversations are over the limit of {limits.TOPICS} topics and "
            f"{limits.TOPIC_CONVERSATIONS:,} conversations. Use '--only decisions', or fewer."
        )


def plan_topics(
    rows: pd.DataFrame, recorded: Recorded, covariates: pd.DataFrame, unused: pd.DataFrame, settings: Settings
) -> TopicPlanning:
    """Choose the conversations, covariates, folds and models of the topic analysis.

    Parameters
    ----------
    rows
        The recordings table.
    covariates, unused
        With the same rows: the columns that the study names as covariates, and those that it does not use.
    """
    planning = TopicPlanning()
    face_end = recorded.face_end
    if rows["topic"].isna().all():
        return planning
    if not face_end.any():
        return planning.declined(f"{NOT_RUN}: only this model needs face tracks, and the study has none.")

    tables = OutcomeTables.for_outcome(
        TOPIC, rows, recorded.control(rows["conversation"]), covariates, unused, settings
    )
    conversations = _usable_conversations(_conversation_table(rows, face_end), tables, planning)
    topics = sorted(conversations["topic"].unique())
    if len(topics) < 2 or len(conversations) < FEWEST_CONVERSATIONS:
        needs = f"{FEWEST_CONVERSATIONS} conversations with face tracks, and two topics with {FEWEST_OF_A_TOPIC} each"
        return planning.declined(f"{NOT_RUN}: it needs {needs}.")

    used = rows.iloc[conversations["first_row"]]
    hubs = tables.hubs(used)
    data, splitter = _data_and_splitter(tables, used, hubs)
    if problem := _why_not_testable(data):
        return planning.declined(f"{NOT_RUN}: {problem}")
    if not data.as_published:
        data = tables.checked(data)
        planning.notes += plan_notes.hub_notes(hubs) + plan_notes.doubt_notes(data)

    maskable = recorded.has_speech[(face_end > 0) & rows["conversation"].isin(conversations.index)]
    planning.notes += _training_notes(data.folds, len(used)) + _masking_notes(maskable)
    shortest = float(conversations["end"].min())
    seconds = None if settings.topics.seconds == "whole" else settings.topics.seconds or shortest
    planning.plan = TopicPlan(
        positions=conversations["position"].to_numpy(),
        conversations=conversations.index.tolist(),
        topics=topics,
        data=data,
        has_named_covariates=bool(tables.covariates.varying(data.graph.rows)),
        splitter=splitter,
        views=network_models(settings, seconds, shortest, bool(maskable.any())),
    )
    return planning


def _data_and_splitter(tables: OutcomeTables, used: pd.DataFrame, hubs: Hubs) -> tuple[ModelData, TopicSplitter]:
    """`used` has the first row of each conversation."""
    as_published = tables.settings.statistics.as_published
    outcome = TOPIC.among(used)
    labels = outcome.labels(used)
    features = tables.model_features(tables.control, used, hubs)
    splitter = TopicSplitter.from_graph(hubs.unlinked(tables.rows), features.graph, tables.settings.seed, as_published)
    data = ModelData(outcome, features, labels, splitter.outer(labels), by_participant=False, as_published=as_published)
    return replace(data, hubs=hubs), splitter


def _why_not_testable(data: ModelData) -> str | None:
    if excess := plan_notes.too_many_covariates(data):
        return f"the {excess}"
    predictable = sum(len(fold.test) for fold in data.folds if len(np.unique(data.labels[fold.train])) > 1)
    if predictable < len(data.labels) / 2:
        most_frequent = data.graph.best_connected()
        return f"holding out people or clusters leaves too little to train on; '{most_frequent}' recurs most."
    return None


def _conversation_table(rows: pd.DataFrame, face_end: Array) -> pd.DataFrame:
    """By conversation: its topic, the end of its longest face track, its first row, and its position."""
    people = rows.assign(end=np.where(face_end > 0, face_end, np.nan), row=np.arange(len(rows)))
    by_conversation = people.groupby("conversation", sort=False)
    table = by_conversation.agg(topic=("topic", "first"), end=("end", "max"), first_row=("row", "first"))
    return table.assign(position=np.arange(len(table)))


def _usable_conversations(table: pd.DataFrame, tables: OutcomeTables, planning: TopicPlanning) -> pd.DataFrame:
    settings = tables.settings.topics
    table = planning.leave_out(table, table["topic"].isna(), "having no topic")
    table = planning.leave_out(table, table["end"].isna(), "having no face track")
    if settings.seconds != "whole":
        needed = table["end"].median() / 2 if settings.seconds is None else settings.seconds - LENGTH_TOLERANCE
        table = planning.leave_out(table, table["end"] < needed, f"being shorter than {needed:.0f} s")
    for reason, positions in tables.covariates.unusable(table["first_row"].to_numpy()).items():
        table = planning.leave_out(table, table["first_row"].isin(positions), reason)
    topic_size = table.groupby("topic")["position"].transform("size")
    return planning.leave_out(table, topic_size < FEWEST_OF_A_TOPIC, "their topic being too rare")


def _training_notes(folds: list[Fold], conversations: int) -> list[str]:
    trained = sum(len(fold.train) for fold in folds)
    dropped = sum(conversations - len(fold.train) - len(fold.test) for fold in folds)
    if not dropped:
        return []
    share = dropped / (dropped + trained)
    return [f"Recurring people link the conversations, so {share:.0%} of the training ones were dropped."]


def _masking_notes(maskable: Array) -> list[str]:
    if not maskable.any():
        return ["There is no transcript or audio, so speech was not masked."]
    if not maskable.all():
        return [f"Without a transcript or audio, and so not masked: {counted(int((~maskable).sum()), 'face track')}."]
    return []
