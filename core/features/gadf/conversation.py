"""The tasks on one conversation's action-unit traces. Each reads the files of the `people` that it is given."""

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


def summarise_statically(reader: TraceReader, view: View, threshold: float, people: list[Recording]) -> StaticSummary:
    """The descriptors and levels are of the part that `view` shows, and the rest is of the whole conversation."""
    traces = list(reader.read(people).values())
    lost = np.array([trace.lost.mean() for trace in traces])
    unmasked_share = np.mean([trace.speech is None for trace in traces])
    untracked_share = 1 - len(traces) / len(people)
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
    return [network.describe(model, _fields(people[0].conversation, traces, view, seed)) for view in views]


def map_saliency(
    reader: TraceReader,
    model: Pretrained,
    view: View,
    people: list[Recording],
    contrast_people: list[Recording],
    gradient: Array,
    training_mean: Array,
) -> Saliency:
    """See `network.saliency`. `contrast_people` are those of the conversation that this one is held against."""
    conversation = people[0].conversation
    traces = reader.read(people)
    fields = _fields(conversation, traces, view)
    contrast = _fields(contrast_people[0].conversation, reader.read(contrast_people), view)
    evidence = network.saliency(model, fields, contrast, gradient, training_mean)[:, : len(reader.units)]
    maps = evidence / (evidence.sum() or 1)
    seconds = view.crop(next(iter(traces.values()))).duration
    return Saliency(conversation, list(traces), float(seconds), maps, network.on_time_axis(maps))


def _fields(conversation: str, traces: dict[str, Trace], view: View, seed: int = 0) -> Array:
    """Each person's random numbers depend on their ids, and so not on the order of the people or of the tasks."""
    vectors = []
    for participant, trace in traces.items():
        person_seed = zlib.crc32(f"{conversation}\n{participant}".encode())
        vectors.append(view.vectors(trace, np.random.default_rng([seed, person_seed])))
    return np.array(vectors)
