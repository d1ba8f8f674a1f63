"""Simulated studies of many designs, with any kind of outcome, as tables for `convolens.analyse`.

People have lasting levels of behaviour. The outcome has variance from the person, the partner, the conversation and
the site. Nothing ties the two together but a planted effect or a confound.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.features.partners import partner_means
from convolens.core.simulation import layouts
from convolens.core.simulation.behaviour import draw_levels
from convolens.core.study.graph import ConversationGraph, codes
from convolens.core.study.outcomes import Level
from convolens.core.study.recordings import IDS

Random = np.random.Generator
Confound = Literal["sex", "duration", "site"]

# The shares of a hidden outcome's variance.
PERSON, PARTNER, CONVERSATION, SITE, NOISE = 0.25, 0.15, 0.15, 0.1, 0.35
SITES = 3
MEASUREMENT_NOISE = 0.5
SEX_GAP = 3.0  # In standard deviations of the first behaviour, as with pitch.
RATING_SHARES = (0.05, 0.1, 0.2, 0.25, 0.4)


@dataclass(frozen=True)
class Design:
    """Who meets whom.

    Attributes
    ----------
    layout
        Gives the id columns of the recordings table.
    raters
        If only some people have an outcome, the first letter of their ids.
    ids_sorted
        Whether the ids follow the outcome, and the first conversation lacks its last interval.
    """

    layout: Callable[[Random], pd.DataFrame]
    level: Level = "person"
    raters: str = ""
    ids_sorted: bool = False


DESIGNS = {
    "speed-dating events": Design(lambda random: layouts.events(5, 4, 0.3, random)),
    "one event": Design(lambda random: layouts.events(1, 10, 0, random), raters="F"),
    "20 pairs": Design(lambda _: layouts.circles(20, 2)),
    "60 pairs": Design(lambda _: layouts.circles(60, 2)),
    "25 groups of four": Design(lambda _: layouts.circles(25, 4), level="conversation"),
    "4 therapists": Design(lambda _: layouts.hosts(4, 15), raters="P"),
    "one interviewer": Design(lambda _: layouts.hosts(1, 40), raters="P"),
    "20 pairs, three times": Design(lambda _: layouts.circles(20, 2, meetings=3)),
    "three round robins": Design(lambda _: layouts.round_robins(3, 7)),
    "60 people alone": Design(lambda _: layouts.circles(60, 1)),
    "ids sorted by condition": Design(lambda _: layouts.circles(30, 2), ids_sorted=True),
}


def cut(hidden: Array, shares: tuple[float, ...]) -> Array:
    """0, 1, 2... in about these shares."""
    return np.searchsorted(np.quantile(hidden, np.cumsum(shares)[:-1]), hidden)


# By name: the `kind`, and how three hidden outcomes, as outcome x row, show as one. Most use only the first.
SCALES: dict[str, tuple[str, Callable[[Array, Random], Array]]] = {
    "yes/no": ("yes_no", lambda hidden, _: cut(hidden[0], (0.5, 0.5))),
    "15% yes": ("yes_no", lambda hidden, _: cut(hidden[0], (0.85, 0.15))),
    "rating": ("number", lambda hidden, _: 1 + cut(hidden[0], RATING_SHARES)),
    "normal": ("number", lambda hidden, _: hidden[0].round(3)),
    "count": ("number", lambda hidden, random: random.poisson(np.exp(0.5 + hidden[0]))),
    "three classes": ("classes", lambda hidden, _: np.array(["a", "b", "c"])[hidden.argmax(axis=0)]),
}


@dataclass(frozen=True)
class SimulatedStudy:
    """`outcomes` and `covariates` are the settings that go with its tables. The outcome's column is `result`."""

    recordings: pd.DataFrame
    features: pd.DataFrame
    outcomes: dict[str, dict[str, str]]
    covariates: list[str]


@dataclass(frozen=True)
class Scenario:
    """A kind of study, of which any number can be drawn.

    Attributes
    ----------
    design, scale
        Keys of `DESIGNS` and `SCALES`.
    confound
        Moves both the outcome and the behaviour. Sex and site are named as covariates; duration is one by default.
    effect
        How far the first behaviour moves the hidden outcome, in standard deviations of each. With a sex confound, that
        is within each sex.
    effect_in
        The intervals whose mean moves the outcome. By default all do, equally.
    messy
        Whether the behaviours are skewed, often zero, at a ceiling, with outliers and with gaps.
    """

    design: str
    scale: str = "yes/no"
    confound: Confound | None = None
    effect: float = 0.0
    behaviours: int = 12
    intervals: int = 3
    # These are not part of the seed, so they change only what they name.
    effect_in: tuple[int, ...] | None = field(default=None, repr=False)
    messy: bool = field(default=False, repr=False)

    def draw(self, seed: int) -> SimulatedStudy:
        random = np.random.default_rng([seed, *repr(self).encode()])
        design = DESIGNS[self.design]
        rows = design.layout(random)
        rows["site"] = _sites(rows)
        signals = [("visual", f"behaviour_{number}") for number in range(self.behaviours)]
        levels = draw_levels(rows, signals, self.intervals, random)
        hidden = np.array([unexplained_outcome(rows, random) for _ in range(3)])
        driver = levels.values[:, self.effect_in or range(self.intervals), 0].mean(axis=1)
        hidden[0] += self.effect * driver / driver.std()
        measured = levels.values + random.normal(0, MEASUREMENT_NOISE, levels.values.shape)
        if self.confound:
            measured = _CONFOUNDS[self.confound](rows, hidden[0], measured, random)

        rows["result"] = _observed(rows, design, self.scale, hidden, random)
        if self.messy:
            measured = _messed_up(measured, random)
        features = _long_table(rows, measured, [name for _, name in signals])
        if design.ids_sorted:
            rows, features = _sorted_by_outcome(rows, features)
        outcome = {"kind": SCALES[self.scale][0], "level": design.level}
        covariates: list[str] = [name for name in ("sex", "site") if name == self.confound]
        return SimulatedStudy(rows.dropna(axis=1, how="all"), features, {"result": outcome}, covariates)


