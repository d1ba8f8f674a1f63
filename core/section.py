"""What the sections of `study.toml` have in common."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


def as_list(value: Any) -> Any:
    """A single value may be written without the brackets of a list."""
    return value if isinstance(value, list) else [value]


def _as_words(value: Any) -> list[str]:
    return [str(item) for item in as_list(value)]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Words = Annotated[list[str], BeforeValidator(_as_words)]
AnyCase = BeforeValidator(_lower)


class Section(BaseModel):
    """A group of settings that cannot be changed, and that refuses unknown names."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)
