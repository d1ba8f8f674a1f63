"""Which of a transcript's speakers is which participant."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from convolens.core import limits
from convolens.core.errors import InputError, Problems, listing
from convolens.core.readers.advice import toml_text
from convolens.core.readers.text import normalize_text
from convolens.core.readers.transcripts.labels import with_labels_as_speakers
from convolens.core.readers.transcripts.settings import Transcripts, lines_to_add
from convolens.core.readers.transcripts.similar_names import contains_name, is_slip, loose_name
from convolens.core.readers.transcripts.tags import spoken
from convolens.core.readers.transcripts.transcript import Transcript, report_left_out
from convolens.core.signals.utterance import UNNAMED, Utterance, by_speaker, not_overlapping, total_seconds

MOST_UNNAMED = 0.05  # The share of speech that may be nobody's without the study saying so.
LIKELY_PATTERNS = (r"^(.+)[._ -]\d+$", r"([^\W\d_]+)", r"(\d+)")


@dataclass(frozen=True)
class Claim:
    """A row of the recordings table that names this transcript."""

    participant: str
    speaker: str | None = None

    @property
    def name(self) -> str:
        return self.speaker or self.participant


@dataclass(frozen=True)
class Assignment:
    """Each participant's utterances, and those of any other voices."""

    by_participant: dict[str, list[Utterance]]
    bystanders: list[Utterance]


def _speech(utterances: list[Utterance]) -> list[Utterance]:
    return [utterance for utterance in utterances if not utterance.text or spoken(utterance.text)]


def _labels_name_people(transcript: Transcript, claims: list[Claim]) -> bool:
    """As where Audacity's labels are `Ann` and `Ben`."""
    labels = {normalize_text(utterance.text) for utterance in transcript.utterances}
    wanted = {normalize_text(claim.name) for claim in claims}
    are_short = len(labels) <= limits.PEOPLE_IN_CONVERSATION and all(len(label.split()) <= 4 for label in labels)
    return len(transcript.speakers) <= 1 and are_short and bool(wanted & labels)


