"""Times as transcripts write them: clock times, timecodes, and numbers in some unit."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import median
from typing import Literal

from convolens.core.readers.text import normalize_text, parse_number, parse_seconds
from convolens.core.readers.time_units import PER_SECOND, unit_in_words, unit_named
from convolens.core.readers.transcripts.settings import lines_to_add
from convolens.core.readers.transcripts.tags import bare_words, spoken
from convolens.core.readers.transcripts.transcript import TranscriptFile
from convolens.core.signals.utterance import Utterance

Writer = Literal["captions", "ELAN", "other"]  # Each has its own habits.

CLOCK = re.compile(r"(\d{1,9}):(\d{1,2}):(\d{1,2})[.,](\d+)")
TIMECODE = re.compile(r"(\d{1,3})[:;](\d\d)[:;](\d\d)[:;](\d{2,3})")
WITH_UNIT = re.compile(r"([-+\d.,]+) ?([^\W\d]+)")
NTSC = 30_000 / 1001
ELAN_FRAME_RATES = (25, NTSC, 50)
# People take about 0.06 s for a letter of English, and 0.13 s for a character of Japanese.
USUAL_PACE = (0.025, 0.3)
TYPICAL_PACE = 0.08
POSSIBLE_PACE = (0.004, 0.6)
SLOWEST_CLOCK_PACE = 1.5
SHORTEST_USUAL_UTTERANCE = 0.02
ROWS_SAMPLED = 500


def _has_unpadded_milliseconds(times: Iterable[str], writer: Writer) -> bool:
    """Teams writes 4.090 s as `0:0:4.90`: every field is a plain whole number, the milliseconds too."""
    clocks = [clock for time in times if (clock := CLOCK.fullmatch(time))]
    fractions = {clock[4] for clock in clocks} - {"0"}
    lengths = {len(fraction) for fraction in fractions}
    if not lengths & {2, 3} or max(lengths) > 3 or any(fraction.startswith("0") for fraction in fractions):
        return False
    if any(len(clock[2]) == 1 or len(clock[3]) == 1 for clock in clocks):
        return True
    if writer != "captions" or 3 not in lengths:
        return False
    # No tool that drops trailing zeros leaves one, as in `.90` beside `.490`.
    has_short_zero = any(len(fraction) == 2 and fraction.endswith("0") for fraction in fractions)
    return has_short_zero or (len(lengths) > 1 and all(len(clock[1]) == 1 for clock in clocks))


def _timecode_seconds(timecode: re.Match[str], frame_rate: float, drops_frames: bool) -> float:
    hours, minutes, seconds, frames = map(int, timecode.groups())
    nominal_rate = round(frame_rate)
    if frames >= nominal_rate:
        raise ValueError(timecode[0])
    minutes += 60 * hours
    count = (60 * minutes + seconds) * nominal_rate + frames
    if drops_frames and nominal_rate != frame_rate and nominal_rate % 30 == 0:
        count -= nominal_rate // 15 * (minutes - minutes // 10)
    return count / frame_rate


def _frame_rate(file: TranscriptFile, timecodes: list[re.Match[str]], writer: Writer) -> float:
    """ELAN writes PAL's 25 or 50 frames a second or NTSC's 29.97, and the highest frame number tells which."""
    highest = max(int(timecode[4]) for timecode in timecodes)
    stated = file.settings.frame_rate
    if stated and highest < round(stated):
        return stated
    if not stated and writer == "ELAN" and highest < 50:
        return next(rate for rate in ELAN_FRAME_RATES if highest < rate)
    raise file.error(
        f"its times, such as '{timecodes[0][0]}', count frames, up to '{highest}' in a second. "
        "Give the video's frame rate in study.toml:" + lines_to_add(f"frame_rate = {max(25, highest + 1)}")
    )


def time_parser(file: TranscriptFile, times: Sequence[str], writer: Writer) -> tuple[Callable[[str], float], str]:
    """A function from any of these times to seconds, which raises `ValueError`, and their notation in words."""
    timecodes = [timecode for time in times if (timecode := TIMECODE.fullmatch(time))]
    frame_rate = _frame_rate(file, timecodes, writer) if timecodes else 0
    unpadded = _has_unpadded_milliseconds(times, writer)

    def parse(time: str) -> float:
        if timecode := TIMECODE.fullmatch(time):
            return _timecode_seconds(timecode, frame_rate, writer == "ELAN" or ";" in time)
        if unpadded and (clock := CLOCK.fullmatch(time)):
            return parse_seconds(f"{clock[1]}:{clock[2]}:{clock[3]}.{clock[4]:0>3}")
        if (amount := WITH_UNIT.fullmatch(normalize_text(time))) and (unit := unit_named(amount[2])):
            if re.fullmatch(r"\d{1,3},\d{3}", amount[1]) and unit != "s":
                raise ValueError(time)  # The comma may mark thousands.
            return parse_seconds(amount[1]) / per_second(file, unit)
        return parse_seconds(time)

    if timecodes:
        return parse, f"timecodes at {frame_rate:.4g} frames a second"
    return parse, "clock times with unpadded milliseconds" if unpadded else "clock times or times with units"


def is_plain_number(time: str) -> bool:
    """Whether a time is a number alone, without a unit or a clock's colons."""
    return not math.isnan(parse_number(time))


