"""A column's cells as numbers or as categories. Outcomes and covariates are read alike."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from convolens.core import limits
from convolens.core.errors import InputError, counted, listing
from convolens.core.readers.text import normalize_text, parse_number
from convolens.core.study.columns import Column, plain_answer
from convolens.core.study.decisions import require_real_answers
from convolens.core.study.missing import IN_RATINGS, missing_by_code

_NUMBER = r"(?P<number>[+−-]?\d+(?:[.,]\d+)?)"
NUMBER_WITH_WORDS = (
    re.compile(rf"{_NUMBER}(?:\s*[-–—=:.)(]+\s*|\s+|(?=%))(?P<words>(?:[^\W\d_]|%)\D*)"),  # 5 - very much
    re.compile(rf"(?P<words>[^\W\d_]\D*?)\s*\({_NUMBER}\)"),  # Very much (5)
)
WHOLE_WITH_POINT = re.compile(r"^(\d+)[.,]0$")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
SCALE_WORDS = re.compile(
    r"\b((dis)?agree|(dis|un)?satisfied|(un)?likely|strongly|very|extremely|somewhat|slightly|moderate(ly)?|at all|"
    r"a little|a lot|never|rarely|sometimes|often|always|poor|fair|good|excellent|low|high|mild|severe)\b"
)


def one_spelling(values: pd.Series) -> pd.Series:
    """`Female` and `female` become whichever is more common; in a tie, the shorter and then the lower-case one."""
    counts = Counter(sorted(sorted(values, reverse=True), key=len))
    spellings: dict[str, str] = {}
    for value, _ in counts.most_common():
        spellings.setdefault(plain_answer(value), value)
    return values.map({value: spellings[plain_answer(value)] for value in counts})


def without_none(column: Column) -> Column:
    """`None` can be a category, but among numbers, or beside yes and no, it is a missing value."""
    return replace(column, cells=column.cells[column.cells.map(normalize_text) != "none"])


def with_bare_numbers(column: Column) -> Column:
    """`5 - very much` becomes 5, with `very much` as its label, as in an SPSS file.

    Words that go with several numbers are a unit. Unless every cell has that unit, the cells stay as they are.
    """
    worded = {}
    for cell in column.cells.unique():
        if match := next(filter(None, (pattern.fullmatch(cell) for pattern in NUMBER_WITH_WORDS)), None):
            worded[cell] = (f"{parse_number(match['number']):.15g}", match["words"].rstrip(")").strip())
    meanings = {(number, plain_answer(words)) for number, words in worded.values()}
    wordings = {words for _, words in meanings}
    is_unit = len(wordings) == 1 and len(meanings) > 1
    is_scale = len(meanings) == len(wordings) == len({number for number, _ in meanings})
    if not worded or not (is_unit or is_scale):
        return column
    cells = column.cells.map(lambda cell: worded[cell][0] if cell in worded else cell)
    return replace(column, cells=cells, labels=column.labels if is_unit else dict(worded.values()) | column.labels)


def parsed(cells: pd.Series) -> pd.Series:
    """The number in each cell, or NaN."""
    return cells.map({cell: parse_number(cell) for cell in cells.unique()}).astype(float)


def is_mostly_numbers(column: Column) -> bool:
    """Most of its cells, or most of its different values, as on a scale with words at its ends."""
    is_number = parsed(column.cells).notna()
    return is_number.mean() > 0.5 or is_number[~column.cells.duplicated()].mean() > 0.5


def sounds_like_scale(words: Iterable[str]) -> bool:
    return any(SCALE_WORDS.search(normalize_text(text)) for text in words)


def names_categories(column: Column, numbers: pd.Series) -> bool:
    """Whether each of these numbers has a label, and the labels do not sound like the points of a scale."""
    labels = [column.labels.get(f"{number:.15g}", "") for number in numbers.unique()]
    return all(labels) and not sounds_like_scale(labels)


def numbers_of(column: Column, missing_values: list[float] | None, other_remedy: str) -> pd.Series:
    """By row, the numbers that were observed. `other_remedy` says what to do if the column holds categories."""
    numbers = parsed(column.cells)
    stray = column.cells[~(numbers.abs() <= limits.LARGEST_VALUE)].drop_duplicates()
    if not stray.empty:
        raise InputError(
            *(
                f"{column.places[row]}: '{column.title}' should be a number, but is '{cell[:60]}'. Correct it, or "
                f"leave it empty if it was not observed. {other_remedy}"
                for row, cell in stray.head(50).items()
            )
        )
    _require_decimal_commas(column)
    numbers = numbers[~missing_by_code(numbers.to_numpy(), missing_values, column.file, column.title, IN_RATINGS)]
    if missing_values is None and column.labels:
        require_real_answers({f"{number:.15g}" for number in numbers}, column)
    return numbers


def _require_decimal_commas(column: Column) -> None:
    """`1,250` is 1.25 to some people and 1250 to others."""
    with_comma = column.cells[[("," in cell) for cell in column.cells]]
    if not with_comma.empty and column.separator != ";" and all(map(THOUSANDS.fullmatch, with_comma)):
        raise InputError(
            f"{column.places[with_comma.index[0]]}: '{column.title}' is '{with_comma.iloc[0]}', whose comma could "
            "mean thousands. Use a decimal point, and no thousands separator."
        )


def categories_of(column: Column, missing_values: list[float] | None) -> pd.Series:
    """By row, the categories that were observed, each in one spelling. A code becomes its label."""
    cells = column.cells[~parsed(column.cells).isin(missing_values or [])]
    codes = cells.map(lambda cell: WHOLE_WITH_POINT.sub(r"\1", cell))
    return one_spelling(codes.map(lambda code: column.labels.get(code, code)))


def has_too_many_categories(categories: pd.Series, most: int) -> bool:
    """Free text and ids have nearly as many as there are rows."""
    distinct = categories.nunique()
    return distinct > most or (distinct > 5 and distinct > 0.75 * len(categories))


def too_many_categories(column: Column, categories: pd.Series, most: int, remedy: str) -> InputError:
    return InputError(
        f"{column.file.name}: column '{column.title}' has {categories.nunique():,} different values among "
        f"{len(categories):,}, such as {listing(cell[:30] for cell in categories.unique()[:3])}. Categories must "
        f"recur, and the limit is {most}. {remedy}"
    )


def doubtful_codes(column: Column, numbers: pd.Series, missing_values: list[float] | None) -> list[str]:
    """A warning for each of the `missing_values` that lies among the observed `numbers`, as 99 does from 0 to 100."""
    all_numbers = parsed(column.cells)
    return [
        f"{column.file.name}: in '{column.title}', {code:g} counts as missing in {counted(count, 'row')}, though it "
        "lies among the other values. If it is a real value there, take it out of missing_values, and empty the "
        "cells that are missing instead."
        for code in missing_values or []
        if numbers.min() < code < numbers.max() and (count := int(np.sum(all_numbers == code)))
    ]
