"""TalkBank's CHAT."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from convolens.core.readers.report import FileReport
from convolens.core.readers.transcripts.names import is_ignored
from convolens.core.readers.transcripts.tags import LETTER_OR_DIGIT, spoken
from convolens.core.readers.transcripts.timed_words import join_words
from convolens.core.readers.transcripts.times import refuse_untimed
from convolens.core.readers.transcripts.transcript import Conventions, Transcript, TranscriptFile, TranscriptReader
from convolens.core.signals.utterance import NO_WORDS, Utterance

MAIN_LINE = re.compile(r"\*([^\s:]{1,40}):(.*)")
# Milliseconds between two U+0015, which editors show as bullets or drop. Old files name the recording first.
BULLET = re.compile(r'[\x15•·](?:%\w+:"[^"\x15]*"_)?(\d{1,12})_(\d{1,12})-?[\x15•·]|(?<!\S)(\d{1,12})_(\d{1,12})\s*$')
NOT_WORDS = re.compile(r"\[[^\[\]]*\]|\((?:\.{1,3}|[\d:.]+)\)|[⌈⌉⌊⌋]\d?|[<>]|\x15[^\x15]*\x15")
OMITTED_SOUNDS = re.compile(r"\([^()]*\)|↫[^↫]*↫")  # `(be)cause`, and a stutter's repetitions
PROSODY = re.compile(r"[:^↑↓↗↘→⇗⇘≈≋∙∆∇°◉▁▔☺∬⁎⁇‡„“”ˈˌ≠§∾↻]")
UNSTARRED_LINE = re.compile(r"[A-Z][A-Z\d]{1,6}:\t")
REPEATED = re.compile(r"(?:<([^<>]*)>|(?<!\S)([^\s<>\[\]]+)) ?\[x (\d{1,2})\]")  # `no [x 3]` was said three times.
BREATH = re.compile(r"h{2,}")
UNCLEAR = {"xxx", "xx", "yyy", "yy", "www"}


@dataclass
class MainLine:
    """A line that starts with `*`, and the lines with `%` below it."""

    row: int
    speaker: str
    text: str
    dependent_tiers: list[str] = field(default_factory=list)


def _word(token: str) -> str:
    """One item of a main line as a word, a remark in brackets, or nothing."""
    if token.startswith("&="):
        return f"[{token[2:]}]"
    if token.startswith(("+", "&*", "&{", "&}")) or re.match(r"0(\D|$)", token):  # `0is` was left unsaid.
        return ""
    word = PROSODY.sub("", OMITTED_SOUNDS.sub("", token.partition("@")[0].lstrip("&+-~")))
    if word.rstrip(".?!,") in UNCLEAR:
        return "[unintelligible]"
    return word if LETTER_OR_DIGIT.search(word) and not BREATH.fullmatch(word) else ""


def _without_codes(text: str) -> str:
    """Words that were retraced or overlapped were said, so they stay."""
    text = REPEATED.sub(lambda match: f"{match[1] or match[2] or ''} " * int(match[3]), text)
    words = " ".join(filter(None, map(_word, NOT_WORDS.sub(" ", text).split())))
    if words:
        return words
    return "[laughs]" if re.search(r"\[=! ?(laugh|giggl|chuckl)", text) else ""


def _span(bullet: re.Match[str]) -> tuple[float, float]:
    start, end = (int(time) / 1000 for time in bullet.groups() if time)
    return start, end


def _timed_parts(line: MainLine) -> list[Utterance]:
    """Each bullet times what stands before it. A line without one may have its times on the tier of its words."""
    bullets = list(BULLET.finditer(line.text))
    if not bullets:
        word_tiers = [tier for tier in line.dependent_tiers if tier.startswith(("%wor", "%xwor", "%snd", "%mov"))]
        spans = [_span(bullet) for tier in word_tiers for bullet in BULLET.finditer(tier) if bullet[1]]
        if not spans:
            return []
        starts, ends = zip(*spans, strict=True)
        return [Utterance(min(starts), max(ends), line.speaker, _without_codes(line.text), line.row)]
    cuts = [0, *(bullet.end() for bullet in bullets[:-1]), len(line.text)]
    texts = [_without_codes(BULLET.sub(" ", line.text[start:end])) for start, end in pairwise(cuts)]
    parts = [
        Utterance(*_span(bullet), line.speaker, text, line.row) for bullet, text in zip(bullets, texts, strict=True)
    ]
    return join_words(parts)


def _logical_lines(text: str) -> list[tuple[int, str]]:
    """A line that starts with a tab goes on with the one before."""
    lines: list[tuple[int, list[str]]] = []
    for row, line in enumerate(text.split("\n"), start=1):
        if line.lstrip(" ").startswith(("*", "%", "@")) or UNSTARRED_LINE.match(line):
            lines.append((row, [line.strip()]))
        elif lines:
            lines[-1][1].append(line.strip())
    return [(row, " ".join(parts).strip()) for row, parts in lines]


def _participants(header: str) -> dict[str, list[str]]:
    """`CHI Ross Target_Child, MOT Mother`: each code, with its name and role."""
    names_by_code = {}
    for entry in header.partition(":")[2].split(","):
        if entry.strip():
            code, *names = entry.split()
            names_by_code[code] = [*names, *(name.replace("_", " ") for name in names)]
    return names_by_code


def _main_lines(file: TranscriptFile, lines: list[tuple[int, str]]) -> list[MainLine]:
    main_lines: list[MainLine] = []
    for row, line in lines:
        if line.startswith("%") and main_lines:
            main_lines[-1].dependent_tiers.append(line)
        elif main := MAIN_LINE.fullmatch(line):
            main_lines.append(MainLine(row, main[1], main[2]))
        elif not line.startswith(("%", "@")):
            raise file.error(
                "expected a star, a speaker's code and a colon, as in '*CHI:'. Run CLAN's CHECK on it.", row
            )
    return main_lines


def _read(file: TranscriptFile) -> Transcript:
    lines = _logical_lines(file.text)
    aliases = _participants(next((text for _, text in lines if text.startswith("@Participants")), ""))
    main_lines = _main_lines(file, lines)
    utterances = []
    untimed = []
    for line in main_lines:
        parts = _timed_parts(line)
        utterances += [replace(part, text=part.text or NO_WORDS) for part in parts]
        if not parts:
            untimed.append(line)
    if not utterances:
        raise file.error("no utterance in it has a time bullet. Link it to its recording in CLAN, or with Batchalign.")
    lost = [line.row for line in untimed if _is_speech(line) and not is_ignored(file.settings, line.speaker)]
    refuse_untimed(file, lost, "this utterance has no time bullet", "Add the bullets in CLAN")

    report = FileReport(format="CHAT")
    report.leave_out("row", (line.row for line in untimed), "it has no time bullet")
    dependent_names = (name[0] for _, text in lines if (name := re.match(r"%\w{1,12}(?=:)", text)))
    report.leave_out("tier", dict.fromkeys(dependent_names), "it is a dependent tier")
    all_declared = all(line.speaker in aliases for line in main_lines)
    return Transcript(utterances, report, Conventions(brackets="remarks", declares_speakers=all_declared), aliases)


def _is_speech(line: MainLine) -> bool:
    words = _without_codes(line.text)
    return bool(spoken(words)) or "[unintelligible]" in words


def _recognises(file: TranscriptFile) -> bool:
    return file.head.lstrip().startswith("@") and bool(re.search(r"^@(Begin|Participants)\b", file.head, re.MULTILINE))


READER = TranscriptReader("CHAT", (".cha",), _recognises, _read, rank=40)
