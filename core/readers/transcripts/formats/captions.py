"""Captions: WebVTT and SRT, which both give a line of times and then the text."""

import html
import re
from dataclasses import dataclass, replace
from itertools import pairwise

from convolens.core.readers.report import FileReport
from convolens.core.readers.transcripts.names import looks_like_name, split_names
from convolens.core.readers.transcripts.tags import split_words
from convolens.core.readers.transcripts.timed_words import LONGEST_PAUSE
from convolens.core.readers.transcripts.times import time_parser
from convolens.core.readers.transcripts.transcript import Conventions, Transcript, TranscriptFile, TranscriptReader
from convolens.core.signals.utterance import Utterance

TIME = r"\d[\d:;.,]{2,30}"
TIMING = re.compile(rf"({TIME})[ \t]*(?:-->|--&gt;|->|[–—]>)[ \t]*({TIME})(?:[ \t].*)?")
CONSOLE_LINE = re.compile(rf"^\[({TIME} --> {TIME})\][ \t]*", re.MULTILINE)  # As Whisper prints its segments.
BROKEN_TIMING = re.compile(r"\W{0,3}\d[\w:;., ]{0,30}-->|-->|\d[\d:]{4,9}[.,]\d+ *[-–—>]+ *\d+:\d\d")
OTHER_BLOCK = re.compile(r"WEBVTT|(NOTE|STYLE|REGION)(\s|$)")
CUE_ID = re.compile(r"\d+|[\da-f]{8}-[\w/-]+")
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?[ \t]([^<>]*)>")
MARKUP = re.compile(
    r"</?(?:[biuvc]|ruby|lang|font|span|br)(?:[. \t][^<>]*)?/?>|<rt>[^<>]*</rt>|<\d[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE
)
HIGHLIGHT = re.compile(r"<(?:u|b|font)[ >]")
NAME_LINE = re.compile(r"[^<>:：!?。]{1,60}")
WORD_TIMES = re.compile(r"<\d[\d:.]+><c[ >.]")
NAME_AFTER_SENTENCE = re.compile(r"(?<=[.?!…]) (?:- ?|>> ?)?([^.?!:]{1,60}): ")
CONVENTIONS = Conventions(empty_text="silence", names_once_per_turn=True)


@dataclass
class Cue:
    """One caption. `row` is that of its times."""

    row: int
    start: float
    end: float
    lines: list[str]  # With their markup.

    @property
    def plain_lines(self) -> list[str]:
        return [_plain(line) for line in self.lines]


def _plain(line: str) -> str:
    return html.unescape(MARKUP.sub("", line.replace("<br>", " "))).strip()


def parse_cues(file: TranscriptFile, text: str, report: FileReport) -> list[Cue]:
    """A cue's text runs to the next cue's number or times, so a missing or an extra empty line loses nothing."""
    # Whisper prints times and text on one line. A null character marks where to split it, keeping its row number.
    text = CONSOLE_LINE.sub(lambda match: match[1] + "\0", text)
    lines = [(row, part.strip()) for row, line in enumerate(text.split("\n"), start=1) for part in line.split("\0", 1)]
    timings = {position: timing for position, (_, line) in enumerate(lines) if (timing := TIMING.fullmatch(line))}
    parse, notation = time_parser(file, [time for timing in timings.values() for time in timing.groups()], "captions")
    if "unpadded" in notation or "timecodes" in notation:
        report.use("row", "times", notation)
    opening = [line for _, line in lines[: min(timings, default=0)] if line]
    numbered = bool(opening and CUE_ID.fullmatch(opening[-1]))
    cues: list[Cue] = []
    in_cue = False
    after_gap = True
    for position, (row, line) in enumerate(lines):
        if position in timings:
            try:
                cues.append(Cue(row, parse(timings[position][1]), parse(timings[position][2]), []))
            except ValueError:
                raise file.error("these times cannot be read. Write them like 00:01:15.500.", row) from None
            in_cue = True
        elif BROKEN_TIMING.match(line):
            raise file.error("these times cannot be read. Write them like 00:01:15.500 --> 00:01:17.000.", row)
        elif after_gap and OTHER_BLOCK.match(line):
            in_cue = False
        elif in_cue and line:
            names_next_cue = position + 1 in timings and (after_gap or (numbered and CUE_ID.fullmatch(line)))
            if after_gap and CUE_ID.fullmatch(line) and numbered and not names_next_cue:
                _require_times_after(file, lines, position)
            elif not names_next_cue and (_plain(line) or VOICE.search(line)):
                cues[-1].lines.append(line)
        after_gap = not line
    return cues


