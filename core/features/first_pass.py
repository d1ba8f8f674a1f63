"""The first task on each conversation: it reads every file, and computes the features that take no time."""

from dataclasses import dataclass

from convolens.core.execution import Memo
from convolens.core.features import visual
from convolens.core.features.extraction import NamedExtractors, extract_features
from convolens.core.features.intervals import Grid, IntervalValues
from convolens.core.features.summary import ConversationSummary, summarise
from convolens.core.features.table import ConversationFeatures
from convolens.core.media.sources import Sources
from convolens.core.media.sources.common import FileSettings
from convolens.core.media.sources.people import open_conversation
from convolens.core.signals.conversation import Conversation
from convolens.core.study.recordings import Recording
from convolens.core.study.settings import Intervals


@dataclass(frozen=True)
class FirstPass:
    """`coverage` has the share of each interval that is usable, by modality."""

    summary: ConversationSummary
    features: ConversationFeatures
    coverage: ConversationFeatures


def read_conversation(
    cache: Memo, extractors: NamedExtractors, intervals: Intervals, files: FileSettings, people: list[Recording]
) -> FirstPass:
    """The quick features of one conversation, its coverage, and what is wrong with its files."""
    sources = Sources(cache, files, people)
    sources.read_all()
    grid = Grid.from_settings(intervals, sources.duration)
    with open_conversation(sources, sources.transcribed_until) as conversation:
        return FirstPass(
            summary=summarise(sources, conversation, grid),
            features=extract_features(extractors.values(), conversation, grid),
            coverage=_coverage(conversation, grid),
        )


def _coverage(conversation: Conversation, grid: Grid) -> ConversationFeatures:
    def share_until(end: float) -> IntervalValues:
        return {"share": grid.seconds_until(end) / grid.seconds} if end else {}

    people = conversation.people
    coverage = ConversationFeatures(len(people), grid.count)
    coverage.add("visual", [{"share": visual.coverage(person.face, grid)} if person.face else {} for person in people])
    coverage.add("audio", [share_until(person.sound.duration) if person.sound else {} for person in people])
    coverage.add("linguistic", [share_until(person.transcribed_until) for person in people])
    return coverage
