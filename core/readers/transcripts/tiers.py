"""Which tiers of an ELAN or Praat file hold speech, and whose."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

from convolens.core.readers.report import FileReport
from convolens.core.readers.text import normalize_text
from convolens.core.readers.transcripts.labels import (
    SILENCE_REMARK,
    labels_are_speakers,
    labels_as_text,
    with_labels_as_speakers,
)
from convolens.core.readers.transcripts.names import split_names
from convolens.core.readers.transcripts.tier_content import Content, Tier
from convolens.core.readers.transcripts.timed_words import join_words
from convolens.core.readers.transcripts.transcript import Conventions, Transcript
from convolens.core.signals.utterance import Utterance, by_speaker, not_overlapping, total_seconds


def _numbered(tiers: list[Tier]) -> list[Tier]:
    """Tiers with one name become `Mary (1)` and `Mary (2)`."""
    totals = Counter(tier.name for tier in tiers)
    seen: Counter[str] = Counter()
    numbered = []
    for tier in tiers:
        seen[tier.name] += 1
        name = f"{tier.name} ({seen[tier.name]})" if totals[tier.name] > 1 else tier.name
        annotations = [replace(annotation, speaker=name) for annotation in tier.annotations]
        numbered.append(replace(tier, name=name, annotations=annotations, aliases={tier.name}))
    return numbered


def _families(tiers: list[Tier]) -> dict[str, list[Tier]]:
    """Each person's tiers, by their owner. A dependent tier goes with the independent one."""
    by_name = {tier.name: tier for tier in tiers}
    families: dict[str, list[Tier]] = {}
    for tier in tiers:
        root = by_name.get(tier.root or tier.name, tier)
        families.setdefault(normalize_text(root.participant or root.person), []).append(tier)
    return families


def _speech_tiers(family: list[Tier]) -> list[Tier]:
    """Of one person's tiers, those that say best what they said."""
    independent = [tier for tier in family if not tier.root]
    without_words = [tier for tier in independent if tier.content is Content.TIMES]
    bare_roots = {tier.name for tier in without_words}
    dependent = [tier for tier in family if tier.root in bare_roots]

    if worded := [tier for tier in independent if tier.content is Content.TEXT]:
        said_to_be_text = any(tier.stated_content is Content.TEXT for tier in worded)
        return worded if said_to_be_text else [*worded, *(tier for tier in without_words if not tier.stated_content)]
    choices = (
        [tier for tier in dependent if tier.content is Content.TEXT and tier.stated_content],
        [tier for tier in dependent if tier.content is Content.TEXT],
        [tier for tier in independent + dependent if tier.content is Content.WORDS],
        without_words,
        [tier for tier in independent if tier.content is Content.PHONES],
    )
    return next(filter(None, choices), [])


def _without_gap_fillers(annotations: list[Utterance]) -> list[Utterance]:
    """A tier that came from Praat has an empty annotation in every pause."""
    ordered = sorted(annotations)
    gapless = all(abs(later.start - earlier.end) < 0.002 for earlier, later in pairwise(ordered))
    if gapless and len(ordered) > 2 and any(annotation.text for annotation in ordered):
        return [annotation if annotation.text else replace(annotation, text=SILENCE_REMARK) for annotation in ordered]
    return ordered


def _utterances(tier: Tier, blanks_may_fill_gaps: bool) -> list[Utterance]:
    annotations = _without_gap_fillers(tier.annotations) if blanks_may_fill_gaps else sorted(tier.annotations)
    remarks = [annotation for annotation in annotations if annotation.text == SILENCE_REMARK]
    said = [annotation for annotation in annotations if annotation.text != SILENCE_REMARK]
    if tier.content is Content.TIMES:
        said = labels_as_text(said)
    elif tier.content is Content.WORDS:
        said = join_words(said)
    elif tier.content is Content.PHONES:
        said = join_words([replace(phone, text="") for phone in said])
    return said + remarks


