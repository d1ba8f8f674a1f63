"""Something that a run noticed, for its log and its results."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A `message` from a `step`, and the outcome and group that it concerns, if any."""

    step: str
    message: str
    outcome: str | None = None
    group: str | None = None

    @property
    def line(self) -> str:
        subjects = [self.outcome] if self.outcome not in (None, "decision") else []
        if self.group and not (subjects and self.group == "all"):
            subjects.append(self.group)
        return f"Note ({', '.join(map(str, subjects)) or self.step}): {self.message}"
