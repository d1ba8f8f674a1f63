"""Which conversations the topic analysis uses, over what span, and what it leaves out."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.errors import InputError, counted, listing
from convolens.core.evaluation.spec import ModelSpec
from convolens.core.evaluation.topics.models import LENGTH_TOLERANCE, network_models
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.features.gadf.views import View
from convolens.core.study.exclusions import Exclusion
from convolens.core.study.graph import ConversationGraph, Fold, codes
from convolens.core.study.settings import Settings, Topics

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
    topics, labels
        The names of the topics, and each conversation's index among them.
    views
        The models that use the image network, each with what the network is shown.
    """

    positions: Array
    conversations: list[str]
    topics: list[str]
    labels: Array
    graph: ConversationGraph
    splitter: TopicSplitter
    views: dict[ModelSpec, View]

    @property
    def folds(self) -> list[Fold]:
        return self.splitter.outer(self.labels)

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


def plan_topics(rows: pd.DataFrame, face_end: Array, has_speech: Array, settings: Settings) -> TopicPlanning:
    """Choose the conversations, folds and models of the topic analysis.

    Parameters
    ----------
    rows
        The recordings table.
    face_end, has_speech
        For each row, the second at which its face track ends (0 without one), and whether its speech is known.
    """
    planning = TopicPlanning()
    if rows["topic"].isna().all():
        return planning
    if not face_end.any():
        return planning.declined(f"{NOT_RUN}: only this model needs face tracks, and the study has none.")

    conversations = _usable_conversations(_conversation_table(rows, face_end), settings.topics, planning)
    topics = sorted(conversations["topic"].unique())
    if len(topics) < 2 or len(conversations) < FEWEST_CONVERSATIONS:
        needs = f"{FEWEST_CONVERSATIONS} conversations with face tracks, and two topics with {FEWEST_OF_A_TOPIC} each"
        return planning.declined(f"{NOT_RUN}: it needs {needs}.")

    labels = codes(conversations["topic"])
    graph = ConversationGraph(rows, conversations["first_row"].to_numpy())
    splitter = TopicSplitter.from_graph(rows, graph, settings.seed, in_id_order=settings.statistics.as_published)
    folds = splitter.outer(labels)
    predictable = sum(len(fold.test) for fold in folds if len(np.unique(labels[fold.train])) > 1)
    if predictable < len(labels) / 2:
        cause = f"holding out people or clusters leaves too little to train on; '{graph.best_connected()}' recurs most"
        return planning.declined(f"{NOT_RUN}: {cause}.")

    maskable = has_speech[(face_end > 0) & rows["conversation"].isin(conversations.index)]
    planning.notes += _training_notes(folds, len(labels)) + _masking_notes(maskable)
    shortest = float(conversations["end"].min())
    seconds = None if settings.topics.seconds == "whole" else settings.topics.seconds or shortest
    planning.plan = TopicPlan(
        positions=conversations["position"].to_numpy(),
        conversations=conversations.index.tolist(),
        topics=topics,
        labels=labels,
        graph=graph,
        splitter=splitter,
        views=network_models(settings, seconds, shortest, bool(maskable.any())),
    )
    return planning


def _conversation_table(rows: pd.DataFrame, face_end: Array) -> pd.DataFrame:
    """By conversation: its topic, the end of its longest face track, its first row, and its position."""
    people = rows.assign(end=np.where(face_end > 0, face_end, np.nan), row=np.arange(len(rows)))
    by_conversation = people.groupby("conversation", sort=False)
    table = by_conversation.agg(topic=("topic", "first"), end=("end", "max"), first_row=("row", "first"))
    return table.assign(position=np.arange(len(table)))


def _usable_conversations(table: pd.DataFrame, settings: Topics, planning: TopicPlanning) -> pd.DataFrame:
    table = planning.leave_out(table, table["topic"].isna(), "having no topic")
    table = planning.leave_out(table, table["end"].isna(), "having no face track")
    if settings.seconds != "whole":
        needed = table["end"].median() / 2 if settings.seconds is None else settings.seconds - LENGTH_TOLERANCE
        table = planning.leave_out(table, table["end"] < needed, f"being shorter than {needed:.0f} s")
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
