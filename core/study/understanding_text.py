"""An `Understanding` in words. Files that were read alike are described together."""

from collections import defaultdict
from collections.abc import Iterable

from convolens.core.errors import counted, listing, merged_messages
from convolens.core.study.exclusions import Exclusion
from convolens.core.study.outcome_summaries import CovariateSummary, OutcomeSummary, Spread
from convolens.core.study.understanding import FileUse, TimeUse, Understanding

KIND_TITLES = {
    "recordings": "Recordings table",
    "sheet": "Sheet",
    "features": "Features table",
    "ratings": "Ratings table",
    "face": "Face tracks",
    "audio": "Sound",
    "transcript": "Transcripts",
}
OUTCOME_KINDS = {"yes_no": "yes/no", "number": "a number", "classes": "classes"}
USUAL_OUTCOMES = {("decision", "yes_no", "person"), ("topic", "classes", "conversation")}
PLURALS = {"stretch": "stretches"}
NAMED_PARTS = ("column", "sheet", "tier", "speaker", "face", "sound track")  # The same name recurs across files.
MOST_ANSWERS = 12
MOST_ROLES = 8


def describe(understanding: Understanding) -> list[str]:
    lines = [outcome_line(outcome) for outcome in understanding.outcomes]
    lines += [covariate_line(covariate, with_names=True) for covariate in understanding.covariates]
    by_file: dict[str | None, list[Exclusion]] = defaultdict(list)
    for exclusion in understanding.left_out:
        by_file[exclusion.file].append(exclusion)
    for files in _read_alike(understanding.files):
        names = list(dict.fromkeys(file.file for file in files))
        which = names[0] if len(names) == 1 else f"{len(names):,} files such as {names[0]}"
        lines.append(f"{KIND_TITLES[files[0].kind]}: {which} ({files[0].format})")
        lines += [f"  used {line}" for line in _used_lines(files)]
        # A video can serve as both face and sound, and what it lost is told once.
        exclusions = [exclusion for name in names for exclusion in by_file.pop(name, [])]
        lines += [f"  left out {line}" for line in _left_out_lines(exclusions, with_names=True)]
    return lines + _closing_lines(understanding)


def describe_briefly(understanding: Understanding) -> list[str]:
    """For a run's log, without the files' columns and speakers."""
    outcomes = [outcome_line(outcome) for outcome in understanding.outcomes]
    covariates = [covariate_line(covariate, with_names=False) for covariate in understanding.covariates]
    return outcomes + covariates + _data_left_out(understanding) + _closing_lines(understanding)


def lasting_notes(understanding: Understanding) -> list[str]:
    """What a run stores for the Data quality page."""
    time = understanding.time
    discarded = [time_line(time)] if time and round(time.discarded_minutes, 1) else []
    return discarded + _data_left_out(understanding) + understanding.implausible


def _closing_lines(understanding: Understanding) -> list[str]:
    time = [time_line(understanding.time)] if understanding.time else []
    return time + [f"Implausible: {message}" for message in merged_messages(understanding.implausible)]


def _data_left_out(understanding: Understanding) -> list[str]:
    """A sentence for each reason that kept rows, speech or frames out. It names nobody, so a run can store it."""
    data = [
        exclusion
        for exclusion in understanding.left_out
        if exclusion.step == "inputs" and exclusion.part not in ("column", "sheet")
    ]
    return [f"Left out {line}." for line in _left_out_lines(data, with_names=False)]


def outcome_line(outcome: OutcomeSummary) -> str:
    parts = [_spread(outcome.spread, outcome.observed)] if outcome.spread else []
    for name, answers in outcome.coding.items():
        given = "" if set(answers) <= {name} else f" (from {_answers(list(answers))})"
        parts.append(f"{outcome.counts[name]:,} '{name}'{given}")
    if outcome.not_observed:
        parts.append(f"{outcome.not_observed:,} not observed")
    line = f"{_outcome_title(outcome)}: {', '.join(parts)}."
    if len(outcome.counts_by_group) > 1:
        for group, counts in outcome.counts_by_group.items():
            line += f"\n  {group}: " + ", ".join(f"{count:,} '{name}'" for name, count in counts.items())
    return line