def _require_times_after(file: TranscriptFile, lines: list[tuple[int, str]], position: int) -> None:
    """A cue's number is followed by its times, if only after an empty line."""
    following = next((line for _, line in lines[position + 1 : position + 4] if line), "")
    if following and not TIMING.fullmatch(following) and not BROKEN_TIMING.match(following):
        raise file.error(
            "this cue has no line of times. Add one like 00:01:15,500 --> 00:01:17,000.", lines[position][0]
        )


def _without_highlights(cues: list[Cue]) -> list[Cue]:
    """Whisper's `--highlight_words` shows a line once for each of its words, with the mark moving along."""
    kept: list[Cue] = []
    last_mark = -1
    for cue in cues:
        highlight = HIGHLIGHT.search("\n".join(cue.lines))
        mark = highlight.start() if highlight else -1
        same_line = kept and cue.plain_lines == kept[-1].plain_lines and abs(cue.start - kept[-1].end) <= LONGEST_PAUSE
        if same_line and (mark > last_mark or (mark < 0 <= last_mark)):
            kept[-1] = replace(kept[-1], end=cue.end)
            last_mark = max(last_mark, mark)
        else:
            kept.append(cue)
            last_mark = mark
    return kept


def _grows(earlier: Cue, later: Cue) -> bool:
    before, after = " ".join(earlier.plain_lines), " ".join(later.plain_lines)
    return bool(before) and len(after) > len(before) and after.startswith(before) and later.start <= earlier.end + 0.05


def _without_growing(cues: list[Cue]) -> list[Cue]:
    """Live captions show a line again each time that it has grown."""
    growth = [_grows(earlier, later) for earlier, later in pairwise(cues)]
    if sum(growth) < max(2, len(cues) / 3):
        return cues
    kept = cues[:1]
    for cue, has_grown in zip(cues[1:], growth, strict=True):
        if has_grown:
            kept[-1] = replace(kept[-1], end=cue.end, lines=cue.lines)
        else:
            kept.append(cue)
    return kept


def _repeated_lines(earlier: Cue, later: Cue) -> int:
    """How many of the earlier cue's last lines open the later one."""
    before, after = earlier.plain_lines, later.plain_lines
    return next((count for count in (3, 2, 1) if len(after) >= count and before[-count:] == after[:count]), 0)


def _without_rolling(cues: list[Cue], has_word_times: bool) -> list[Cue]:
    """YouTube and television repeat lines as they scroll up."""
    if not cues:
        return cues
    repeats = [0, *(_repeated_lines(earlier, later) for earlier, later in pairwise(cues))]
    scrolled = sum(0 < count < len(cue.lines) for cue, count in zip(cues, repeats, strict=True))
    if not has_word_times and scrolled < max(2, sum(len(cue.lines) > 1 for cue in cues) / 2):
        return cues
    fresh = (replace(cue, lines=cue.lines[count:]) for cue, count in zip(cues, repeats, strict=True))
    return [cue for cue in fresh if cue.lines]


def with_first_lines_as_voices(cues: list[Cue]) -> list[Cue]:
    """For cues whose first line is the speaker's name."""
    return [
        replace(cue, lines=[f"<v {cue.lines[0].rstrip(':')}>", *cue.lines[1:]]) if cue.lines[1:] else cue
        for cue in cues
    ]


def _have_name_lines(cues: list[Cue]) -> bool:
    """Whether nearly every cue opens with a line that is only a name, and names recur."""
    first_lines = [cue.lines[0] for cue in cues if cue.lines[1:]]
    distinct = set(first_lines)
    are_names = all(NAME_LINE.fullmatch(line) and looks_like_name(line) for line in distinct)
    recur = 2 * len(distinct) <= len(first_lines) or all(line.lower().startswith("speaker ") for line in distinct)
    return len(first_lines) >= 0.9 * len(cues) and are_names and recur


