"""The models that are planned, with what was noticed and left out on the way."""

from dataclasses import dataclass, field

import pandas as pd

from convolens.core.evaluation.models import ModelData, PlannedModel
from convolens.core.study.exclusions import Exclusion
from convolens.core.study.notes import Note
from convolens.core.study.outcomes import DECISION, Outcome


@dataclass(frozen=True)
class Plan:
    """`data` has the rows of each outcome and group that is modelled, with all the features."""

    models: list[PlannedModel] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    left_out: list[Exclusion] = field(default_factory=list)
    data: dict[tuple[str, str], ModelData] = field(default_factory=dict)

    def __add__(self, other: "Plan") -> "Plan":
        return Plan(
            self.models + other.models, self.notes + other.notes, self.left_out + other.left_out, self.data | other.data
        )

    def note(self, outcome: Outcome, group: str | None, message: str) -> None:
        note = Note(step_of(outcome), message, outcome.name, group)
        if note not in self.notes:
            self.notes.append(note)

    def leave_out(self, rows: pd.DataFrame, outcome: Outcome, reason: str) -> None:
        people = rows["participant"] if outcome.level == "person" else [None] * len(rows)
        self.left_out.extend(
            Exclusion(
                step=step_of(outcome), part=outcome.name, conversation=conversation, participant=person, reason=reason
            )
            for conversation, person in zip(rows["conversation"], people, strict=True)
        )


def step_of(outcome: Outcome) -> str:
    """Under which `step` and `analysis` the results have an outcome's per-interval models."""
    return "decisions" if (outcome.name, outcome.kind) == (DECISION.name, DECISION.kind) else "outcomes"
