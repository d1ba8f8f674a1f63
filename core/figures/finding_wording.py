"""The findings as sentences, for the command line, the pages, the report and Python alike.

A `row` is one of `OutcomeEffects.overall`. The sentences state associations, and only the timing test names a stretch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from convolens.core.errors import counted
from convolens.core.features.conversation_level import EVERYONE, SPREAD
from convolens.core.features.extractor import STATISTIC_LABELS
from convolens.core.figures.effect_kinds import Association, ShownEffect, shown_effect
from convolens.core.figures.outcome_kinds import shown_outcome
from convolens.core.figures.timeline import Timeline
from convolens.core.figures.verdict_wording import confound_names, covariate_names, is_as_published, p_equals
from convolens.core.figures.wording import capitalised, joined
from convolens.core.inference.effects.constants import POWER, STEP
from convolens.core.results.effect_queries import Behaviour, OutcomeEffects

# Whose behaviour it is: on its own, and in a sentence about people or conversations.
WHOSE = {
    "self": "a person's own",
    "partner": "the partner's",
    "pair": "the pair's",
    EVERYONE: "the average person's",
    SPREAD: "their",
}
WHOSE_IN_CLAIM = WHOSE | {"self": "their own", "partner": "their partner's"}
STATISTIC_PHRASES = {  # Any other statistic is "the median of their own smiling".
    STATISTIC_LABELS["share"]: "{whose} share of {signal}",
    STATISTIC_LABELS["difference"]: "{whose} difference in {signal}",
    STATISTIC_LABELS["correlation"]: "{whose} correlation in {signal}",
}
COMPARISONS = {
    "within": "comparing the conversations of each {unit} with each other",
    "between": "comparing one {unit}'s average with another's",
}
RATE_ENDING = " a minute"  # As in "turns a minute".
MOST_COMPANIONS = 4
MOSTLY_BETWEEN = 0.7  # Of an outcome's variance.
SETS_IN_BRIEF = 3


@dataclass(frozen=True)
class Statement:
    """The `text` on one behaviour, or on the lack of any finding. Then come its `companions`, which can be empty."""

    text: str
    is_finding: bool = False
    is_hypothesis: bool = False
    companions: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.companions}".strip()


def behaviour_phrase(side: str, label: str, whose: dict[str, str] = WHOSE) -> str:
    """`the partner's response latency`, or `the median of the partner's smiling (AU12)`."""
    signal, _, statistic = label.rpartition(", ")
    phrase = f"{whose[side]} {label}"
    if label.endswith(RATE_ENDING):
        phrase = f"{whose[side]} rate of {label.removesuffix(RATE_ENDING)}"
    if signal and statistic in STATISTIC_LABELS.values():
        template = STATISTIC_PHRASES.get(statistic, "the {statistic} of {whose} {signal}")
        phrase = template.format(statistic=statistic, whose=whose[side], signal=signal)
    return f"the spread between people in {phrase}" if side == SPREAD else phrase


def statements(effects: OutcomeEffects) -> list[Statement]:
    """Each hypothesis, and the strongest finding of each set. Without any finding, what that means."""
    rows = effects.overall
    leads_set = rows["finding"] & ~rows["finding_set"].duplicated()
    shown = rows.assign(leads_set=leads_set)[leads_set | rows["hypothesis"]]
    found = [
        Statement(
            behaviour_sentences(effects, row),
            bool(row["finding"]),
            bool(row["hypothesis"]),
            _companions_sentence(effects, row) if row["leads_set"] else "",
        )
        for _, row in shown.sort_values("hypothesis", ascending=False, kind="stable").iterrows()
    ]
    return found if rows["finding"].any() else [*found, Statement(null_sentences(effects))]


def behaviour_sentences(effects: OutcomeEffects, row: pd.Series) -> str:
    """What the tests say of any one behaviour."""
    if pd.isna(row["effect"]):
        text = (
            f"{behaviour_phrase(row['side'], row['label'])} could not be tested for '{effects.outcome}', since it has "
            "too few values or hardly varies."
        )
    elif row["found_by"] == "stretch":
        text = _in_a_stretch(effects, row)
    elif row["found_by"] in COMPARISONS:
        text = _within_or_between(effects, row)
    else:
        text = _over_the_conversation(effects, row)
    text = _in_group(effects, text)
    if row["hypothesis"]:
        status = ", and supported" if holds_overall(row) else ", and not supported"
        if row["finding"] and not holds_overall(row):
            status = ", and not supported overall, but a finding in part"
        text = f"named beforehand{'' if pd.isna(row['effect']) else status}: {text}"
    return capitalised(text)


def holds_overall(row: pd.Series) -> bool:
    """Whether it is a finding by its overall effect, and not only in a stretch, or within or between people."""
    return row["found_by"] in ("overall", "hypothesis")


def _within_or_between(effects: OutcomeEffects, row: pd.Series) -> str:
    kind = shown_effect(effects.summary)
    part = Behaviour.from_row(row).rows_in(effects.split).set_index("level").loc[row["found_by"]]
    comparison = COMPARISONS[row["found_by"]].format(unit=effects.summary["split_by"])
    claim = _claim(effects, row, part["effect"], pd.DataFrame())
    return (
        f"{comparison}, {claim} ({_overall_estimate(kind, part)}; {_adjusted_p(row)}). Within and between taken "
        f"together, the estimate was {_overall_estimate(kind, row)}."
    )


def _in_group(effects: OutcomeEffects, clause: str) -> str:
    return clause if effects.group == "all" else f"in the group '{effects.group}', {clause}"


def _claim(effects: OutcomeEffects, row: pd.Series, effect: float, class_means: pd.DataFrame) -> str:
    behaviour = behaviour_phrase(row["side"], row["label"], WHOSE_IN_CLAIM)
    return shown_effect(effects.summary).claim(Association(behaviour, effect, class_means))


def _adjusted_p(row: pd.Series) -> str:
    is_holm = row["found_by"] == "hypothesis" or (row["hypothesis"] and not row["finding"])
    return f"{'Holm-' if is_holm else ''}adjusted p {p_equals(row['p_adjusted'])}"


def _overall_estimate(kind: ShownEffect, row: pd.Series) -> str:
    return kind.estimate(row["effect"], row["low"], row["high"])


def _stretch_estimate(kind: ShownEffect, row: pd.Series) -> str:
    return kind.estimate(row["stretch_effect"], row["stretch_low"], row["stretch_high"])


def _over_the_conversation(effects: OutcomeEffects, row: pd.Series) -> str:
    if row["finding"]:
        clause = _claim(effects, row, row["effect"], Behaviour.from_row(row).rows_in(effects.class_means))
    else:
        clause = f"{behaviour_phrase(row['side'], row['label'])} was not shown to go with '{effects.outcome}'"
    clause += f" ({_overall_estimate(shown_effect(effects.summary), row)}; {_adjusted_p(row)})"
    if pd.notna(row["stretch_first"]):
        return f"{clause}. {timing_sentence(effects, row)}"
    if row["finding"] and pd.notna(row["timing_p"]):
        return f"{clause}, with no detectable change over the conversation."
    if not row["finding"]:
        return f"{clause}. {_between_caveat(effects, row)}".strip()
    return f"{clause}."


def _between_caveat(effects: OutcomeEffects, row: pd.Series) -> str:
    """Where an outcome hardly changes within people, the overall effect says little about who has more of it."""
    unit = effects.summary["split_by"]
    between = Behaviour.from_row(row).rows_in(effects.split).query("level == 'between'")
    if between.empty:
        return ""
    shares = dict(zip(effects.summary["random_effects"], effects.summary["variance_shares"], strict=True))
    if shares.get(unit, 0) < MOSTLY_BETWEEN:
        return ""
    estimate = _overall_estimate(shown_effect(effects.summary), between.iloc[0])
    return (
        f"That rests on changes within a {unit}, in whom this outcome hardly changes. Between one {unit}'s average and "
        f"another's, the estimate was {estimate}."
    )


def _in_a_stretch(effects: OutcomeEffects, row: pd.Series) -> str:
    """The class means and the overall sign are those of the whole conversation, so neither is used."""
    kind = shown_effect(effects.summary)
    overall = f"Over the whole conversation, the estimate was {_overall_estimate(kind, row)}."
    if not _has_both_estimates(row):
        behaviour = behaviour_phrase(row["side"], row["label"])
        if pd.notna(row["stretch_first"]):
            part = f"part of the conversation ({_adjusted_p(row)}). {timing_sentence(effects, row)}"
        else:
            part = f"a part of the conversation that the test cannot place ({_adjusted_p(row)})."
        return f"{behaviour} went with '{effects.outcome}' in {part} {overall}"
    stretch = stretch_name(effects, row)
    timing_p = f"timing p {p_equals(row['timing_p'])}"
    if abs(kind.size(row["stretch_effect"])) >= abs(kind.size(row["rest_effect"])):
        claim = _claim(effects, row, row["stretch_effect"], pd.DataFrame())
        return (
            f"in {stretch}, {claim} ({_stretch_estimate(kind, row)}; {_adjusted_p(row)}), unlike in the rest of the "
            f"conversation ({kind.with_unit(row['rest_effect'])}; {timing_p}). {overall}"
        )
    claim = _claim(effects, row, row["rest_effect"], pd.DataFrame())
    return (
        f"outside {stretch}, {claim} ({kind.with_unit(row['rest_effect'])}; {_adjusted_p(row)}), unlike within it "
        f"({_stretch_estimate(kind, row)}; {timing_p}). {overall}"
    )


def _has_both_estimates(row: pd.Series) -> bool:
    return bool(row[["stretch_first", "stretch_effect", "rest_effect"]].notna().all())


def stretch_name(effects: OutcomeEffects, row: pd.Series) -> str:
    """`minute 3-4`, `minutes 0-5` or `part 2 of 3`, for a row whose timing test names a stretch."""
    timeline = Timeline.from_settings(effects.summary["settings"])
    first = int(row["stretch_first"])
    count = int(row["stretch_last"]) - first + 1
    return f"{timeline.unit if count == 1 else timeline.units} {timeline.span(first, count)}"


def timing_sentence(effects: OutcomeEffects, row: pd.Series) -> str:
    """What the timing test says of a behaviour."""
    if pd.isna(row["timing_p"]):
        return "Its timing was not tested: that is done for findings and hypotheses that change between intervals."
    timing_p = f"timing p {p_equals(row['timing_p'])}"
    if pd.isna(row["stretch_first"]):
        return f"The association showed no detectable change over the conversation ({timing_p})."
    stretch = stretch_name(effects, row)
    if not _has_both_estimates(row):
        return f"The association differed between {stretch} and the rest of the conversation ({timing_p})."
    kind = shown_effect(effects.summary)
    how, link = _comparison(kind, row)
    return (
        f"The association was {how} in {stretch} ({_stretch_estimate(kind, row)}){link} the rest of the conversation "
        f"({kind.with_unit(row['rest_effect'])}; {timing_p})."
    )


def _comparison(kind: ShownEffect, row: pd.Series) -> tuple[str, str]:
    """How the stretch compares with the rest, and the words that lead to the rest."""
    if not kind.has_sign:
        return ("stronger" if row["stretch_effect"] > row["rest_effect"] else "weaker"), " than in"
    if not holds_overall(row):  # Then the whole conversation has no direction to go by.
        return "different", " from that in"
    columns = ["stretch_effect", "stretch_low", "stretch_high", "rest_effect"]
    stretch, *limits, rest = kind.size(row[columns].to_numpy(float)) * np.sign(kind.size(row["effect"]))
    if max(limits) < 0 < rest:
        return "reversed", ", compared with"
    return ("stronger" if stretch > rest else "weaker"), " than in"


def _companions_sentence(effects: OutcomeEffects, lead: pd.Series) -> str:
    companions = effects.companions(Behaviour.from_row(lead))
    if companions.empty:
        return ""
    phrases = [_companion_phrase(effects, row) for _, row in companions.head(MOST_COMPANIONS).iterrows()]
    if len(companions) > MOST_COMPANIONS:
        phrases.append(f"{len(companions) - MOST_COMPANIONS:,} more")
    lead_in = "A finding that goes" if len(companions) == 1 else "Findings that go"
    return f"{lead_in} with it (r is the correlation with this behaviour): {joined(phrases)}."


def _companion_phrase(effects: OutcomeEffects, row: pd.Series) -> str:
    effect = f"{shown_effect(effects.summary).with_unit(row['effect'])}; " if holds_overall(row) else ""
    correlation = "r unknown" if pd.isna(row["r"]) else f"r = {row['r']:z.2f}"
    return f"{behaviour_phrase(row['side'], row['label'])} ({effect}{correlation})"


def null_sentences(effects: OutcomeEffects) -> str:
    """For an outcome and group without any finding: the effects that are ruled out, and those that could be found."""
    tested = effects.tested
    if tested.empty:
        reason = "since each has too few values or hardly varies"
        return capitalised(_in_group(effects, f"no behaviour could be tested for '{effects.outcome}', {reason}."))
    kind = shown_effect(effects.summary)
    lead = f"no behaviour was shown to go with '{effects.outcome}', of {len(tested):,} tested."
    sentences = [capitalised(_in_group(effects, lead))]
    for_all = kind.beyond(effects.summary["ruled_out"]) if pd.notna(effects.summary["ruled_out"]) else None
    for_typical = kind.beyond(_typical_limit(kind, tested)) if len(tested) > 1 else None
    ruled_out = [f"{for_all} for {'all of them' if len(tested) > 1 else 'it'}"] if for_all else []
    if for_typical:
        ruled_out.append(f"{for_typical} for a typical one")
    if ruled_out:
        sentences.append(f"Over the whole conversation, the 95% intervals rule out {', and '.join(ruled_out)}.")
    between = effects.split[effects.split["level"] == "between"]
    if len(between):
        limit = kind.beyond(_typical_limit(kind, between))
        what = f"rule out {limit} for a typical behaviour" if limit else "rule out next to nothing"
        sentences.append(f"Between one {effects.summary['split_by']}'s average and another's, they {what}.")
    return " ".join([*sentences, power_sentence(effects)])


def _typical_limit(kind: ShownEffect, tested: pd.DataFrame) -> float:
    """The median over the behaviours of the interval's end that is further from no effect."""
    size = float(np.median(np.abs(kind.size(tested[["low", "high"]].to_numpy())).max(axis=1)))
    return float(np.exp(size)) if kind.is_logarithmic else size


