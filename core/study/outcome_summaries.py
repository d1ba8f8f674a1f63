"""How the outcomes and covariates were read, as `convolens check` shows it."""

import pandas as pd
from pydantic import BaseModel

from convolens.core.study.decisions import CodedDecisions
from convolens.core.study.outcomes import ClassesOutcome, Level, Outcome
from convolens.core.study.study import Study

ANSWER_CODES = {"yes": 1, "no": 0}


class Spread(BaseModel):
    """Of the observed numbers."""

    lowest: float
    median: float
    highest: float
    distinct: int

    @classmethod
    def from_numbers(cls, numbers: pd.Series) -> "Spread":
        return cls(lowest=numbers.min(), median=numbers.median(), highest=numbers.max(), distinct=numbers.nunique())


class OutcomeSummary(BaseModel):
    """The counts are of conversations for a conversation's outcome, and otherwise of rows.

    `coding` has, for each class, the answers that were taken for it and how often each was given. A number has a
    `spread` instead.
    """

    name: str
    column: str
    kind: str
    level: Level
    observed: int
    not_observed: int
    coding: dict[str, dict[str, int]] = {}
    counts: dict[str, int] = {}
    counts_by_group: dict[str, dict[str, int]] = {}
    spread: Spread | None = None


class CovariateSummary(BaseModel):
    """A numeric covariate has a `spread`, and a categorical one the `counts` of its rows."""

    name: str
    kind: str
    observed: int
    not_observed: int
    counts: dict[str, int] = {}
    spread: Spread | None = None


def outcome_summaries(study: Study) -> list[OutcomeSummary]:
    """In the order of the study's outcomes."""
    titles = {declared.outcome.name: declared.title for declared in study.declared_outcomes}
    answers = {declared.outcome.name: declared.answers for declared in study.declared_outcomes}
    if study.decisions:
        titles["decision"] = study.decisions.title
        answers["decision"] = study.decisions
    if study.topic_title:
        titles["topic"] = study.topic_title
    return [
        _summary(outcome, study.rows, titles[outcome.name], answers.get(outcome.name)) for outcome in study.outcomes
    ]


def _summary(outcome: Outcome, rows: pd.DataFrame, title: str, answers: CodedDecisions | None) -> OutcomeSummary:
    if outcome.level == "conversation":
        rows = rows.drop_duplicates("conversation")
    values = rows[outcome.column]
    summary = OutcomeSummary(
        name=outcome.name,
        column=title,
        kind=outcome.kind,
        level=outcome.level,
        observed=values.count(),
        not_observed=values.isna().sum(),
    )
    if answers:
        summary.coding = {answer: answers.answers_coded(code) for answer, code in ANSWER_CODES.items()}
        summary.counts = _yes_and_no(values)
        if outcome.level == "person":
            summary.counts_by_group = {group: _yes_and_no(codes) for group, codes in values.groupby(rows["group"])}
    elif isinstance(outcome, ClassesOutcome):
        summary.counts = _counts(values)
        summary.coding = {name: {name: count} for name, count in summary.counts.items()}
    else:
        summary.spread = Spread.from_numbers(values)
    return summary


def _yes_and_no(codes: pd.Series) -> dict[str, int]:
    return {answer: int((codes == code).sum()) for answer, code in ANSWER_CODES.items()}


def _counts(categories: pd.Series) -> dict[str, int]:
    return {name: int(count) for name, count in sorted(categories.value_counts().items())}


def covariate_summaries(study: Study) -> list[CovariateSummary]:
    """Of the declared covariates that have a value."""
    summaries = []
    for name, values in study.covariates.dropna(axis=1, how="all").items():
        is_numeric = pd.api.types.is_float_dtype(values)
        summary = CovariateSummary(
            name=name,
            kind="numeric" if is_numeric else "categorical",
            observed=values.count(),
            not_observed=values.isna().sum(),
            counts={} if is_numeric else _counts(values),
            spread=Spread.from_numbers(values) if is_numeric else None,
        )
        summaries.append(summary)
    return summaries