def per_second(file: TranscriptFile, unit: str) -> float:
    """How many of a unit make a second. For frames and samples, the study has to say."""
    if unit in PER_SECOND:
        return PER_SECOND[unit]
    setting, example = ("frame_rate", 25) if unit == "frames" else ("sample_rate", 16_000)
    if rate := getattr(file.settings, setting):
        return rate
    raise file.error(
        f"its times count {unit}. Say in study.toml how many make a second:" + lines_to_add(f"{setting} = {example}")
    )


def _pace(utterances: list[Utterance]) -> float | None:
    """The usual time for a letter, unless the texts are a few labels rather than speech."""
    letters = [(utterance, "".join(bare_words(spoken(utterance.text)))) for utterance in utterances]
    worded = [(utterance, text) for utterance, text in letters if text]
    distinct = {text for _, text in worded}
    if sum(map(len, distinct)) < 12 or len(distinct) < min(10, len(worded) / 2):
        return None
    return median(utterance.duration / len(text) for utterance, text in worded)


def _is_possible(length: float, pace: float | None, may_count_frames: bool) -> bool:
    """Whether utterances can last `length` seconds, at this pace."""
    if pace is not None:
        return pace >= POSSIBLE_PACE[0] and (pace <= POSSIBLE_PACE[1] or length <= 10)
    return SHORTEST_USUAL_UTTERANCE <= length <= (30 if may_count_frames else 300)


def require_plausible_clock(file: TranscriptFile, utterances: list[Utterance]) -> None:
    """A spreadsheet takes 1:15 for a quarter past one, and saves it as 01:15:00."""
    sample = [utterance for utterance in utterances[:ROWS_SAMPLED] if utterance.duration > 0]
    pace = _pace(sample)
    if pace and pace > SLOWEST_CLOCK_PACE and not file.settings.unit:
        length = median(utterance.duration for utterance in sample)
        if length >= 60:
            raise file.error(
                f"a usual utterance lasts '{length:g}' s, far too long for its words. If its times are minutes and "
                "seconds, write 1:15:00 as 0:01:15. If they are right, say so in study.toml:"
                + lines_to_add('unit = "s"')
            )


def _likeliest_unit(length: float, pace: float | None) -> str:
    if not pace:
        return "min" if length < 1 else "ms"
    usual_rates = {"s": 1, "ms": 1000, "cs": 100, "min": 1 / 60, "frames": 25, "samples": 16_000}
    return min(usual_rates, key=lambda unit: abs(math.log(pace / usual_rates[unit] / TYPICAL_PACE)))


def _plausible_unit(file: TranscriptFile, sample: list[Utterance], stated: str | None, lines: Sequence[str]) -> str:
    length = median(utterance.duration for utterance in sample)
    pace = _pace(sample)
    unit = stated or "s"
    scale = per_second(file, unit)
    whole_numbers = all(utterance.end % 1 == 0 for utterance in sample)
    if _is_possible(length / scale, pace and pace / scale, whole_numbers and not stated):
        return unit
    if not stated and pace and USUAL_PACE[0] <= pace / 1000 <= USUAL_PACE[1]:
        return "ms"
    guess = "s" if stated else _likeliest_unit(length, pace)
    raise file.error(
        f"a usual utterance lasts '{length:g}', which is hard to believe of {unit_in_words(unit)}. "
        "Give the unit of its times in study.toml:"
        + lines_to_add(*lines, f'unit = "{guess}"  # or another of "s", "ms", "cs", "min", "frames", "samples"')
    )


def _require_audible(file: TranscriptFile, sample: list[Utterance], unit: str) -> None:
    """The study's unit may have been meant for its other files."""
    length = median(utterance.duration for utterance in sample)
    if length / per_second(file, unit) < SHORTEST_USUAL_UTTERANCE:
        raise file.error(
            f"a usual utterance lasts '{length:g}', which is too short for {unit_in_words(unit)}. Correct 'unit' under "
            "[transcripts] in study.toml, or put this file's own unit in its titles, as in 'start_s' and 'end_s'."
        )


def in_seconds(
    file: TranscriptFile, utterances: list[Utterance], stated: str | None, lines: Sequence[str] = ()
) -> tuple[list[Utterance], str]:
    """Utterances that were timed in plain numbers, and the unit of those in words.

    The unit that the file has `stated`, or else seconds, is believed if people can speak at the resulting pace.
    The setting `unit` comes first, unless it needs these further `lines` of settings to apply to the file.
    """
    sample = [utterance for utterance in utterances[:ROWS_SAMPLED] if utterance.duration > 0]
    if not sample:
        unit = stated or "s"
    elif file.settings.unit and not lines:
        unit = file.settings.unit
        _require_audible(file, sample, unit)
    else:
        unit = _plausible_unit(file, sample, stated, lines)
    return scaled(utterances, per_second(file, unit)), unit_in_words(unit)


def scaled(utterances: list[Utterance], units_per_second: float) -> list[Utterance]:
    """The utterances with their times in seconds."""
    if units_per_second == 1:
        return utterances
    return [
        replace(utterance, start=utterance.start / units_per_second, end=utterance.end / units_per_second)
        for utterance in utterances
    ]


def refuse_untimed(file: TranscriptFile, rows: list[int], what: str, remedy: str) -> None:
    """Speech without times is refused, unless the study says to do without it."""
    if rows and file.settings.untimed != "ignore":
        raise file.error(
            f"{what} ('{len(rows)}' in all), so this speech would be lost. {remedy}, or do without it in study.toml:"
            + lines_to_add('untimed = "ignore"'),
            rows[0],
        )
