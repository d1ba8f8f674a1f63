"""Who meets whom in a simulated study. Each layout has the id columns of a recordings table, sorted by them."""

from itertools import combinations, product

import numpy as np
import pandas as pd

GROUPS = ("female", "male")


def _table(rows: list[tuple[str, str, str]]) -> pd.DataFrame:
    table = pd.DataFrame(sorted(rows), columns=["conversation", "participant", "group"])
    return table.assign(cluster=pd.Series(None, table.index, dtype="str"))


def events(count: int, per_group: int, return_rate: float, random: np.random.Generator) -> pd.DataFrame:
    """Speed-dating events at which everyone meets everyone of the other group.

    `return_rate` is the chance that a seat goes to someone who came before. 25 events of 5, at 0.42, are about the
    layout of the speed-dating paper.
    """
    past_guests: dict[str, list[str]] = {group: [] for group in GROUPS}
    rows = []
    for event in range(1, count + 1):
        guests = [_invite(group, past_guests[group], per_group, return_rate, random) for group in GROUPS]
        for pair in product(*guests):
            conversation = f"E{event:03d}-{pair[0]}-{pair[1]}"
            rows += [(conversation, participant, group) for participant, group in zip(pair, GROUPS, strict=True)]
    return _table(rows)


def _invite(
    group: str, past_guests: list[str], seats: int, return_rate: float, random: np.random.Generator
) -> list[str]:
    """One group's guests at an event. The newcomers are added to `past_guests`."""
    returning = min(random.binomial(seats, return_rate), len(past_guests))
    guests = random.choice(past_guests, returning, replace=False).tolist() if returning else []
    while len(guests) < seats:
        newcomer = f"{group[0].upper()}{len(past_guests) + 1:03d}"
        past_guests.append(newcomer)
        guests.append(newcomer)
    return guests


def circles(count: int, size: int, meetings: int = 1) -> pd.DataFrame:
    """Separate pairs, triads or larger circles, each meeting `meetings` times."""
    rows = []
    for circle, meeting, seat in product(range(count), range(1, meetings + 1), range(size)):
        rows.append((f"C{circle:03d}-{meeting}", f"P{circle * size + seat:03d}", "all"))
    return _table(rows)


def hosts(count: int, guests: int) -> pd.DataFrame:
    """Therapists or interviewers (T0, T1...), each of whom meets `guests` people of their own once."""
    rows = []
    for guest in range(count * guests):
        rows += [(f"C{guest:03d}", f"T{guest // guests}", "all"), (f"C{guest:03d}", f"P{guest:03d}", "all")]
    return _table(rows)


def round_robins(count: int, size: int) -> pd.DataFrame:
    """Sets of people in which everyone meets everyone else."""
    rows = []
    for first_member in range(0, count * size, size):
        for pair in combinations(range(first_member, first_member + size), 2):
            rows += [("C{:03d}-{:03d}".format(*pair), f"P{person:03d}", "all") for person in pair]
    return _table(rows)