def _voice_lines(cue: Cue) -> list[Utterance]:
    """Each line of the cue, cut where a `<v Name>` starts."""
    parts = []
    for line in cue.lines:
        before, *voices = VOICE.split(line)
        for voice, text in [("", before), *zip(voices[::2], voices[1::2], strict=True)]:
            if voice or _plain(text):
                parts.append(Utterance(cue.start, cue.end, html.unescape(voice).strip(), _plain(text), cue.row))
    return parts or [Utterance(cue.start, cue.end, row=cue.row)]


def _turns_in_cue(lines: list[Utterance]) -> list[Utterance]:
    """The cue's time is shared among its voices by their numbers of words."""
    turns: list[list[Utterance]] = []
    for line in lines:
        if turns and line.speaker in ("", turns[-1][0].speaker):
            turns[-1].append(line)
        else:
            turns.append([line])
    texts = [" ".join(line.text for line in turn if line.text) for turn in turns]
    weights = [max(1, len(split_words(text))) for text in texts]
    seconds_per_word = lines[0].duration / sum(weights)
    utterances = []
    start = lines[0].start
    for turn, text, weight in zip(turns, texts, weights, strict=True):
        utterances.append(replace(turn[0], start=start, end=start + weight * seconds_per_word, text=text))
        start = utterances[-1].end
    return utterances


def _cut_at_names(line: Utterance, names: set[str]) -> list[Utterance]:
    """A line may go on with another of the file's speakers: `Are you well? Ben: Yes.`"""
    parts = []
    speaker = line.speaker
    start = 0
    for match in NAME_AFTER_SENTENCE.finditer(line.text):
        if match[1] in names:
            parts.append(replace(line, speaker=speaker, text=line.text[start : match.start()]))
            speaker = match[1]
            start = match.end()
    return [*parts, replace(line, speaker=speaker, text=line.text[start:])]


def cue_utterances(cues: list[Cue], report: FileReport) -> list[Utterance]:
    """An utterance for each voice in each cue."""
    lines = [line for cue in cues for line in _voice_lines(cue)]
    later_lines = frozenset(
        position for position in range(1, len(lines)) if lines[position].row == lines[position - 1].row
    )
    if not any(line.speaker for line in lines):
        lines = split_names(lines, later_lines)
        names = {line.speaker for line in lines}
        lines = [part for line in lines for part in _cut_at_names(line, names)]
    by_cue: dict[int | None, list[Utterance]] = {}
    for line in lines:
        by_cue.setdefault(line.row, []).append(line)
    utterances = []
    for row, cue_lines in by_cue.items():
        turns = _turns_in_cue(cue_lines)
        if len(turns) > 1:
            report.use("row", row, "several voices, which share the cue's time by their numbers of words")
        utterances += turns
    return utterances


def _read(file: TranscriptFile) -> Transcript:
    report = FileReport(format="WebVTT" if file.head.lstrip().startswith("WEBVTT") else "SRT")
    cues = parse_cues(file, file.text, report)
    if not cues:
        raise file.error("it has no cue. A cue is a line like 00:01:15.500 --> 00:01:17.000, and then its text.")
    lines_shown = {cue.row: len(cue.lines) for cue in cues}
    cues = _without_highlights(cues)
    cues = _without_growing(_without_rolling(cues, bool(WORD_TIMES.search(file.text))))
    lines_kept = {cue.row: len(cue.lines) for cue in cues}
    repeating = [row for row, count in lines_shown.items() if lines_kept.get(row, -1) < count]
    report.leave_out("row", repeating, "words that an earlier cue has shown are counted once")
    if _have_name_lines(cues):
        cues = with_first_lines_as_voices(cues)
    return Transcript(cue_utterances(cues, report), report, CONVENTIONS)


def _recognises(file: TranscriptFile) -> bool:
    head = file.head.lstrip()
    lines = head.split("\n", 200)[:200]
    return head.startswith("WEBVTT") or any(
        TIMING.fullmatch(line.strip()) or CONSOLE_LINE.match(line) for line in lines
    )


READER = TranscriptReader("captions", (".vtt", ".srt"), _recognises, _read, rank=70)