def _add_family(transcript: Transcript, family: list[Tier], speech: list[Tier], blanks_may_fill_gaps: bool) -> None:
    speech_names = {tier.name for tier in speech}
    has_words = any(tier.content in (Content.TEXT, Content.WORDS) for tier in speech)
    rest = [tier for tier in family if tier.name not in speech_names]
    # A tier of ids or empty segments stands for the tier that holds their words.
    segmentations = [tier for tier in rest if has_words and tier.content is Content.TIMES and not tier.root]
    for tier in speech:
        utterances = _utterances(tier, blanks_may_fill_gaps)
        aliases = {tier.participant, tier.person, *tier.aliases}
        for segmentation in segmentations:
            if segmentation.name == tier.root or (
                len(speech) == 1 and normalize_text(segmentation.person) == normalize_text(tier.person)
            ):
                aliases |= {segmentation.name, segmentation.participant, segmentation.person}
                if len(speech) == 1:
                    untranscribed = not_overlapping(_utterances(segmentation, blanks_may_fill_gaps), utterances)
                    utterances += [replace(segment, speaker=tier.name) for segment in untranscribed]
        transcript.utterances += utterances
        transcript.aliases[tier.name] = sorted(aliases - {""})
        transcript.report.use("tier", tier.name, tier.content.value)
    taken_names = {alias for tier in speech for alias in transcript.aliases[tier.name]}
    for tier in rest:
        if tier.content is Content.TIMES and tier.name in taken_names:
            transcript.report.use("tier", tier.name, "the segments whose words another tier holds")
            continue
        transcript.other_tiers[tier.name] = _utterances(tier, blanks_may_fill_gaps)
        reason = f"it holds {tier.content.value}" if tier.content is Content.ANNOTATION else "it repeats another tier"
        transcript.report.leave_out("tier", [tier.name], reason, total_seconds(tier.annotations))


def _is_anonymous_detail(tier: Tier) -> bool:
    return tier.content in (Content.WORDS, Content.PHONES) and not (tier.person or tier.participant)


def from_tiers(tiers: list[Tier], report: FileReport, conventions: Conventions, from_praat: bool = False) -> Transcript:
    """Each tier of speech is a speaker. The other tiers are set aside, in case the study asks for one by name."""
    report.leave_out("tier", (tier.name for tier in tiers if not tier.annotations), "it is empty")
    tiers = _numbered([tier for tier in tiers if tier.annotations])
    if len(tiers) == 1 and labels_are_speakers(tiers[0].annotations):
        report.use("tier", tiers[0].name, Content.TIMES.value)
        return Transcript(with_labels_as_speakers(tiers[0].annotations), report, conventions)
    families = _families(tiers)
    choices = [_speech_tiers(family) for family in families.values()]
    if any(tier.content is Content.TEXT for speech in choices for tier in speech):
        # `words` and `phones`, which name nobody, belong to the tier that has whole utterances.
        choices = [[tier for tier in speech if not _is_anonymous_detail(tier)] for speech in choices]
    owners = {tier.name: owner for owner, family in families.items() for tier in family}
    transcript = Transcript([], report, conventions, owners=owners)
    for family, speech in zip(families.values(), choices, strict=True):
        _add_family(transcript, family, speech, blanks_may_fill_gaps=not from_praat)
    if len(transcript.speakers) == 1:
        named = split_names([replace(utterance, speaker="") for utterance in transcript.utterances])
        if len({utterance.speaker for utterance in named} - {""}) > 1:
            transcript.utterances = named
            transcript.conventions = replace(conventions, declares_speakers=False, names_once_per_turn=True)
    return transcript


def tiers_of_rows(annotations: list[Utterance], participants: dict[str, str]) -> list[Tier]:
    """From an export in which each row names its tier as the speaker."""
    return [Tier(name, on_tier, participants.get(name, "")) for name, on_tier in by_speaker(annotations).items()]
