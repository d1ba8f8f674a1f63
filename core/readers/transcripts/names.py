"""Speakers' names: inside the text, as in `Ann: hello`, and in the settings."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from convolens.core.readers.text import normalize_text
from convolens.core.readers.transcripts.settings import Transcripts
from convolens.core.readers.transcripts.tags import sounds_like_remark, sounds_spoken
from convolens.core.signals.utterance import UNKNOWN_SPEAKER, Utterance

LEAD_IN = r"\s*(?:>>+\s*|[-–]\s*)?"
# `[Ann]:`, whisper.cpp's `(speaker 0)` and `[SPEAKER_00]` are names wherever they stand.
MARKED = re.compile(
    LEAD_IN + r"(?:\[([^\[\]\n]{1,100})\]\s?[:：]|[(\[]((?:speaker|spk)[ _]?(?:\d+|\?|[A-Z]))[)\]]:?)", re.IGNORECASE
)
BEFORE_COLON = re.compile(LEAD_IN + r"([^:：!?。、\n]{1,100})(?::(?=\s|$|[^\x00-\x7f])|：)")
# `Ann:hello`, `Ann; hello` and `Ann - hello`, which count only for a name that the file has elsewhere.
MISTYPED = re.compile(LEAD_IN + r"([^:;\n]{1,100}?)(?:[:;]| [-–—] )")
NEW_SPEAKER = re.compile(r"\s*>>+\s*")  # As broadcast captions mark a change of speaker.
BRACKETED = re.compile(r"\[([^\[\]]{1,100})\] (?=\S)")
ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")  # `Ann (she/her)`
PARTICLES = {"van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "al", "bin", "dos", "of", "and"}
OPENERS = {"look", "listen", "well", "so", "okay", "ok", "note", "question", "answer", "example", "first", "second"}


@dataclass(frozen=True)
class Prefix:
    """What stands before a text and may be a name. One that `is_marked`, as `[Ann]:` is, certainly is one."""

    name: str
    rest: str
    is_marked: bool


def _prefix(text: str) -> Prefix | None:
    if match := MARKED.match(text) or BEFORE_COLON.match(text):
        return Prefix(match[match.lastindex or 1].strip(), text[match.end() :].strip(), match.re is MARKED)
    return None


def looks_like_name(name: str) -> bool:
    """A few words, none of them in lower case but for particles such as `van`."""
    words = [word for word in ASIDE.sub(" ", name).split() if word not in PARTICLES]
    return 0 < len(words) <= 6 and normalize_text(name) not in OPENERS and not any(word.islower() for word in words)


def _names_among(prefixes: list[Prefix | None]) -> set[str]:
    """The normalized prefixes that are names, given each utterance's prefix or None."""
    present = [prefix for prefix in prefixes if prefix]
    counts = Counter(normalize_text(prefix.name) for prefix in present)
    if len(present) >= max(2, 0.9 * len(prefixes)):
        return set(counts)
    marked = {normalize_text(prefix.name) for prefix in present if prefix.is_marked}
    recurring = {name for name, count in counts.items() if count > 1} - OPENERS
    alike = {normalize_text(prefix.name) for prefix in present if looks_like_name(prefix.name)}
    names = marked | recurring | alike
    is_the_rule = 2 * sum(counts[name] for name in names) > len(prefixes)
    opens_with_name = bool(prefixes and prefixes[0] and normalize_text(prefixes[0].name) in names)
    if is_the_rule or opens_with_name or len(recurring & alike) > 1:
        return names
    return marked


def _with_bracketed_names(utterances: list[Utterance]) -> list[Utterance]:
    """`[Ann] hello` could be a remark, unless a few such names start most utterances."""
    matches = [None if utterance.speaker else BRACKETED.match(utterance.text) for utterance in utterances]
    names = [match[1] for match in matches if match]
    distinct = set(names)
    are_names = all(
        looks_like_name(name) and not sounds_like_remark(name) and not sounds_spoken(name) for name in distinct
    )
    if not are_names or 2 * len(names) <= len(utterances) or len(distinct) == len(names):
        return utterances
    return [
        replace(utterance, text=f"[{match[1]}]: {utterance.text[match.end() :]}") if match else utterance
        for utterance, match in zip(utterances, matches, strict=True)
    ]


def _named(utterance: Utterance, prefix: Prefix | None, names: set[str]) -> Utterance:
    if prefix and (prefix.is_marked or normalize_text(prefix.name) in names):
        return replace(utterance, speaker=prefix.name, text=prefix.rest)
    if utterance.speaker or len(names) < 2:
        return utterance
    if (match := MISTYPED.match(utterance.text)) and normalize_text(match[1].strip()) in names:
        return replace(utterance, speaker=match[1].strip(), text=utterance.text[match.end() :].strip())
    if match := NEW_SPEAKER.match(utterance.text):
        return replace(utterance, speaker=UNKNOWN_SPEAKER, text=utterance.text[match.end() :])
    return utterance


def split_names(utterances: list[Utterance], later_lines: frozenset[int] = frozenset()) -> list[Utterance]:
    """Take names off the text, where they are the file's habit and not a stray colon.

    The utterances at the positions `later_lines` are a cue's further lines, which need no name of their own.
    """
    utterances = _with_bracketed_names(utterances)
    prefixes = [None if utterance.speaker else _prefix(utterance.text) for utterance in utterances]
    evidence = [
        prefix
        for position, (utterance, prefix) in enumerate(zip(utterances, prefixes, strict=True))
        if utterance.text.strip() and (position not in later_lines or (prefix and looks_like_name(prefix.name)))
    ]
    names = _names_among(evidence)
    return [_named(utterance, prefix, names) for utterance, prefix in zip(utterances, prefixes, strict=True)]


def is_ignored(settings: Transcripts, speaker: str) -> bool:
    """`*` in an ignored name stands for anything."""
    name = normalize_text(speaker)
    patterns = (re.sub(r"[\[?]", r"[\g<0>]", normalize_text(pattern)) for pattern in settings.ignore_speakers)
    return any(fnmatchcase(name, pattern) for pattern in patterns)
