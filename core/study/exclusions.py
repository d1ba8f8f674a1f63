"""What a run leaves out."""

from typing import Literal

from pydantic import BaseModel


class Exclusion(BaseModel):
    """Parts of a file, or a conversation or a decision, with the reason. `names` has every one of the parts."""

    step: Literal["inputs", "intervals", "decisions", "outcomes", "topics", "transfer"]
    part: str
    reason: str
    file: str | None = None
    conversation: str | None = None
    participant: str | None = None
    names: list[str] = []
    count: int = 1
    seconds: float = 0.0
