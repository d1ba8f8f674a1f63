"""What a study that is only planned could find. Its outcomes are simulated, with the variances of `designs`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.errors import InputError, counted
from convolens.core.evaluation.verdict import ALPHA
from convolens.core.inference.effects.constants import POWER
from convolens.core.inference.effects.power import Precision, detectable_effect, overall_share
from convolens.core.inference.effects.sample import OutcomeSample
from convolens.core.inference.effects.scales import SCALES
from convolens.core.readers.text import column_key
from convolens.core.section import Section
from convolens.core.simulation import layouts
from convolens.core.simulation.designs import cut, unexplained_outcome
from convolens.core.study.graph import ConversationGraph
from convolens.core.study.outcomes import FEWEST_OF_A_CLASS, FEWEST_ROWS, Level

SIMULATED_OUTCOMES = 9
AnySpelling = BeforeValidator(lambda value: column_key(value) if isinstance(value, str) else value)


@dataclass(frozen=True)
class _Layout:
    """`rows` takes a count, a size and the meetings. `people` is how many rows one of the count has, by the size."""

    rows: Callable[[int, int, int], pd.DataFrame]
    people: Callable[[int], int]
    usual_size: int
    raters: str = ""


_LAYOUTS = {
    "pairs": _Layout(lambda count, _, meetings: layouts.circles(count, 2, meetings), lambda _: 2, 2),
    "groups": _Layout(layouts.circles, lambda size: size, 4),
    "alone": _Layout(lambda count, _, meetings: layouts.circles(count, 1, meetings), lambda _: 1, 1),
    "events": _Layout(
        lambda count, size, _: layouts.events(count, size, 0, np.random.default_rng(0)),
        lambda size: 2 * size**2,
        5,
        "F",
    ),
    "round_robins": _Layout(
        lambda count, size, _: layouts.round_robins(count, size), lambda size: size * (size - 1), 7
    ),
    "interviewers": _Layout(lambda count, size, _: layouts.hosts(count, size), lambda size: 2 * size, 15, "P"),
}
_REPEATABLE = ("pairs", "groups", "alone")
_OF_FIXED_SIZE = ("pairs", "alone")


class PlannedStudy(Section):
    """The arguments of `convolens.power`."""

    design: Annotated[Literal["pairs", "groups", "alone", "events", "round_robins", "interviewers"], AnySpelling]
    count: int = Field(ge=1, le=limits.ROWS)
    size: int | None = Field(None, ge=2, le=limits.ROWS)
    meetings: int = Field(1, ge=1, le=limits.ROWS)
    kind: Annotated[Literal["number", "yes_no", "classes"], AnySpelling] = "number"
    level: Annotated[Level, AnySpelling] = "person"
    yes_share: float = Field(0.5, gt=0, lt=1)
    classes: int = Field(3, ge=2, le=limits.CLASSES)
    behaviours: int = Field(365, ge=1, le=1_000_000)
    hypotheses: int = Field(1, ge=1, le=limits.HYPOTHESES)
    correlation: float | None = Field(None, gt=-1, lt=1)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.meetings > 1 and self.design not in _REPEATABLE:
            raise ValueError("only pairs, groups and people alone can have several meetings")
        if self.size and self.design in _OF_FIXED_SIZE:
            raise ValueError(f"the design '{self.design}' has no size. Say how many there are with the count")
        if self.design == "groups" and self.members > limits.PEOPLE_IN_CONVERSATION:
            raise ValueError(f"a group can have at most {limits.PEOPLE_IN_CONVERSATION} people")
        if self.count * self.meetings * _LAYOUTS[self.design].people(self.members) > limits.ROWS:
            raise ValueError(f"the study would be over the limit of {limits.ROWS:,} rows")
        return self

    @property
    def members(self) -> int:
        return self.size or _LAYOUTS[self.design].usual_size

    @property
    def groups(self) -> int:
        """At events, each of the two sides is analysed apart."""
        return 2 if self.design == "events" and self.level == "person" else 1


@dataclass(frozen=True)
class Sensitivity:
    """What can be found among so many `tests`.

    Attributes
    ----------
    effect, correlation
        The smallest that is found with 80% power, as it would be reported and as a correlation. None if none is.
    power
        For the correlation that was asked about, if any.
    """

    tests: int
    effect: float | None
    correlation: float | None
    power: float | None


@dataclass(frozen=True)
class PowerResult:
    """What a `study` could find among all its `behaviours`, and for one of its `hypotheses`."""

    study: PlannedStudy
    conversations: int
    people: int
    behaviours: Sensitivity
    hypotheses: Sensitivity

    def lines(self) -> list[str]:
        size = f"{counted(self.conversations, 'conversation')} of {counted(self.people, 'person', 'people')}"
        named = counted(self.hypotheses.tests, "named hypothesis", "named hypotheses")
        return [
            f"Planned study: {size}. The figures are from simulated outcomes.",
            self._line(f"Among {counted(self.behaviours.tests, 'behaviour')}", self.behaviours),
            self._line(f"With {named}", self.hypotheses),
        ]

    def _line(self, among: str, sensitivity: Sensitivity) -> str:
        if sensitivity.effect is None:
            line = f"{among}, no effect is large enough to be found with {POWER:.0%} power."
        else:
            effect = SCALES[self.study.kind].in_words(sensitivity.effect)
            if self.study.kind == "yes_no":
                effect += f" (a correlation of {sensitivity.correlation:.2f})"
            line = f"{among}, the smallest effect that is found with {POWER:.0%} power is {effect}."
        if sensitivity.power is None:
            return line
        return f"{line} A correlation of {self.study.correlation:g} has {sensitivity.power:.0%} power."

    def __str__(self) -> str:
        return "\n".join(self.lines())

    __repr__ = __str__


def power_of(study: PlannedStudy) -> PowerResult:
    """For the simulated outcome whose slopes have the median precision."""
    layout = _LAYOUTS[study.design]
    rows = layout.rows(study.count, study.members, study.meetings).assign(site=0)
    is_observed = rows["participant"].str.startswith(layout.raters)
    if study.level == "conversation":
        is_observed = ~rows["conversation"].duplicated()
    graph = ConversationGraph(rows, np.flatnonzero(is_observed))
    samples = [_simulated_sample(study, rows, graph, seed) for seed in range(SIMULATED_OUTCOMES)]
    if len(graph) < FEWEST_ROWS or (
        study.kind != "number" and np.bincount(samples[0].labels).min() < FEWEST_OF_A_CLASS
    ):
        raise InputError(_too_small(len(graph)))
    if any(sample.why_not_testable() for sample in samples):
        raise InputError(_too_small(len(graph)))
    precisions = sorted(map(Precision.before_measuring, samples), key=lambda precision: precision.standard_error)
    precision = precisions[len(precisions) // 2]

    def sensitivity(tests: int, alpha: float) -> Sensitivity:
        power = None if study.correlation is None else precision.power(abs(study.correlation), alpha)
        effect = detectable_effect(precision, samples[0].scale, alpha)
        return Sensitivity(tests, effect, precision.detectable_correlation(alpha), power)

    share = overall_share(with_stretches=True, with_split=samples[0].recurring is not None)
    return PowerResult(
        study,
        conversations=rows["conversation"].nunique(),
        people=rows["participant"].nunique(),
        behaviours=sensitivity(study.behaviours, ALPHA * share / (study.behaviours * study.groups)),
        hypotheses=sensitivity(study.hypotheses, ALPHA / (study.hypotheses * study.groups)),
    )


def _too_small(observations: int) -> str:
    return (
        f"This design is too small to test, with {counted(observations, 'observation')} of the outcome. It needs at "
        f"least {FEWEST_ROWS}, with {FEWEST_OF_A_CLASS} of each answer or class."
    )


def _simulated_sample(study: PlannedStudy, rows: pd.DataFrame, graph: ConversationGraph, seed: int) -> OutcomeSample:
    hidden = pd.Series(unexplained_outcome(rows, np.random.default_rng(seed)))
    if study.level == "conversation":
        hidden = hidden.groupby(rows["conversation"]).transform("mean")
    labels: Array = hidden.to_numpy()[graph.rows]
    if study.kind == "yes_no":
        labels = cut(labels, (1 - study.yes_share, study.yes_share))
    elif study.kind == "classes":
        labels = cut(labels, (1 / study.classes,) * study.classes)
    return OutcomeSample.from_graph(
        graph, study.level, study.kind, labels, np.empty((len(graph), 0)), np.arange(len(graph))
    )