class SpeakerMatcher:
    """Matches the people who share one transcript to its speakers, and adds the result to its report."""

    def __init__(self, path: Path, transcript: Transcript, claims: list[Claim], settings: Transcripts) -> None:
        if _labels_name_people(transcript, claims):
            transcript = replace(transcript, utterances=with_labels_as_speakers(transcript.utterances))
        self.path = path
        self.transcript = transcript
        self.claims = claims
        self.settings = settings
        self.speakers = transcript.speakers
        self.utterances = by_speaker(transcript.utterances)

    def assign(self) -> Assignment:
        """Give each participant their utterances. A speaker who is missing or in doubt is an `InputError`."""
        taken = self._claimed_speakers()
        available = self.transcript.other_tiers | self.utterances
        by_participant = {participant: list(available.get(speaker, [])) for speaker, participant in taken.items()}
        report = self.transcript.report
        for speaker, participant in taken.items():
            report.use("speaker", speaker or "(no name)", f"participant {participant}")
            if speaker in self.transcript.other_tiers:
                report.left_out = [left for left in report.left_out if (left.part, left.names) != ("tier", [speaker])]
        bystanders = self._settle_unnamed(taken, by_participant) + self._settle_unclaimed(taken, by_participant)
        return Assignment(
            {participant: sorted(said) for participant, said in by_participant.items()}, sorted(bystanders)
        )

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self.path.name}: {problem}")

    def _claimed_speakers(self) -> dict[str, str]:
        """The participant of each speaker that has one."""
        problems = Problems()
        taken: dict[str, str] = {}
        for claim in self.claims:
            with problems.collect():
                other = taken.setdefault(self._speaker_for(claim), claim.participant)
                if other != claim.participant:
                    raise self._error(f"'{other}' and '{claim.participant}' have the same 'speaker'. Correct one.")
        problems.raise_errors()
        return taken

    def _speaker_for(self, claim: Claim) -> str:
        """By name, by another name, by either without punctuation, or as the only one in a file of their own."""
        names = [name for name in (*self.utterances, *self.transcript.other_tiers) if name not in UNNAMED]
        if claim.name in names:
            return claim.name
        aliases = self.transcript.aliases
        for plain in (normalize_text, loose_name):
            wanted = plain(claim.name)
            if named := [name for name in names if plain(name) == wanted]:
                return named[0]
            also_named = [name for name in self.speakers if wanted in map(plain, aliases.get(name, ()))]
            if len(also_named) > 1:
                raise self._error(
                    f"'{claim.name}' could be any of {listing(also_named, 12)}. Put the one with their words in the "
                    "'speaker' column of the recordings table, or name the others in study.toml:"
                    + lines_to_add(f"ignore_speakers = [{', '.join(map(toml_text, also_named[1:12]))}]")
                )
            if also_named:
                return also_named[0]
        if len(self.claims) == 1 and len(self.speakers) == 1 and claim.speaker is None:
            return self.speakers[0]
        if len(self.claims) == 1 and not self.speakers and any(name in self.utterances for name in UNNAMED):
            return ""
        raise self._not_found(claim, names)

    def _not_found(self, claim: Claim, names: list[str]) -> InputError:
        if not names:
            unused = [name for left in self.transcript.report.left_out if left.part == "column" for name in left.names]
            if not unused:
                return self._error("several people share this transcript, but it names no speakers. Add their names.")
            return self._error(
                f"several people share this transcript, but no speakers were recognised. Its other headers are "
                f"{listing(unused, 20)}. If one holds the speakers, name it in study.toml:"
                + lines_to_add(f"speaker = {toml_text(unused[0])}")
            )
        problem = (
            f"there is no speaker '{claim.name}'; it has {listing(names, 12)}. "
            f"Put the right one for '{claim.participant}' in the 'speaker' column of the recordings table."
        )
        if pattern := self._likely_pattern(claim, names):
            problem += " If only a part of each names the person, say which in study.toml:"
            problem += lines_to_add(f"speaker_pattern = '{pattern}'")
        return self._error(problem)

    def _likely_pattern(self, claim: Claim, names: list[str]) -> str | None:
        parts = {
            pattern: {normalize_text(match[1]) for name in names if (match := re.search(pattern, name[:200]))}
            for pattern in LIKELY_PATTERNS
        }
        giving_name = [pattern for pattern in parts if normalize_text(claim.name) in parts[pattern]]
        giving_fewer = [pattern for pattern in parts if 1 < len(parts[pattern]) <= len(names) / 2]
        return next(iter(giving_name or giving_fewer), None)

    def _settle_unnamed(self, taken: dict[str, str], by_participant: dict[str, list[Utterance]]) -> list[Utterance]:
        """They belong to the person who has the file to themselves. Otherwise they are returned as nobody's."""
        unnamed = [utterance for name in UNNAMED if name not in taken for utterance in self.utterances.get(name, [])]
        is_alone = len(by_participant) == 1 and set(self.speakers) <= set(taken)
        if is_alone and self.settings.unnamed != "ignore":
            by_participant[self.claims[0].participant] += unnamed
            return []
        lost = _speech(unnamed)
        if not self.settings.unnamed and total_seconds(lost) > MOST_UNNAMED * total_seconds(self.transcript.utterances):
            raise self._error(
                f"'{total_seconds(lost):.1f}' s of speech have no speaker, the first at '{min(lost).start:g}' s. "
                "Name them, or say in study.toml that the last speaker goes on, or that they are nobody's:"
                + lines_to_add('unnamed = "previous"  # or "ignore"')
            )
        report_left_out(self.transcript.report, lost, "it has no speaker")
        return unnamed

    def _settle_unclaimed(self, taken: dict[str, str], by_participant: dict[str, list[Utterance]]) -> list[Utterance]:
        """Returns the utterances of those who really are someone else."""
        report = self.transcript.report
        declared = self.transcript.conventions.declares_speakers
        spans = {(utterance.start, utterance.end) for said in by_participant.values() for utterance in said}
        problems = Problems()
        bystanders = []
        for name, utterances in self.utterances.items():
            if name in taken or name in UNNAMED:
                continue
            ignored = name in self.transcript.ignored
            same = [speaker for speaker in taken if loose_name(speaker) == loose_name(name)]
            if len(same) == 1 and not declared and not ignored:
                by_participant[taken[same[0]]] += utterances
                report.use("speaker", name, f"participant {taken[same[0]]}")
                continue
            similar = self._similar_speaker(name, list(taken))
            coinciding = sum((utterance.start, utterance.end) in spans for utterance in utterances)
            coincides = coinciding >= 0.8 * len(utterances)
            if coincides or (declared and similar and _accompanies(utterances, by_participant[taken[similar]])):
                report.leave_out("tier", [name], "it annotates a participant's speech", total_seconds(utterances))
                continue
            if similar and not ignored and _speech(utterances):
                problems.errors += self._may_be_same(name, similar).problems
            reason = "it is in ignore_speakers" if ignored else "no participant is this speaker"
            report.leave_out("speaker", [name], reason, total_seconds(_speech(utterances)))
            bystanders += utterances
        problems.raise_errors()
        return bystanders

    def _similar_speaker(self, name: str, claimed: list[str]) -> str | None:
        """The participant's speaker of which this one may be a slip, another name, or a further tier."""
        owners = self.transcript.owners
        same_owner = [speaker for speaker in claimed if name in owners and owners.get(speaker) == owners[name]]
        if len(same_owner) == 1:
            return same_owner[0]
        typed_each_time = not self.transcript.conventions.declares_speakers
        for speaker in filter(None, claimed):
            if (
                contains_name(name, speaker)
                or contains_name(speaker, name)
                or (typed_each_time and is_slip(name, speaker))
            ):
                return speaker
        return None

    def _may_be_same(self, name: str, claimed: str) -> InputError:
        return self._error(
            f"the speaker '{name}' is no participant, but may be the same person as '{claimed}'. "
            "Correct the file, or add one of these lines to study.toml:"
            + lines_to_add(
                f"same_speaker = [[{toml_text(claimed)}, {toml_text(name)}]]  # if so",
                f"ignore_speakers = [{toml_text(name)}]  # if not",
            )
        )


def _accompanies(annotations: list[Utterance], speech: list[Utterance]) -> bool:
    """Nobody says two things at once, so a tier that often runs beside a person's speech is not more of it."""
    return len(not_overlapping(annotations, speech)) < 0.8 * len(annotations)