def _sites(rows: pd.DataFrame) -> Array:
    """People who are linked by meetings are at one site."""
    component = ConversationGraph(rows, np.arange(len(rows))).component
    return np.array([f"site {number + 1}" for number in range(SITES)])[component % SITES]


def unexplained_outcome(rows: pd.DataFrame, random: Random) -> Array:
    """A hidden outcome that has nothing to do with behaviour."""

    def effects_of(column: str) -> Array:
        unit = codes(rows[column])
        return random.normal(size=unit.max() + 1)[unit]

    parts = {
        "person": np.sqrt(PERSON) * effects_of("participant"),
        "partner": np.sqrt(PARTNER) * np.nan_to_num(partner_means(effects_of("participant"), rows["conversation"])),
        "conversation": np.sqrt(CONVERSATION) * effects_of("conversation"),
        "site": np.sqrt(SITE) * effects_of("site"),
        "noise": np.sqrt(NOISE) * random.normal(size=len(rows)),
    }
    return np.sum(list(parts.values()), axis=0)


def _by_sex(rows: pd.DataFrame, hidden: Array, measured: Array, random: Random) -> Array:
    """Conversations are of one sex. Women have the higher outcome, and much more of the first behaviour.

    Like the next two, it adds its column to `rows`, changes `hidden` in place and returns the new measurements.
    """
    is_female = codes(rows["conversation"]) % 2 == 0
    rows["sex"] = np.where(is_female, "female", "male")
    hidden += 1.2 * (is_female - 0.5)
    measured[:, :, 0] += SEX_GAP * is_female[:, None]
    return measured


def _by_duration(rows: pd.DataFrame, hidden: Array, measured: Array, random: Random) -> Array:
    """Longer conversations have the higher outcome, and the features are counts that grow with the length."""
    conversation = codes(rows["conversation"])
    length = random.normal(size=conversation.max() + 1)[conversation]
    rows["start"] = 0
    rows["end"] = (600 * np.exp(0.4 * length)).round()
    hidden += 1.2 * length
    return random.poisson(np.exp(2 + 0.2 * measured + 0.4 * length[:, None, None]))


def _by_site(rows: pd.DataFrame, hidden: Array, measured: Array, random: Random) -> Array:
    """The sites differ in the outcome and in the level of every behaviour."""
    site = codes(rows["site"])
    hidden += np.linspace(-0.8, 0.8, SITES)[site]
    return measured + random.normal(size=(SITES, 1, measured.shape[2]))[site]


_CONFOUNDS = {"sex": _by_sex, "duration": _by_duration, "site": _by_site}


def _messed_up(measured: Array, random: Random) -> Array:
    """Row x interval x behaviour. Of every six behaviours, the first is left alone and each other one has a fault."""
    scores = (measured - measured.mean(axis=(0, 1))) / measured.std(axis=(0, 1))
    by_row = random.random((len(measured), 1, measured.shape[2]))
    faulty = [
        measured,
        np.exp(1.5 * scores),  # Skew.
        np.maximum(scores - 1.3, 0),  # Mostly zeros.
        np.minimum(scores, 0.25),  # A ceiling.
        np.where(by_row < 0.03, 50 + 20 * scores, scores),  # Outliers.
        np.where((by_row < 0.2) | (random.random(measured.shape) < 0.1), np.nan, scores),  # Gaps.
    ]
    return np.choose(np.arange(measured.shape[2]) % len(faulty), faulty)


def _observed(rows: pd.DataFrame, design: Design, scale: str, hidden: Array, random: Random) -> pd.Series:
    """The outcome's column."""
    has_outcome = rows["participant"].str.startswith(design.raters)
    if design.level == "conversation":
        hidden = pd.DataFrame(hidden.T).groupby(rows["conversation"]).transform("mean").to_numpy().T
        hidden = hidden / hidden.std()
        has_outcome = ~rows["conversation"].duplicated()
    values = pd.Series(SCALES[scale][1](hidden[:, has_outcome], random), rows.index[has_outcome]).reindex(rows.index)
    return values.ffill() if design.level == "conversation" else values


def _long_table(rows: pd.DataFrame, measured: Array, names: list[str]) -> pd.DataFrame:
    """A features table, from row x interval x behaviour."""
    keys = rows[IDS].merge(pd.DataFrame({"interval_index": range(measured.shape[1])}), how="cross")
    return keys.join(pd.DataFrame(measured.reshape(len(keys), -1).round(2), columns=names))


def _sorted_by_outcome(rows: pd.DataFrame, features: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both tables with new ids that rise with the outcome, and without the first conversation's last interval."""
    outcome = pd.Series(codes(rows["result"])).groupby(rows["conversation"]).transform("mean")
    order = rows.assign(outcome=outcome).sort_values(["outcome", *IDS])
    new_ids = {name: {old: f"{old[0]}{new:03d}" for new, old in enumerate(order[name].unique())} for name in IDS}
    rows, features = (
        table.assign(**{name: table[name].map(new_ids[name]) for name in IDS}) for table in (rows, features)
    )
    is_lost = (features["conversation"] == "C000") & (features["interval_index"] == features["interval_index"].max())
    return rows.sort_values(IDS), features[~is_lost]
