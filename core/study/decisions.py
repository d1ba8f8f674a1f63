"""Coding the answers in the decision column as yes and no."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from convolens.core.errors import InputError, listing
from convolens.core.readers.text import parse_number
from convolens.core.study.columns import Column, plain_answer
from convolens.core.study.missing import IN_RATINGS, missing_by_code
from convolens.core.study.outcome_settings import YesNoCoding

YES = {"yes", "y", "true", "1", "はい"}
NO = {"no", "n", "false", "0", "いいえ"}
NO_ANSWER = re.compile(r"missing|refused|no (answer|response)|not (applicable|answered)|n/?a|do(n.?t| not) know")


@dataclass(frozen=True)
class CodedDecisions:
    """By row of the recordings table, for the observed decisions: the answer as it was given, and 1 or 0."""

    title: str
    answers: pd.Series
    codes: pd.Series

    def answers_coded(self, code: int) -> dict[str, int]:
        """How often each answer with this code was given, numbers first and in rising order."""
        counts = self.answers[self.codes == code].value_counts()
        order = sorted(counts.index, key=lambda answer: (np.nan_to_num(parse_number(answer), nan=np.inf), answer))
        return {answer: int(counts[answer]) for answer in order}


def code_decisions(
    column: Column,
    settings: YesNoCoding,
    missing_values: list[float] | None,
    noun: str = "decision",
    heading: str = "[decisions]",
) -> CodedDecisions:
    """Each answer as 1 or 0: by `at_least`, else by `positive`, else by SPSS's labels, else by the usual words.

    Messages call an answer a `noun`, and send the user to the section with this `heading`.
    """
    answers = column.cells.map(_normal_answer)
    numbers = answers.map(parse_number).to_numpy(float)
    if settings.negative and missing_values is None:  # Every answer is listed, so none can pass for a no.
        missing_values = []
    answers = answers[~missing_by_code(numbers, missing_values, column.file, column.title, IN_RATINGS)]
    labels = {code: plain_answer(label) for code, label in column.labels.items()}
    if missing_values is None:
        require_real_answers(set(answers), column)
    if settings.at_least is not None:
        yes, no = _split_at(set(answers), settings.at_least)
    elif settings.positive:
        yes, no = _listed(set(answers), labels, settings, column, noun)
        if not settings.negative:
            _require_clear_rest(yes, no, column, noun, heading)
    elif set(labels.values()) & (YES | NO):
        yes, no = _labelled(YES, labels), _labelled(NO, labels)
    else:
        yes, no = YES, NO
    _require_known(answers, yes | no, column, settings, noun, heading)
    shown = answers.map(lambda answer: f"{answer} ({labels[answer]})" if answer in labels else answer)
    return CodedDecisions(column.title, shown, answers.isin(yes).astype(int))


def require_real_answers(answers: set[str], column: Column) -> None:
    """A code can be labelled 'Refused' in SPSS without being declared missing."""
    labels = {code: plain_answer(label) for code, label in column.labels.items()}
    codes = sorted(code for code, label in labels.items() if code in answers and NO_ANSWER.fullmatch(label))
    if codes and not any(np.isnan(parse_number(code)) for code in codes):
        raise InputError(
            f"{column.file.name}: column '{column.title}' holds answers labelled "
            f"{listing(labels[code] for code in codes)}. If they are missing, add this at the top of study.toml, and "
            f"otherwise missing_values = []:\n    missing_values = [{', '.join(codes)}]"
        )


def _normal_answer(text: str) -> str:
    """`4,50` and `4.5` are one answer."""
    number = parse_number(text)
    return plain_answer(text) if np.isnan(number) else f"{number:.15g}"


def _labelled(words: set[str], labels: dict[str, str]) -> set[str]:
    return {code for code, label in labels.items() if label in words}


def _split_at(answers: set[str], threshold: float) -> tuple[set[str], set[str]]:
    yes = {answer for answer in answers if parse_number(answer) >= threshold}
    no = {answer for answer in answers if parse_number(answer) < threshold}
    return yes, no


def _listed(
    answers: set[str], labels: dict[str, str], settings: YesNoCoding, column: Column, noun: str
) -> tuple[set[str], set[str]]:
    def meant(values: list[str]) -> set[str]:
        words = set(map(_normal_answer, values))
        return words | _labelled(words, labels)

    yes = meant(settings.positive or [])
    if answers and not yes & answers:
        raise InputError(
            f"{column.file.name}: no {noun} is {listing(settings.positive or [])}, which study.toml gives as "
            f"'positive'. The column holds {listing(sorted(answers))}."
        )
    if settings.negative:
        no = meant(settings.negative)
        if yes & no:
            raise InputError(f"study.toml: {listing(sorted(yes & no))} is both 'positive' and 'negative'. Keep one.")
        return yes, no
    return yes, answers - yes


def _require_clear_rest(yes: set[str], rest: set[str], column: Column, noun: str, heading: str) -> None:
    """Whatever is not listed as positive counts as no, which must not hide a slip or a mean between two ratings."""
    if len(rest) > 1 and any(np.isnan(parse_number(answer)) for answer in rest):
        raise InputError(
            f"{column.file.name}: beside the positive {noun}s, the column holds {listing(sorted(rest))}. Correct any "
            f"slips, and list the values that mean no as 'negative' under {heading} in study.toml."
        )
    positive = [number for number in map(parse_number, yes) if not np.isnan(number)]
    others = [parse_number(answer) for answer in rest]
    if not positive:
        return
    lowest, highest = min(positive), max(positive)
    is_low_end = not any(number < lowest for number in others) and any(number > highest for number in others)
    between = [number for number in others if number % 1 and number > lowest and not (is_low_end and number > highest)]
    if between:
        shown = listing(f"{number:g}" for number in sorted(between))
        remedy = "list each value that means yes." if is_low_end else f"replace it with:\n    at_least = {lowest:g}"
        raise InputError(
            f"{column.file.name}: column '{column.title}' holds {shown}, "
            f"which would count as no, though {lowest:g} counts as yes. See 'positive' in study.toml, and {remedy}"
        )


def _require_known(
    answers: pd.Series, known: set[str], column: Column, settings: YesNoCoding, noun: str, heading: str
) -> None:
    unknown = answers[~answers.isin(known)].drop_duplicates()
    if settings.at_least is None:
        fault = "is neither yes nor no"
        remedy = f", or under {heading} in study.toml set 'positive' and 'negative', or 'at_least' for a rating"
        if heading == "[decisions]":
            remedy += ". To analyse a rating or classes as they are, add a section [outcomes.decision] instead"
        else:
            remedy += ", or another 'kind'"
    else:
        fault = "is not a number, as 'at_least' needs"
        remedy = ""
    problems = [
        f"{column.places[row]}: the {noun} '{column.cells[row]}' {fault}. Correct it, leave it empty if it was not "
        f"observed{remedy}."
        for row in unknown.index
    ]
    if problems:
        raise InputError(*problems)
