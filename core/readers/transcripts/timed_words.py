"""Joining timed words into utterances."""

import re
from dataclasses import dataclass, replace

from convolens.core.signals.utterance import Utterance

LONGEST_PAUSE = 0.5  # Within an utterance, in seconds.
UNSPACED = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef]) (?=[\u3000-\u9fff\uff00-\uffef])")


@dataclass
class Run:
    """Words that follow one another closely."""

    words: list[Utterance]
    end: float


def join_words(words: list[Utterance], carry_spaces: bool = False) -> list[Utterance]:
    """Each speaker's words, joined across short pauses.

    With `carry_spaces`, no space is added: each word brings its own, as Whisper's ` well` and `-known` do.
    """
    runs: list[Run] = []
    latest: dict[str, Run] = {}
    for word in words:
        run = latest.get(word.speaker)
        if run and abs(round(word.start - run.end, 6)) <= LONGEST_PAUSE and word.end >= word.start:
            run.words.append(word)
            run.end = max(run.end, word.end)
        else:
            latest[word.speaker] = Run([word], word.end)
            runs.append(latest[word.speaker])
    return [replace(run.words[0], end=run.end, text=join_texts(run.words, carry_spaces)) for run in runs]


def join_texts(words: list[Utterance], carry_spaces: bool = False) -> str:
    """The words as one text, with no spaces between Japanese or Chinese characters."""
    if carry_spaces:
        return "".join(word.text for word in words).strip()
    return UNSPACED.sub("", " ".join(word.text.strip() for word in words if word.text.strip()))