def power_sentence(effects: OutcomeEffects) -> str:
    """The smallest effect that the study was likely to find."""
    detectable = effects.summary["detectable"]
    if pd.isna(detectable):
        return f"The study was too small to have an {POWER:.0%} chance of finding an effect of any size."
    return f"The study had an {POWER:.0%} chance of finding {shown_effect(effects.summary).as_noun(detectable)}."


def scope_sentences(effects: OutcomeEffects) -> str:
    """How much was tested, what the tests allow for, and what they do not."""
    summary = effects.summary
    rows = counted(int(summary["n_rows"]), shown_outcome(summary).noun)
    if summary["n"] < summary["n_rows"]:
        rows += f" with {summary['n']:,} independent values"
    findings = int(effects.overall["finding"].sum())
    sentence = f"{counted(findings, 'finding')} among {counted(int(summary['behaviours']), 'behaviour')}, in {rows}"
    if covariates := covariate_names(summary):
        sentence += f", allowing for {joined(covariates)}"
    sentence += "."
    if confounds := confound_names(summary):
        what = "confound, which predicts this outcome and is"
        if len(confounds) > 1:
            what = "confounds, which predict this outcome and are"
        sentence += f" Possible {what} not allowed for: {joined(confounds)}."
    return sentence


def subject_name(effects: OutcomeEffects) -> str:
    """`Outcome liking`, or `Outcome liking, group female`."""
    return f"Outcome {effects.outcome}" + ("" if effects.group == "all" else f", group {effects.group}")


