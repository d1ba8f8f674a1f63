"""Pair features of people who were not talking to each other, as the yardstick for those of people who were."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy

from convolens.core.arrays import Array, mean_present
from convolens.core.evaluation.verdict import holm
from convolens.core.execution import Memo
from convolens.core.features.extraction import NamedExtractors, pair_values
from convolens.core.features.extractor import Extractor
from convolens.core.features.intervals import Grid
from convolens.core.features.table import FeatureTable
from convolens.core.inference.matching import FEWEST_UNITS, Matching
from convolens.core.media.sources import Sources
from convolens.core.media.sources.common import FileSettings
from convolens.core.media.sources.people import open_conversation
from convolens.core.signals.conversation import Person
from convolens.core.study.recordings import Recording

PairValues = dict[tuple[str, str], Array]  # By modality and name: person x interval.
PseudoPair = tuple[int, int, Grid]  # A person, a stand-in for their partner, and the intervals to describe.


@dataclass(frozen=True)
class PseudoPairTest:
    """One feature's mean in real pairs and in pseudo-pairs, over `n` people, with the difference's 95% interval."""

    modality: str
    name: str
    real: float
    pseudo: float
    difference: float
    low: float
    high: float
    p_value: float
    n: int


@dataclass(frozen=True)
class Synchrony:
    """The test of each pair feature, and its p-value after Holm's adjustment for all of them.

    `notes` say what was not tested, and why.
    """

    tests: list[PseudoPairTest]
    notes: list[str] = field(default_factory=list)

    @property
    def p_adjusted(self) -> list[float]:
        return holm([test.p_value for test in self.tests])


def with_pair_features(extractors: Iterable[Extractor], features: FeatureTable) -> list[Extractor]:
    """Those extractors that gave a pair feature of this table."""
    pair_columns = features.columns[features.columns["side"] == "pair"]
    present = set(zip(pair_columns["modality"], pair_columns["name"], strict=True))
    return [
        extractor
        for extractor in extractors
        if any((extractor.modality, feature.name) in present for feature in extractor.pair_features)
    ]


def pseudo_pair_values(
    cache: Memo,
    extractors: NamedExtractors,
    files: FileSettings,
    count: int,
    conversations: list[list[Recording]],
    transcribed_until: list[float],
    pairs: list[PseudoPair],
) -> PairValues:
    """The task of one matched set: each person's pair features, as the mean over their pseudo-pairs."""
    with ExitStack() as stack:
        people: list[Person] = []
        for recordings, until in zip(conversations, transcribed_until, strict=True):
            people += stack.enter_context(open_conversation(Sources(cache, files, recordings), until)).people
        pairs = [(first, second, grid) for first, second, grid in pairs if people[first].name != people[second].name]
        return {
            (extractor.modality, name): values
            for extractor in extractors.values()
            for name, values in _means_over_pairs(extractor, people, pairs, count).items()
        }


def _means_over_pairs(
    extractor: Extractor, people: list[Person], pairs: list[PseudoPair], count: int
) -> dict[str, Array]:
    """By name, person x interval."""
    computed = pairs
    if extractor.symmetric:
        computed = [(min(first, second), max(first, second), grid) for first, second, grid in pairs]
    values = {
        (first, second, grid): pair_values(extractor, people[first], people[second], grid)
        for first, second, grid in dict.fromkeys(computed)
    }
    collected: dict[tuple[str, int], list[Array]] = defaultdict(list)
    for (person, _, _), pair in zip(pairs, computed, strict=True):
        for name, series in values[pair].items():
            collected[name, person].append(np.append(series, np.full(count - len(series), np.nan)))
    means = {name: np.full((len(people), count), np.nan) for name, _ in collected}
    for (name, person), several in collected.items():
        means[name][person] = mean_present(np.array(several, float))
    return means


def compare_with_real_pairs(features: FeatureTable, matching: Matching, pseudo: Sequence[PairValues]) -> Synchrony:
    """Test every pair feature of `features` against `pseudo`, which has the values of each matched set.

    Only intervals that have both values are compared, as a pseudo-pair ends with the shorter of its conversations.
    """
    rows = [row for matched in matching.sets for row in matched.rows]
    sizes = [len(matched.rows) for matched in matching.sets]
    units = np.repeat(matching.units, sizes)
    pair = features.select(features.columns["side"] == "pair")
    intervals = pair.columns["interval_index"].to_numpy()
    computed = {key for values in pseudo for key in values}
    tests = []
    for key, columns in pair.columns.groupby(["modality", "name"], sort=False).indices.items():
        if key not in computed:
            continue
        real_values = pair.values[np.ix_(rows, columns)]
        pseudo_values = np.vstack(
            [
                values[key][:, intervals[columns]] if key in values else np.full((size, len(columns)), np.nan)
                for values, size in zip(pseudo, sizes, strict=True)
            ]
        )
        lacks_one = np.isnan(real_values) | np.isnan(pseudo_values)
        real_means = mean_present(np.where(lacks_one, np.nan, real_values), axis=1)
        pseudo_means = mean_present(np.where(lacks_one, np.nan, pseudo_values), axis=1)
        people = pd.DataFrame({"real": real_means, "pseudo": pseudo_means, "unit": units})
        modality, name = key
        if test := paired_test(modality, name, people.dropna()):
            tests.append(test)
    if tests:
        return Synchrony(tests, matching.notes)
    reason = f"Synchrony is not tested. No pair feature has values that vary over {FEWEST_UNITS} sets of conversations."
    return Synchrony([], [reason])


def paired_test(modality: str, name: str, people: pd.DataFrame) -> PseudoPairTest | None:
    """A paired t-test of `real` against `pseudo`. None with too few units, or without variation.

    The standard error is the jackknife's over each `unit`, which does not come out too small with few or unequal ones.
    """
    differences = people["real"] - people["pseudo"]
    difference = differences.mean()
    residuals = (differences - difference).groupby(people["unit"])
    units = residuals.ngroups
    if units < FEWEST_UNITS or residuals.sum().abs().max() <= 1e-12:
        return None
    shift_without_unit = residuals.sum() / (len(people) - residuals.size())
    standard_error = np.sqrt((shift_without_unit**2).sum() * (units - 1) / units)
    margin = scipy.stats.t.ppf(0.975, units - 1) * standard_error
    return PseudoPairTest(
        modality=modality,
        name=name,
        real=people["real"].mean(),
        pseudo=people["pseudo"].mean(),
        difference=difference,
        low=difference - margin,
        high=difference + margin,
        p_value=2 * scipy.stats.t.sf(abs(difference) / standard_error, units - 1),
        n=len(people),
    )
