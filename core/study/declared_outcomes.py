"""The outcomes that `study.toml` declares: their kind, their level and their values."""

from dataclasses import dataclass, replace

import pandas as pd

from convolens.core import limits
from convolens.core.errors import InputError, Problems, listing
from convolens.core.study import values as reading
from convolens.core.study.columns import Column, plain_answer
from convolens.core.study.decisions import NO, YES, CodedDecisions, code_decisions, require_real_answers
from convolens.core.study.missing import IN_RATINGS, missing_by_code
from convolens.core.study.outcome_settings import OutcomeSettings, outcome_heading
from convolens.core.study.outcomes import ClassesOutcome, Level, NumberOutcome, Outcome, YesNoOutcome

MOSTLY = 0.8  # With this share of yes and no, any other answer is a slip and not a third class.
FEWEST_SCALE_POINTS = 5  # Fewer codes, each with a label that is not a scale's, are classes.
MOST_SCALE_POINTS = 11


@dataclass(frozen=True)
class DeclaredOutcome:
    """`values` are by row of the recordings table, where observed. `answers` says how a yes/no outcome was coded."""

    outcome: Outcome
    title: str
    values: pd.Series
    answers: CodedDecisions | None = None


def read_outcome(
    name: str,
    column: Column,
    settings: OutcomeSettings,
    conversations: pd.Series,
    missing_values: list[float] | None,
    problems: Problems,
) -> DeclaredOutcome:
    """Read one declared outcome, and infer whatever its settings leave open.

    Parameters
    ----------
    name
        The outcome's name.
    column
        Its cells.
    settings
        What `study.toml` says about it.
    conversations
        The conversation of each row of the recordings table.
    missing_values
        The numbers that stand for no answer.
    problems
        Gets the warnings. Errors are raised.
    """
    heading = outcome_heading(name)
    answers = None
    as_numbers = reading.with_bare_numbers(reading.without_none(column))
    kind = settings.kind or _inferred_kind(as_numbers, settings, missing_values, heading)
    if kind == "yes_no":
        answers = _coded(name, column, as_numbers, settings, missing_values)
        values = answers.codes.astype(float)
    elif kind == "number":
        values = reading.numbers_of(as_numbers, missing_values, _if_classes(heading))
        problems.warnings += reading.doubtful_codes(as_numbers, values, missing_values)
    else:
        values = _classes(column, missing_values)
    if values.empty:
        raise InputError(
            f"{column.file.name}: the outcome '{column.title}' has no value for any recording. Fill it in, or remove "
            f"{heading} from study.toml."
        )

    if not settings.kind:
        problems.warnings += _doubts_about_kind(kind, as_numbers, values, heading)

    is_recoded = settings.positive or settings.at_least is not None  # A 4 and a 5 differ, though both can be yes.
    level = settings.level or _inferred_level(answers.answers if answers and is_recoded else values, conversations)
    if level == "conversation":
        values = _shared_within_conversations(values, conversations, column, heading)
    outcome: Outcome
    if kind == "yes_no":
        outcome = YesNoOutcome(name, "decision" if name == "decision" else "answer", level)
    elif kind == "number":
        outcome = NumberOutcome(name, "rating" if _is_rating(values) else "value", level)
    else:
        observations = values.groupby(conversations).first() if level == "conversation" else values
        if reading.has_too_many_categories(observations, limits.CLASSES):
            remedy = "Merge them into a few classes, or if they are numbers, write them without units or separators."
            raise reading.too_many_categories(column, observations, limits.CLASSES, remedy)
        noun = "conversation" if level == "conversation" else "answer"
        outcome = ClassesOutcome(name, noun, level, class_names=tuple(sorted(values.unique())))
    return DeclaredOutcome(outcome, column.title, values, answers)


def _if_classes(heading: str) -> str:
    return f'If these are classes, set kind = "classes" under {heading} in study.toml.'


