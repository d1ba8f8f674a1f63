"""Which conversations exchange people to make pseudo-pairs, and who stands in for whom.

Like conversations are matched in small sets, whose people are dealt into as many pseudo-conversations. Each recording
is thus used once on either side of the comparison, and whatever a person brings to any pair cancels. Without
synchrony, the two sides could also be exchanged, so their difference is symmetric about zero. A t-test over a few sets
needs that: a mean over several stand-ins makes the difference skewed, and the test then rejects up to twice too often.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from convolens.core.arrays import Array
from convolens.core.errors import counted, listing
from convolens.core.study.recordings import Recording

DESIGN = ["cluster", "topic", "group"]
FEWEST_UNITS = 3
MOST_CODES = 6  # A numeric covariate with no more values than this is taken for categories, such as sites 1, 2 and 3.

Item = TypeVar("Item")
Role = tuple[int, ...]  # A code for the row's value in each matched column.
Rows = tuple[int, ...]  # The positions of one conversation's people among the study's recordings.


@dataclass(frozen=True)
class MatchedSet:
    """Conversations that exchange people, with the rows of each in the same order of roles.

    `roles_differ` says whether anything told the people of a conversation apart.
    """

    conversations: list[Rows]
    roles_differ: bool

    @property
    def rows(self) -> list[int]:
        """Conversation by conversation, with the people of each in the study's order."""
        return [row for conversation in self.conversations for row in sorted(conversation)]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Each row with each of its partners."""
        return [pair for conversation in self.conversations for pair in permutations(conversation, 2)]

    @property
    def pseudo_pairs(self) -> list[tuple[int, int]]:
        """Each row with a stand-in for each partner. A pseudo-conversation fills each seat from another real one."""
        count = len(self.conversations)
        seats = range(len(self.conversations[0]))
        dealt = [[self.conversations[(first + seat) % count][seat] for seat in seats] for first in range(count)]
        return [pair for conversation in dealt for pair in permutations(conversation, 2)]


@dataclass(frozen=True)
class Matching:
    """A study's matched sets, and what its user should know about them. There are none if the test is declined.

    `units` numbers each set's independent unit.
    """

    sets: list[MatchedSet]
    units: Array
    notes: list[str]


def match_conversations(
    recordings: Sequence[Recording], covariates: pd.DataFrame, signals: Sequence[Hashable] | None = None
) -> Matching:
    """Match conversations that agree in cluster, topic, groups and the categorical covariates of a conversation.

    Parameters
    ----------
    recordings
        Everyone in every conversation.
    covariates
        A row per recording. Categories that differ between partners are matched where that is possible.
    signals
        What was recorded of each person, which is also matched where that is possible.
    """
    conversations = _conversations_in_order(recordings)
    if not conversations:
        return Matching([], np.zeros(0, int), [])
    design = pd.DataFrame([(row.cluster, row.topic, row.group) for row in recordings], columns=DESIGN)
    design = design.loc[:, design.nunique(dropna=False) > 1]
    categories = covariates.loc[:, [_is_categorical(values) for _, values in covariates.items()]]
    is_shared = (categories.groupby(np.array([row.conversation for row in recordings])).nunique() <= 1).all()
    required = pd.concat([design, categories.loc[:, is_shared]], axis=1)
    preferred = pd.concat([design, categories, pd.Series(signals or [None] * len(recordings))], axis=1)

    matcher = _Matcher(recordings, conversations)
    for columns in (preferred, required):
        matcher.match(_roles(columns))
    units = _independent_units(matcher.sets, matcher.people)

    alike = f"the same {listing(required.columns.unique())} and " if len(required.columns) else "the same "
    alike += "number of people"
    if (count := len(set(units))) < FEWEST_UNITS:
        reason = (
            f"Synchrony is not tested. Pseudo-pairs exchange people between conversations with {alike}. That takes "
            f"{FEWEST_UNITS} sets of such conversations, two for pairs or three for triads, with other pairs of people "
            f"in each set. The study has {count}."
        )
        return Matching([], units[:0], [reason])
    notes = []
    if matcher.unmatched:
        names = [recordings[rows[0]].conversation for rows in matcher.unmatched]
        count_in_words = counted(len(names), "conversation")
        notes.append(f"Synchrony leaves out {count_in_words}, for want of others with {alike}: {listing(names)}.")
    if "group" not in design and not all(matched.roles_differ for matched in matcher.sets):
        notes.append(
            "Pseudo-pairs take the people in a conversation to have the same role. If one is, say, an interviewer, "
            "name the roles in the column 'group' or in a covariate. They would otherwise pass for synchrony."
        )
    return Matching(matcher.sets, units, notes)


class _Matcher:
    """Moves conversations from `unmatched` into `sets`."""

    def __init__(self, recordings: Sequence[Recording], conversations: list[Rows]) -> None:
        self.recordings = recordings
        self.people = [recording.participant for recording in recordings]
        self.appearances = Counter(self.people)
        self.sets: list[MatchedSet] = []
        # The meetings of the same people are kept together, so that they find the same match under every topic.
        meetings = sorted(_grouped(conversations, self._people_in), key=len, reverse=True)
        self.unmatched = [rows for same_people in meetings for rows in same_people]

    def match(self, roles: list[Role]) -> None:
        """Match conversations with the same roles: of the same people, then with one in common, then of strangers."""
        for alike in _grouped(self.unmatched, lambda rows: _tally(roles[row] for row in rows)):
            by_person = defaultdict(list)
            for rows in alike:
                for row in rows:
                    by_person[self.people[row], roles[row]].append(rows)
            with_same_people = _grouped(alike, lambda rows: _tally((self.people[row], roles[row]) for row in rows))
            position = {rows: index for index, rows in enumerate(alike)}
            with_same_person = sorted(by_person.values(), key=lambda own: (-len(own), [position[rows] for rows in own]))

            taken: set[Rows] = set()
            for candidates in [*with_same_people, *with_same_person, alike]:
                for conversations in _in_sets([rows for rows in candidates if rows not in taken]):
                    self.sets.append(self._seated(conversations, roles))
                    taken.update(conversations)
        matched_rows = {row for matched in self.sets for row in matched.rows}
        self.unmatched = [rows for rows in self.unmatched if rows[0] not in matched_rows]

    def _people_in(self, rows: Rows) -> frozenset[str]:
        return frozenset(self.people[row] for row in rows)

    def _seated(self, conversations: list[Rows], roles: list[Role]) -> MatchedSet:
        """People with the same role are told apart by each sign that divides all these conversations alike.

        Where such a sign means nothing, it does no harm: any of those people is then as good a stand-in as another.
        The rest are seated by lot.
        """
        in_all = frozenset.intersection(*map(self._people_in, conversations))
        signs: list[Callable[[Recording], object]] = [
            lambda recording: _lot(recording.participant) if recording.participant in in_all else "",
            lambda recording: self.appearances[recording.participant] > 1,
            lambda recording: recording.speaker,
            lambda recording: re.sub(r"\d", "", recording.participant),
            lambda recording: (recording.track, recording.channel),
        ]
        places: dict[int, tuple[str, ...]] = {row: (str(roles[row]),) for rows in conversations for row in rows}
        for sign in signs:
            finer = {row: (*place, str(sign(self.recordings[row]))) for row, place in places.items()}
            if len({_tally(finer[row] for row in rows) for rows in conversations}) == 1:
                places = finer
        seated = [tuple(sorted(rows, key=lambda row: (places[row], _lot(self.people[row])))) for rows in conversations]
        return MatchedSet(seated, roles_differ=len(set(places.values())) > 1)


def _conversations_in_order(recordings: Sequence[Recording]) -> list[Rows]:
    """Those of several people, with `c2` before `c10`. Neighbours are the likeliest to share an undeclared site."""

    def natural_order(rows: list[int]) -> list[str]:
        parts = re.split(r"([0-9]+)", recordings[rows[0]].conversation)
        return [part.zfill(20) if part.isdigit() else part for part in parts]

    conversations = _grouped(range(len(recordings)), lambda row: recordings[row].conversation)
    return [tuple(rows) for rows in sorted(conversations, key=natural_order) if len(rows) > 1]


def _is_categorical(values: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(values) or values.nunique() <= MOST_CODES


def _roles(columns: pd.DataFrame) -> list[Role]:
    """For each row, something that is equal where all the columns are. A missing value is a value of its own."""
    codes = [pd.factorize(values, sort=True)[0] for _, values in columns.items()]
    return [tuple(int(column[row]) for column in codes) for row in range(len(columns))]


def _grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _tally(values: Iterable[Hashable]) -> Hashable:
    """Equal for the same values in any order."""
    return frozenset(Counter(values).items())


def _lot(participant: str) -> str:
    """It has nothing to do with how the ids sort, and is the same in all of a person's conversations."""
    return hashlib.sha256(participant.encode()).hexdigest()


def _in_sets(conversations: list[Rows]) -> list[list[Rows]]:
    """A set needs a conversation for each seat. Those that are left over join the last set."""
    size = len(conversations[0]) if conversations else 1
    sets = [conversations[start : start + size] for start in range(0, len(conversations) - size + 1, size)]
    if sets:
        sets[-1] += conversations[len(sets) * size :]
    return sets


def _independent_units(sets: list[MatchedSet], people: list[str]) -> Array:
    """Sets in which the same two people form a pair, real or not, are one unit.

    One person in common, or a cluster, does not tie two sets: within each, it is on both sides of the comparison.
    """
    if not sets:
        return np.zeros(0, int)
    first_set_with: dict[frozenset[str], int] = {}
    links = []
    for index, matched in enumerate(sets):
        for row, other in [*matched.pairs, *matched.pseudo_pairs]:
            pair = frozenset((people[row], people[other]))
            links.append((index, first_set_with.setdefault(pair, index)))
    graph = sparse.coo_array((np.ones(len(links)), tuple(np.transpose(links))), (len(sets), len(sets)))
    return connected_components(graph, directed=False)[1]
