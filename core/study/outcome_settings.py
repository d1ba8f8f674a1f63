"""What `study.toml` says about an outcome."""

import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from convolens.core.readers.text import column_key
from convolens.core.section import AnyCase, Section, Words, as_list

BUILT_IN_OUTCOMES = ("decision", "topic")


class YesNoCoding(Section):
    """Which answers mean yes, where they are not the usual words."""

    positive: Words | None = Field(None, min_length=1)
    negative: Words | None = Field(None, min_length=1)
    at_least: float | None = None

    @model_validator(mode="after")
    def _one_coding(self) -> Self:
        if self.negative and not self.positive:
            raise ValueError("'negative' needs 'positive' too")
        if self.positive and self.at_least is not None:
            raise ValueError("give either 'positive' or 'at_least'")
        return self

    @property
    def listed_answers(self) -> list[str]:
        return [*(self.positive or []), *(self.negative or [])]


def _as_key(value: Any) -> Any:
    """`Yes/no` is `yes_no`."""
    return column_key(value) if isinstance(value, str) else value


class OutcomeSettings(YesNoCoding):
    """One `[outcomes.NAME]`. The kind and the level are inferred where they are not given."""

    column: str | None = Field(None, min_length=1)
    kind: Annotated[Literal["yes_no", "number", "classes"] | None, BeforeValidator(_as_key)] = None
    level: Annotated[Literal["person", "conversation"] | None, AnyCase] = None

    @model_validator(mode="after")
    def _coding_needs_yes_no(self) -> Self:
        if self.kind not in (None, "yes_no") and (self.positive or self.at_least is not None):
            raise ValueError("'positive' and 'at_least' are only for kind = \"yes_no\"")
        return self


def outcome_tables(outcomes: Any) -> Any:
    """`outcomes = ["a", "b"]` stands for an empty table each. Anything but names is left for pydantic to refuse."""
    if not isinstance(outcomes, dict):
        if not all(isinstance(name, str) for name in as_list(outcomes)):
            return outcomes
        outcomes = {name: {} for name in as_list(outcomes)}
    return {_standard_name(name): table for name, table in outcomes.items()}


def _standard_name(name: str) -> str:
    return column_key(name) if column_key(name) in BUILT_IN_OUTCOMES else name.strip()


def outcome_heading(name: str) -> str:
    """The outcome's section, as it is written in `study.toml`."""
    key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
    return f"[outcomes.{key}]"