def _inferred_kind(column: Column, settings: OutcomeSettings, missing_values: list[float] | None, heading: str) -> str:
    if settings.positive or settings.at_least is not None:
        return "yes_no"
    cells = column.cells[~reading.parsed(column.cells).isin(missing_values or [])]
    answers = cells.map(plain_answer)
    is_numbers = reading.parsed(cells).notna()
    is_yes_or_no = answers.isin(YES | NO)
    if not is_numbers.all() and (is_yes_or_no.all() or (is_yes_or_no & ~is_numbers).mean() >= MOSTLY):
        return "yes_no"
    if not reading.is_mostly_numbers(replace(column, cells=cells)):
        return "classes"

    numbers = reading.numbers_of(column, missing_values, _if_classes(heading))
    labels = {plain_answer(column.labels.get(f"{number:.15g}", "")) for number in numbers.unique()}
    if labels <= YES | NO:
        return "yes_no"
    if numbers.nunique() < FEWEST_SCALE_POINTS and reading.names_categories(column, numbers):
        return "classes"
    return "yes_no" if numbers.nunique() == 2 or numbers.isin([0, 1]).all() else "number"


def _doubts_about_kind(kind: str, column: Column, values: pd.Series, heading: str) -> list[str]:
    """Warnings, where the words in a column leave open whether it is a scale."""
    if kind == "yes_no" or values.nunique() < 3:
        return []
    start = f"{column.file.name}: '{column.title}' is read as"
    if kind == "number":
        if not reading.names_categories(column, values):
            return []
        return [f"{start} a number, though each of its values has a name. {_if_classes(heading)}"]
    if reading.is_mostly_numbers(column):
        return [f'{start} classes. If its numbers are a scale, set kind = "number" under {heading} in study.toml.']
    if reading.sounds_like_scale(values.unique()):
        return [f"{start} classes, which have no order. If it is a scale, number its answers, as in '5 - agree'."]
    return []


def _coded(
    name: str, column: Column, as_numbers: Column, settings: OutcomeSettings, missing_values: list[float] | None
) -> CodedDecisions:
    """As decisions are coded, except that of two numbers the higher is yes."""
    heading = outcome_heading(name)
    listed = {plain_answer(answer) for answer in [*(settings.positive or []), *(settings.negative or [])]}
    if listed & set(column.cells.map(plain_answer)) - set(as_numbers.cells.map(plain_answer)):
        as_numbers = column if "none" in listed else reading.without_none(column)  # Answers are listed as typed.
    has_coding = settings.positive or settings.at_least is not None
    has_labels = {plain_answer(label) for label in as_numbers.labels.values()} & (YES | NO)
    if not has_coding and not has_labels and reading.parsed(as_numbers.cells).notna().all():
        numbers = reading.numbers_of(as_numbers, missing_values, _if_classes(heading))
        if numbers.nunique() == 2:
            settings = settings.model_copy(update={"at_least": numbers.max()})
    return code_decisions(as_numbers, settings, missing_values, noun="answer", heading=heading)


def _classes(column: Column, missing_values: list[float] | None) -> pd.Series:
    missing_by_code(reading.parsed(column.cells).to_numpy(), missing_values, column.file, column.title, IN_RATINGS)
    classes = reading.categories_of(column, missing_values)
    if missing_values is None:
        require_real_answers(set(column.cells), column)
    return classes


def _is_rating(numbers: pd.Series) -> bool:
    return bool((numbers % 1 == 0).all() and numbers.max() - numbers.min() < MOST_SCALE_POINTS)


def _inferred_level(values: pd.Series, conversations: pd.Series) -> Level:
    """One value in each conversation is not enough: it can be the patient's, whose therapist gave none."""
    by_conversation = values.groupby(conversations)
    is_repeated = (by_conversation.size() > 1).mean() > 0.5
    return "conversation" if is_repeated and (by_conversation.nunique() == 1).all() else "person"


def _shared_within_conversations(
    values: pd.Series, conversations: pd.Series, column: Column, heading: str
) -> pd.Series:
    """A value typed once holds for the whole conversation."""
    by_conversation = values.groupby(conversations)
    distinct = by_conversation.nunique()
    errors = []
    for conversation in distinct.index[distinct > 1][:50]:
        rows = by_conversation.get_group(conversation).drop_duplicates().index
        errors.append(
            f"{column.places[rows[1]]}: conversation '{conversation}' has more than one '{column.title}': "
            f'{listing(column.cells[rows])}. Give it one, or set level = "person" under {heading} in study.toml.'
        )
    if errors:
        raise InputError(*errors)
    return conversations.map(by_conversation.first()).dropna()
