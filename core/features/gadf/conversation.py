"""The tasks on one conversation's action-unit traces. A task that is given `people` reads their files."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from convolens.core.arrays import Array
from convolens.core.execution import Memo
from convolens.core.features.gadf import network
from convolens.core.features.gadf.static import StaticSummary, descriptors, levels
from convolens.core.features.gadf.traces import StoredTrace, Trace
from convolens.core.features.gadf.views import View
from convolens.core.media.sources import Sources
from convolens.core.media.sources.common import FileSettings
from convolens.core.pretrained import Pretrained
from convolens.core.study.recordings import Recording


@dataclass(frozen=True)
class TraceReader:
    """Reads the action `units` from a conversation's files."""

    memo: Memo
    files: FileSettings
    units: Sequence[str]

    def read(self, people: list[Recording]) -> dict[str, Trace]:
        """By participant, for those who have a face track."""
        sources = Sources(self.memo, self.files, people)
        duration = max(sources.ends["face"])
        traces = {}
        for seat, track in enumerate(sources.faces):
            if track:
                traces[people[seat].participant] = Trace.from_track(track, self.units, sources.speech[seat], duration)
        return traces


@dataclass(frozen=True)
class Fields:
    """What the network is shown of `seconds` of a conversation. `vectors` is as for `network.describe`."""

    conversation: str
    participants: list[str]
    seconds: float
    vectors: Array


@dataclass(frozen=True)
class MainView:
    """All that is needed of a conversation under the main model's view, apart from its embedding."""

    fields: Fields
    summary: StaticSummary


@dataclass(frozen=True)
class Saliency:
    """Where the evidence for one conversation's prediction lies, within the `seconds` that the network was shown.

    `maps` is participant x action unit x row x column, and sums to 1. `by_time` is participant x action unit x step.
    """

    conversation: str
    participants: list[str]
    seconds: float
    maps: Array
    by_time: Array


def stored_traces(reader: TraceReader, people: list[Recording]) -> dict[str, StoredTrace]:
    """What the viewer needs, by participant."""
    return {participant: trace.for_storage() for participant, trace in reader.read(people).items()}


def read_main_view(reader: TraceReader, view: View, threshold: float, people: list[Recording]) -> MainView:
    """`threshold` is the value above which an action unit counts as shown."""
    conversation = people[0].conversation
    by_participant = reader.read(people)
    traces = list(by_participant.values())
    seconds = float(view.crop(traces[0]).duration)
    fields = Fields(conversation, list(by_participant), seconds, _vectors(conversation, by_participant, view))
    return MainView(fields, _summary(traces, len(people), view, threshold))


def _summary(traces: list[Trace], people: int, view: View, threshold: float) -> StaticSummary:
    """The descriptors and levels are of the part that `view` shows, and the rest is of the whole conversation."""
    lost = np.array([trace.lost.mean() for trace in traces])
    unmasked_share = np.mean([trace.speech is None for trace in traces])
    untracked_share = 1 - len(traces) / people
    return StaticSummary(
        descriptors=np.mean([descriptors(view.crop(trace), threshold) for trace in traces], axis=0),
        levels=np.mean([levels(view.crop(trace)) for trace in traces], axis=0),
        duration_missing=np.array([traces[0].duration, lost.mean(), unmasked_share, untracked_share]).round(2),
        speech_free=np.array([np.nan if trace.speech is None else 1 - trace.speech.mean() for trace in traces]),
        lost=lost,
    )


def embed_views(
    reader: TraceReader, model: Pretrained, views: Sequence[View], seed: int, people: list[Recording]
) -> list[Array]:
    """The conversation's embedding under each view, as band of time x feature."""
    traces = reader.read(people)
    return [network.describe(model, _vectors(people[0].conversation, traces, view, seed)) for view in views]


def map_saliency(
    model: Pretrained, units: int, fields: Fields, contrast: Fields, gradient: Array, training_mean: Array
) -> Saliency:
    """See `network.saliency`. `units` is the number of action units, which may leave the last image partly blank."""
    evidence = network.saliency(model, fields.vectors, contrast.vectors, gradient, training_mean)[:, :units]
    maps = evidence / (evidence.sum() or 1)
    return Saliency(fields.conversation, fields.participants, fields.seconds, maps, network.on_time_axis(maps))


def _vectors(conversation: str, traces: dict[str, Trace], view: View, seed: int = 0) -> Array:
    """Each person's random numbers depend on their ids, and so not on the order of the people or of the tasks."""
    vectors = []
    for participant, trace in traces.items():
        person_seed = zlib.crc32(f"{conversation}\n{participant}".encode())
        vectors.append(view.vectors(trace, np.random.default_rng([seed, person_seed])))
    return np.array(vectors)