def in_brief(all_statements: Sequence[Statement]) -> tuple[list[Statement], str]:
    """Every hypothesis and the strongest few sets, and a sentence on the others, which can be empty."""
    named = [statement for statement in all_statements if statement.is_hypothesis]
    others = [statement for statement in all_statements if not statement.is_hypothesis]
    left_out = len(others) - SETS_IN_BRIEF
    rest = f"The Findings page and the report have {counted(left_out, 'more set')} of findings." if left_out > 0 else ""
    return named + others[:SETS_IN_BRIEF], rest


def finding_lines(run_effects: Sequence[OutcomeEffects], brief: bool = False) -> list[str]:
    """For each outcome and group, its statements and then their scope."""
    lines = []
    for effects in run_effects:
        shown, rest = in_brief(statements(effects)) if brief else (statements(effects), "")
        lines += [*map(str, shown), f"{subject_name(effects)}: {scope_sentences(effects)} {rest}".strip()]
    return lines


def why_no_effects(run: pd.Series, notes: pd.DataFrame, outcome: str | None = None, group: str | None = None) -> str:
    """Why a run has no tests of single behaviours: at all, or for this outcome and group. `notes` are the run's."""
    if is_as_published(run):
        return (
            "The 'paper' preset keeps the papers' own statistics, which have no test of single behaviours. Run the "
            "study with the 'standard' or 'quick' preset to get findings."
        )
    if "effect_permutations" not in run["settings"]["statistics"]:
        return "An earlier version made this run, and did not test single behaviours. Run the study again for findings."
    notes = notes[notes["step"] == STEP]
    if outcome is not None:
        notes = notes[(notes["outcome"] == outcome) & (notes["decision_group"] == group)]
    if len(notes):
        return " ".join(notes["message"].unique())
    scope = "" if outcome is None else " for this outcome and group"
    return (
        f"This run did not test single behaviours{scope}. Either it was narrowed, and a run of the step 'effects' "
        "gives them, or the Data quality page says what was left out."
    )
