"""What is predicted. Each kind of outcome is a subclass of `Outcome`; `evaluation/scoring.py` has its metrics."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.errors import counted

Level = Literal["person", "conversation"]

FEWEST_PEOPLE = 4
FEWEST_ROWS = 10
FEWEST_OF_A_CLASS = 3


@dataclass(frozen=True)
class Outcome(ABC):
    """Something that was observed of each person in a conversation, or of each conversation as a whole.

    A label is an observed value as the learners get it. An estimate is what a model gives for a row, and a prediction
    is the label that the estimate stands for.

    Attributes
    ----------
    name
        In `study.toml`, on the command line and in the results.
    noun
        What one observation of it is called.
    """

    name: str
    noun: str = "observation"
    level: Level = "person"

    kind: ClassVar[str]
    is_number: ClassVar[bool] = False

    @property
    def column(self) -> str:
        """Where `Study.rows` has it. The prefix keeps an outcome apart from a column such as `group`."""
        is_built_in = (self.name, self.kind) in (("decision", "yes_no"), ("topic", "classes"))
        return self.name if is_built_in else f"outcome:{self.name}"

    def observed(self, rows: pd.DataFrame) -> pd.Series:
        """Whether each row has a value."""
        return rows[self.column].notna()

    def counted(self, number: int) -> str:
        return counted(number, self.noun)

    def among(self, rows: pd.DataFrame) -> Self:
        """The outcome as a model of these rows sees it."""
        return self

    def too_small(self, labels: Array, people: int) -> str | None:
        """Why no model can be fitted to these labels, if none can."""
        if people >= FEWEST_PEOPLE and len(labels) >= FEWEST_ROWS and self._varies_enough(labels):
            return None
        return (
            f"Too small to model: {self._tally(labels)} from {counted(people, 'person', 'people')}. A model needs "
            f"{self.counted(FEWEST_ROWS)} from {FEWEST_PEOPLE} people, {self._least_variety()}."
        )

    @abstractmethod
    def labels(self, rows: pd.DataFrame) -> Array:
        """Of rows in which it was observed."""

    @abstractmethod
    def as_numbers(self, labels: Array) -> Array:
        """Row x column: what goes up and down with the labels, for correlations and for removing covariates."""

    @abstractmethod
    def predictions(self, estimates: Array) -> Array:
        """Estimates as labels. Any leading axes are kept."""

    @abstractmethod
    def label_columns(self, labels: Array) -> dict[str, Array]:
        """The labels as `label` or `observed`, which are columns of the results."""

    @abstractmethod
    def estimate_columns(self, estimates: Array) -> dict[str, Array | list[dict[str, float]]]:
        """The estimates as columns of the `predictions` table."""

    @abstractmethod
    def _varies_enough(self, labels: Array) -> bool: ...

    @abstractmethod
    def _tally(self, labels: Array) -> str: ...

    @abstractmethod
    def _least_variety(self) -> str: ...


@dataclass(frozen=True)
class YesNoOutcome(Outcome):
    """Its column and its labels hold 0 for no and 1 for yes. An estimate is the probability of a yes."""

    kind = "yes_no"
    class_names: ClassVar[tuple[str, ...]] = ("no", "yes")

    def labels(self, rows: pd.DataFrame) -> Array:
        return rows[self.column].to_numpy(int)

    def as_numbers(self, labels: Array) -> Array:
        return np.eye(2)[labels]

    def predictions(self, estimates: Array) -> Array:
        return (estimates > 0.5).astype(np.int8)

    def label_columns(self, labels: Array) -> dict[str, Array]:
        return {"label": np.array(self.class_names)[labels]}

    def estimate_columns(self, estimates: Array) -> dict[str, Array | list[dict[str, float]]]:
        return {"predicted": np.array(self.class_names)[self.predictions(estimates)], "probability": estimates}

    def _varies_enough(self, labels: Array) -> bool:
        return np.bincount(labels, minlength=2).min() >= FEWEST_OF_A_CLASS

    def _tally(self, labels: Array) -> str:
        return f"{labels.sum()} yes and {len(labels) - labels.sum()} no"

    def _least_variety(self) -> str:
        return f"with {FEWEST_OF_A_CLASS} of each answer"


@dataclass(frozen=True)
class NumberOutcome(Outcome):
    """A rating, score or count. Its column, labels and estimates are all on its own scale.

    `variance` is that of a model's labels, which puts the errors in a few of its rows on a known scale.
    """

    variance: float = 1.0

    kind = "number"
    is_number = True

    def among(self, rows: pd.DataFrame) -> Self:
        return replace(self, variance=float(np.nan_to_num(rows[self.column].var())) or 1.0)

    def labels(self, rows: pd.DataFrame) -> Array:
        return rows[self.column].to_numpy(float)

    def as_numbers(self, labels: Array) -> Array:
        """The ranks, with the variance that an even yes/no outcome has over its two columns."""
        ranks = pd.Series(labels).rank().to_numpy()
        return ((ranks - ranks.mean()) / (np.sqrt(2) * ranks.std() or 1))[:, None]

    def predictions(self, estimates: Array) -> Array:
        return estimates

    def label_columns(self, labels: Array) -> dict[str, Array]:
        return {"observed": labels}

    def estimate_columns(self, estimates: Array) -> dict[str, Array | list[dict[str, float]]]:
        return {"estimate": estimates}

    def _varies_enough(self, labels: Array) -> bool:
        most_common = np.unique(labels, return_counts=True)[1].max()
        return len(labels) - most_common >= FEWEST_OF_A_CLASS

    def _tally(self, labels: Array) -> str:
        return f"{self.counted(len(labels))} with {counted(len(np.unique(labels)), 'distinct value')}"

    def _least_variety(self) -> str:
        return f"{FEWEST_OF_A_CLASS} of which differ from the most common value"


@dataclass(frozen=True)
class ClassesOutcome(Outcome):
    """Its column holds a class's name, and a label is that name's place among the `class_names`.

    An estimate has a last axis, with the probability of each class.
    """

    class_names: tuple[str, ...] = ()

    kind = "classes"

    def among(self, rows: pd.DataFrame) -> Self:
        """Without the classes that are too rare to learn."""
        counts = rows[self.column].value_counts()
        return replace(self, class_names=tuple(sorted(counts.index[counts >= FEWEST_OF_A_CLASS])))

    def observed(self, rows: pd.DataFrame) -> pd.Series:
        return rows[self.column].isin(self.class_names)

    def labels(self, rows: pd.DataFrame) -> Array:
        return pd.Index(self.class_names).get_indexer(rows[self.column])

    def as_numbers(self, labels: Array) -> Array:
        return np.eye(len(self.class_names))[labels]

    def predictions(self, estimates: Array) -> Array:
        return estimates.argmax(axis=-1).astype(np.int8)

    def label_columns(self, labels: Array) -> dict[str, Array]:
        return {"label": np.array(self.class_names, object)[labels]}

    def estimate_columns(self, estimates: Array) -> dict[str, Array | list[dict[str, float]]]:
        return {
            "predicted": np.array(self.class_names, object)[self.predictions(estimates)],
            "probability": estimates.max(axis=1),
            "class_probabilities": [dict(zip(self.class_names, row, strict=True)) for row in estimates],
        }

    def _varies_enough(self, labels: Array) -> bool:
        counts = np.bincount(labels, minlength=len(self.class_names))
        return len(counts) >= 2 and counts.min() >= FEWEST_OF_A_CLASS

    def _tally(self, labels: Array) -> str:
        return f"{self.counted(len(labels))} in {counted(len(self.class_names), 'class', 'classes')}"

    def _least_variety(self) -> str:
        return f"with {FEWEST_OF_A_CLASS} in each of two classes"


DECISION = YesNoOutcome("decision", noun="decision")
TOPIC = ClassesOutcome("topic", noun="conversation", level="conversation")
