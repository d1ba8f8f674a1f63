"""How an effect is put for each kind of outcome: as a slope, an odds ratio or a correlation ratio."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.study.outcomes import DECISION, ClassesOutcome, NumberOutcome, YesNoOutcome

LARGEST_ODDS_RATIO = 1000  # Beyond it, a behaviour all but separates the answers, and the digits mean nothing.


@dataclass(frozen=True)
class Association:
    """A `behaviour` in words, its `effect`, and any rows of `effect_classes`."""

    behaviour: str
    effect: float
    class_means: pd.DataFrame


@dataclass(frozen=True)
class ShownEffect(ABC):
    """The words and the axis for the effects on one outcome.

    Attributes
    ----------
    no_effect
        The value that an effect has if there is none.
    has_sign
        Whether an effect can lie on either side of that.
    heading
        An effect's unit, for an axis or a column.
    definition
        What an effect is, for a caption.
    """

    outcome: str
    level: str

    no_effect: ClassVar[float] = 0
    has_sign: ClassVar[bool] = True
    is_logarithmic: ClassVar[bool] = False
    heading: ClassVar[str]
    definition: ClassVar[str]

    @property
    def who(self) -> str:
        return "conversations" if self.level == "conversation" else "people"

    def size(self, effect: Array | float) -> Array:
        """On a scale where no effect is 0, and opposite effects are equally far from it."""
        return np.asarray(effect, float)

    def number(self, effect: float) -> str:
        """An effect close to none gets a third decimal, so that it is seen on which side an interval ends."""
        return f"{effect:z.3f}" if 0 < abs(effect - self.no_effect) < 0.005 else f"{effect:z.2f}"

    def interval(self, low: float, high: float) -> str:
        return f"{self.number(low)} to {self.number(high)}"

    def estimate(self, effect: float, low: float, high: float) -> str:
        """`-0.19 SD per SD, 95% interval -0.26 to -0.12`."""
        return f"{self.with_unit(effect)}, 95% interval {self.interval(low, high)}"

    @abstractmethod
    def with_unit(self, effect: float) -> str:
        """`0.30 SD per SD`."""

    @abstractmethod
    def as_noun(self, effect: float) -> str:
        """`an effect of 0.30 SD per SD`."""

    @abstractmethod
    def claim(self, association: Association) -> str:
        """The association as a clause, which claims no cause."""

    @abstractmethod
    def beyond(self, limit: float) -> str | None:
        """The effects that are larger than this one, in either direction. None if that leaves none to speak of."""

    def _when(self, association: Association) -> str:
        direction = "higher" if association.effect > self.no_effect else "lower"
        return f"when {association.behaviour} was {direction}"


class Slope(ShownEffect):
    heading = "SD per SD"
    definition = "An effect is the outcome's change, in its standard deviations (SD), for one SD more of the behaviour."

    def with_unit(self, effect: float) -> str:
        return f"{self.number(effect)} SD per SD"

    def as_noun(self, effect: float) -> str:
        return f"an effect of {self.with_unit(effect)}"

    def claim(self, association: Association) -> str:
        return f"{self.who} scored higher on '{self.outcome}' {self._when(association)}"

    def beyond(self, limit: float) -> str:
        return f"effects beyond ±{self.with_unit(limit)}"


class OddsRatio(ShownEffect):
    no_effect = 1
    is_logarithmic = True
    heading = "Odds ratio per SD"
    definition = "An odds ratio multiplies the odds of a yes for one standard deviation (SD) more of the behaviour."

    def size(self, effect: Array | float) -> Array:
        return np.log(super().size(effect))

    def number(self, effect: float) -> str:
        if effect > LARGEST_ODDS_RATIO:
            return f"over {LARGEST_ODDS_RATIO:,}"
        if effect < 1 / LARGEST_ODDS_RATIO:
            return f"under {1 / LARGEST_ODDS_RATIO:g}"
        return f"{effect:.2g}" if effect < 0.1 else super().number(effect)

    def with_unit(self, effect: float) -> str:
        return f"odds ratio {self.number(effect)} per SD"

    def as_noun(self, effect: float) -> str:
        return f"an odds ratio of {self.number(effect)} per SD"

    def claim(self, association: Association) -> str:
        is_decision = (self.outcome, self.level) == (DECISION.name, DECISION.level)
        event = "say yes" if is_decision else f"have a yes for '{self.outcome}'"
        return f"{self.who} were more likely to {event} {self._when(association)}"

    def beyond(self, limit: float) -> str | None:
        if limit > LARGEST_ODDS_RATIO:
            return None
        return f"odds ratios above {self.number(limit)} or below {self.number(1 / limit)} per SD"


class Eta(ShownEffect):
    has_sign = False
    heading = "Eta"
    definition = "Eta is the spread of the classes' means, in standard deviations of the behaviour, from 0 to 1."

    def with_unit(self, effect: float) -> str:
        return f"eta {self.number(effect)}"

    def as_noun(self, effect: float) -> str:
        return f"an eta of {self.number(effect)}"

    def claim(self, association: Association) -> str:
        clause = f"{self.who} in different classes of '{self.outcome}' differed in {association.behaviour}"
        if association.class_means.empty:
            return clause
        means = association.class_means.set_index("class")["mean"]
        return f"{clause}, with '{means.idxmax()}' highest and '{means.idxmin()}' lowest"

    def beyond(self, limit: float) -> str | None:
        return f"an eta above {self.number(limit)}" if limit < 1 else None


KINDS: dict[str, type[ShownEffect]] = {
    NumberOutcome.kind: Slope,
    YesNoOutcome.kind: OddsRatio,
    ClassesOutcome.kind: Eta,
}


def shown_effect(summary: pd.Series) -> ShownEffect:
    """For a row of `effect_summaries`."""
    return KINDS[summary["kind"]](summary["outcome"], summary["level"])
