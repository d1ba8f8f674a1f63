"""What a tier of an ELAN or Praat file holds, going by its name, its type and its annotations."""

import re
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from convolens.core.readers.text import normalize_text
from convolens.core.readers.transcripts.labels import holds_words
from convolens.core.signals.utterance import Utterance


class Content(Enum):
    """What a tier holds. Where its name says several of these, the earliest counts."""

    ANNOTATION = "translations, gestures or other annotations"
    PHONES = "phones"
    WORDS = "single words"
    TEXT = "speech"
    TIMES = "who spoke when"


NAMED_CONTENT = {
    Content.ANNOTATION: re.compile(
        r"translations?|übersetzung|traduction|gloss(es)?|morph(eme)?s?|pos|lemmas?|gest(ures?)?|gaze|head|hands?|nods?"
        r"|smiles?|face|facial|posture|actions?|notes?|comments?|noises?|events?|tones?|pitch|prosody|topics?|codes?"
        r"|coding|acts?|laugh(s|ter)?|emotions?|phases?|翻訳|英訳|視線|ジェスチャー?|動作|表情|コメント|備考"
    ),
    Content.PHONES: re.compile(r"phon(e|es|emes?|etic|s)?|syll(ables?)?|ipa|mau|音素"),
    Content.WORDS: re.compile(r"words?|tokens?|単語"),
    Content.TEXT: re.compile(
        r"text|txt|transcri(pt|ption)s?|utt(erances?)?|phrases?|sentences?|speech|orth(ography|ographic)?|ort|発話"
    ),
}
# Toolbox's and FLEx's markers. In capitals or alone, they could be someone's initials.
MARKERS = (
    dict.fromkeys(["ft", "fte", "ftn", "ge", "gl", "gls", "mb", "ps", "nt"], Content.ANNOTATION)
    | dict.fromkeys(["ref", "id", "segnum"], Content.TIMES)
    | {"ph": Content.PHONES, "wd": Content.WORDS, "tx": Content.TEXT}
)


@dataclass
class Tier:
    """A named row of annotations, with what the file says about it."""

    name: str
    annotations: list[Utterance]
    participant: str = ""
    root: str | None = None  # The independent tier on which this one depends.
    type_name: str = ""
    has_vocabulary: bool = False
    aliases: set[str] = field(default_factory=set)

    @cached_property
    def name_parts(self) -> list[str]:
        return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z])", " ", self.name))

    def _meaning(self, part: str) -> Content | None:
        if part in MARKERS and (self.root or len(self.name_parts) > 1):
            return MARKERS[part]
        return next(
            (content for content, pattern in NAMED_CONTENT.items() if pattern.fullmatch(normalize_text(part))), None
        )

    @cached_property
    def stated_content(self) -> Content | None:
        """What its name says that it holds, or else the name of its type."""
        for parts in (self.name_parts, re.findall(r"[^\W_]+", self.type_name)):
            meanings = set(map(self._meaning, parts))
            if stated := [content for content in Content if content in meanings]:
                return stated[0]
        return None

    @cached_property
    def person(self) -> str:
        """Its name without what it holds: `Ann` for `Ann - words`."""
        return " ".join(part for part in self.name_parts if not self._meaning(part))

    @cached_property
    def content(self) -> Content:
        texts = [annotation.text for annotation in self.annotations]
        stated = self.stated_content
        if stated in (Content.WORDS, Content.PHONES, Content.TIMES) and not _are_single_words(texts):
            stated = Content.TEXT
        if stated in (Content.ANNOTATION, Content.PHONES, Content.TIMES):
            return stated
        if not holds_words(texts):
            return Content.TIMES
        few_labels = self.has_vocabulary or len(set(texts)) < len(texts) / 4
        if self.root and few_labels and not stated:
            return Content.ANNOTATION
        return stated or Content.TEXT


def _are_single_words(texts: list[str]) -> bool:
    """Japanese has no spaces, so there the length tells."""
    single = [text for text in texts if " " not in text and (text.isascii() or len(text) <= 6)]
    return len(single) >= 0.7 * len(texts)