def _outcome_title(outcome: OutcomeSummary) -> str:
    if (outcome.name, outcome.kind, outcome.level) in USUAL_OUTCOMES:
        return f"{outcome.name.capitalize()} (column '{outcome.column}')"
    column = "" if outcome.column == outcome.name else f" (column '{outcome.column}')"
    return f"Outcome '{outcome.name}'{column}, {OUTCOME_KINDS[outcome.kind]} for each {outcome.level}"


def covariate_line(covariate: CovariateSummary, with_names: bool) -> str:
    """Categories can be people's names, so a run stores only how many there are."""
    if covariate.spread:
        parts = [_spread(covariate.spread, covariate.observed)]
    elif with_names and len(covariate.counts) <= MOST_ANSWERS:
        parts = [f"{count:,} '{name}'" for name, count in covariate.counts.items()]
    else:
        parts = [
            f"{counted(covariate.observed, 'value')} in {counted(len(covariate.counts), 'category', 'categories')}"
        ]
    if covariate.not_observed:
        parts.append(f"{covariate.not_observed:,} not observed")
    return f"Covariate '{covariate.name}', {covariate.kind}: {', '.join(parts)}."


def _spread(spread: Spread, observed: int) -> str:
    return f"{counted(observed, 'value')} from {spread.lowest:g} to {spread.highest:g} (median {spread.median:g})"


def _answers(answers: list[str]) -> str:
    if len(answers) <= MOST_ANSWERS:
        return listing(answers, MOST_ANSWERS)
    return f"{len(answers)} values, '{answers[0]}' to '{answers[-1]}'"


def time_line(time: TimeUse) -> str:
    share = time.used_minutes / (time.recorded_minutes or 1)
    if time.interval_seconds is None:
        stretches = f"{counted(time.intervals, 'equal part')} of each conversation"
    else:
        stretches = f"{counted(time.intervals, 'interval')} of {time.interval_seconds:g} s"
    if time.whole:
        stretches += " and in each behaviour's mean over the whole conversation"
    line = (
        f"Time: {time.used_minutes:,.1f} of {time.recorded_minutes:,.1f} recorded minutes are used ({share:.0%}), in "
        f"{stretches}."
    )
    if round(time.discarded_minutes, 1):
        where = "in endings of under half an interval" if time.whole else "after the last interval"
        line += f" The {time.discarded_minutes:,.1f} minutes {where} are discarded."
    return line


def _read_alike(files: list[FileUse]) -> list[list[FileUse]]:
    groups: dict[tuple[str, ...], list[FileUse]] = defaultdict(list)
    for file in files:
        is_table = file.conversation is None
        groups[file.kind, file.format, file.file if is_table else ""].append(file)
    return sorted(groups.values(), key=lambda group: list(KIND_TITLES).index(group[0].kind))


def _used_lines(files: list[FileUse]) -> list[str]:
    roles: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for file in files:
        for used in file.used:
            roles[used.part][used.role][used.name] = None
    lines = []
    for part, names_by_role in roles.items():
        if part != "column" and len(names_by_role) > MOST_ROLES:
            names = dict.fromkeys(name for names in names_by_role.values() for name in names)
            uses = [f"{listing(names, 6)} ('check --json' says whose each is)"]
        else:
            uses = [
                listing(names, 6) + ("" if list(names) == [role] else f" as {role}")
                for role, names in names_by_role.items()
            ]
        lines.append(f"{PLURALS.get(part, part + 's')}: {'; '.join(uses)}")
    return lines


def _left_out_lines(exclusions: Iterable[Exclusion], with_names: bool) -> list[str]:
    by_reason: dict[tuple[str, str], list[Exclusion]] = defaultdict(list)
    for exclusion in exclusions:
        by_reason[exclusion.part, exclusion.reason].append(exclusion)
    lines = []
    for (part, reason), alike in by_reason.items():
        names = [name for exclusion in alike for name in exclusion.names]
        count = sum(exclusion.count for exclusion in alike)
        if part in NAMED_PARTS:
            names = list(dict.fromkeys(names))
            count = len(names)
        files = {exclusion.file for exclusion in alike}
        seconds = sum(exclusion.seconds for exclusion in alike)
        details = [f"{seconds:,.1f} s"] if seconds else []
        if with_names and (part in NAMED_PARTS or len(files) == 1):
            details.append(listing(names, 6))
        line = counted(count, part, PLURALS.get(part))
        if details:
            line += f" ({'; '.join(details)})"
        if len(files) > 1 or not with_names:
            line += f" in {counted(len(files), 'file')}"
        lines.append(f"{line}: {reason}")
    return lines
