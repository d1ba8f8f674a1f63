"""Covariates: each is a column of numbers or of categories."""

import re

import pandas as pd

from convolens.core import limits
from convolens.core.errors import InputError, Problems
from convolens.core.readers.text import column_key
from convolens.core.study import values as reading
from convolens.core.study.columns import Column
from convolens.core.study.settings import Settings

IN_ROWS = ("conversation", "participant", "group", "cluster", "topic", "decision")  # `Study.rows` has these already.
CODE_TITLES = re.compile(
    r"(\w+_)?(site|lab|session|experimenter|condition|cond|batch|room|cohort|school|clinic|therapist|interviewer|"
    r"country|ethnicity|event|team)_?(id|no|nr|num|number|code)?"
)
COUNT_TITLES = re.compile(r"(.+_)?(n|num|number|years|months|weeks|days|minutes|time|in|at|with|per|since|of)_.+")


def read_covariate(column: Column, settings: Settings, problems: Problems) -> pd.Series:
    """By row of the recordings table, where it was observed: floats for a numeric covariate, and text otherwise."""
    key = column_key(column.title)
    as_numbers = reading.with_bare_numbers(reading.without_none(column))
    is_continuous = key in map(column_key, settings.continuous)
    is_categorical = key in map(column_key, settings.categorical) or not (is_continuous or _is_numeric(as_numbers))
    if is_categorical:
        values = reading.categories_of(column, settings.missing_values).astype("str")
        if reading.has_too_many_categories(values, limits.CATEGORIES):
            remedy = "Merge them, or if they are numbers, write them as such and list it as 'continuous' in study.toml."
            raise reading.too_many_categories(column, values, limits.CATEGORIES, remedy)
    else:
        remedy = f'If these are categories, put categorical = ["{column.title}"] at the top of study.toml.'
        values = reading.numbers_of(as_numbers, settings.missing_values, remedy)
        problems.warnings += reading.doubtful_codes(as_numbers, values, settings.missing_values)
    if values.empty:
        raise InputError(
            f"{column.file.name}: the covariate '{column.title}' has no value for any recording. Fill it in, or take "
            "it out of 'covariates' in study.toml."
        )
    return values


def _is_numeric(column: Column) -> bool:
    """Whole numbers are codes under a title such as `site`, and where each one's label names a category."""
    if not reading.is_mostly_numbers(column):
        return False
    numbers = reading.parsed(column.cells).dropna()
    key = column_key(column.title)
    has_code_title = CODE_TITLES.fullmatch(key) and not COUNT_TITLES.fullmatch(key)
    are_codes = (numbers % 1 == 0).all() and (has_code_title or reading.names_categories(column, numbers))
    return not are_codes
