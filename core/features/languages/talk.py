"""What the extractors of words share. An utterance belongs to the interval in which it starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from convolens.core.arrays import Array
from convolens.core.features.extractor import Extractor, Stage, StudyContents
from convolens.core.features.languages.words import Words, analyse
from convolens.core.signals.conversation import Person, SignalName


@dataclass(frozen=True)
class Talk:
    """One person's utterances that have words, in order."""

    start: Array
    duration: Array
    words: list[Words]


@dataclass(frozen=True)
class WordExtractor(Extractor):
    """An extractor of what was said in `language`."""

    language: str | None = "ja"

    needs = ("utterances",)
    stage = Stage("Linguistic features", unread=("face", "audio", "video"))
    symmetric = True

    def applies_to(self, contents: StudyContents) -> bool:
        return contents.has_text

    def accepts(self, signals: Sequence[SignalName]) -> bool:
        """Someone without a transcript has no words, and so missing values."""
        return True

    def talk(self, person: Person) -> Talk:
        return person.conversation.once(_analyse_talk, person, self.language)


def _analyse_talk(person: Person, language: str | None) -> Talk:
    starts = []
    durations = []
    all_words = []
    for utterance in person.utterances or []:
        words = analyse(utterance.text, language)
        if words.text:
            starts.append(utterance.start)
            durations.append(utterance.duration)
            all_words.append(words)
    return Talk(np.array(starts, float), np.array(durations, float), all_words)
