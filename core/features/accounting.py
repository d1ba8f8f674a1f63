"""What a study's conversations amount to together: how much of them is analysed, and what is amiss or left out."""

from collections import defaultdict

import numpy as np

from convolens.core.arrays import Array
from convolens.core.errors import Problems, counted, listing
from convolens.core.features.face_summary import account_for_faces
from convolens.core.features.layout import Layout
from convolens.core.features.summary import ConversationSummary
from convolens.core.study.recordings import Recording
from convolens.core.study.study import Study
from convolens.core.study.understanding import Understanding

MUCH_DISCARDED = 0.2  # Of the recorded time.
# For each kind of file, the columns of the recordings table that pick one person out of it.
PERSON_SELECTORS = {"face": ("face_id", "crop"), "audio": ("track", "channel"), "transcript": ("speaker",)}


def account_for_conversations(
    study: Study, summaries: dict[str, ConversationSummary], problems: Problems, understood: Understanding
) -> None:
    """Add what was read of each conversation to `understood`, and what is wrong to `problems`."""
    for conversation, summary in summaries.items():
        for file in summary.reports:
            path = getattr(study.by_conversation[conversation][file.person], file.source)
            understood.add_file(study.public_name(path), file.source, file.report, conversation)
        understood.implausible += summary.implausible
        problems.warnings += summary.warnings
        problems.errors += summary.errors
    understood.implausible += _reused_recordings(study)
    if not study.settings.language and any(summary.distinct_texts for summary in summaries.values()):
        problems.errors.append('study.toml: the transcripts need their language, such as language = "ja" or "en".')
    account_for_faces([face for summary in summaries.values() for face in summary.faces], problems)


def _reused_recordings(study: Study) -> list[str]:
    """The same stretch of one file for different people. For one person it can be a recorded confederate."""
    remarks = []
    for source, selectors in PERSON_SELECTORS.items():
        first_users: dict[tuple[object, ...], Recording] = {}
        for row in study.recordings:
            path = getattr(row, source)
            if not path:
                continue
            stretch = (path, row.offset(source), *(getattr(row, column) for column in selectors))
            first = first_users.setdefault(stretch, row)
            if first.conversation != row.conversation and first.participant != row.participant:
                remarks.append(f"{path.name}: '{first.conversation}' and '{row.conversation}' use the same stretch.")
    return list(dict.fromkeys(remarks))


def row_durations(study: Study, summaries: dict[str, ConversationSummary]) -> Array:
    """The length of each row's conversation: that of its files, else by `start` and `end`, else NaN."""
    recorded = {name: summary.duration for name, summary in summaries.items() if summary.duration}
    stated = {name: min(row.duration for row in people) for name, people in study.by_conversation.items()}
    seconds = study.rows["conversation"].map(stated | recorded).to_numpy(float)
    return np.where(np.isfinite(seconds), seconds, np.nan)


def account_for_time(
    study: Study,
    summaries: dict[str, ConversationSummary],
    layout: Layout,
    problems: Problems,
    understood: Understanding,
) -> None:
    """Add how much of the recorded time reaches a feature, and warn if much does not."""
    recorded = {conversation: summary for conversation, summary in summaries.items() if summary.duration}
    problems.warnings += _uneven_conversations(study, recorded, layout.count)
    if not recorded:
        return
    intervals = study.settings.intervals
    durations = {conversation: summary.duration for conversation, summary in recorded.items()}
    used_seconds = np.array([layout.used_seconds(summary) for summary in recorded.values()])
    interval_seconds = None if intervals.parts else intervals.seconds
    understood.add_time(durations, used_seconds, interval_seconds, layout.count, layout.whole)
    discarded = 1 - used_seconds.sum() / sum(durations.values())
    if discarded <= MUCH_DISCARDED or intervals.count:
        return
    highest_count = max(summary.intervals for summary in recorded.values())
    if highest_count > layout.count and not layout.whole:
        problems.warnings.append(
            f"{discarded:.0%} of the recorded time is discarded, since only the intervals that nine in ten "
            "conversations reach are analysed. To use it, set whole = true under [intervals] in study.toml, or "
            f"count = {highest_count}; the shorter conversations then have missing intervals."
        )
    else:
        problems.warnings.append(
            f"{discarded:.0%} of the recorded time is discarded, since a last interval counts only if half of it was "
            "recorded. To use it, lower 'seconds' under [intervals] in study.toml, or put 'parts' in its place."
        )


def _uneven_conversations(study: Study, recorded: dict[str, ConversationSummary], count: int) -> list[str]:
    sources = [source for source in PERSON_SELECTORS if any(getattr(row, source) for row in study.recordings)]
    by_fault: dict[str, list[str]] = defaultdict(list)
    for conversation, people in study.by_conversation.items():
        if conversation in recorded and recorded[conversation].intervals < count:
            by_fault["Shorter than the analysed intervals, so their last ones are missing"].append(conversation)
        if len(people) == 1:
            by_fault["With only one person, so without partner or pair features"].append(conversation)
        for source in sources:
            if not all(getattr(row, source) or (source == "face" and row.video) for row in people):
                by_fault[f"With a person who has no {source} file"].append(conversation)
    return [
        f"{fault}: {counted(len(names), 'conversation')} ({listing(names, 4)})." for fault, names in by_fault.items()
    ]
