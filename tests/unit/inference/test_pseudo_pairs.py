"""Who stands in for whom, and the test's level on pair features that are computed here from simulated levels."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from convolens.core.features.table import FeatureTable, interval_columns
from convolens.core.inference.matching import match_conversations
from convolens.core.inference.pseudo_pairs import compare_with_real_pairs, paired_test
from convolens.core.study.recordings import Recording


def recordings_of(parties, **columns):
    """A conversation per party, in the study's order of rows. Each column is a function of the number and person."""
    rows = [
        Recording(f"c{number}", person, **{name: value(number, person) for name, value in columns.items()})
        for number, people in enumerate(parties)
        for person in people
    ]
    return sorted(rows, key=lambda row: (row.conversation, row.participant))


def separate_pairs(count, first="p{}", second="p1{:03}"):
    return [(first.format(number), second.format(number)) for number in range(count)]


def match(recordings, **covariates):
    columns = {
        name: [value(number_of(row), row.participant) for row in recordings] for name, value in covariates.items()
    }
    return match_conversations(recordings, pd.DataFrame(columns, index=range(len(recordings))))


def number_of(recording):
    return int(recording.conversation[1:])


def replacements(recordings, matching):
    """Of two people in a conversation, each with their stand-in."""
    assert matching.sets
    stand_ins = [
        (dict(matched.pairs)[row], stand_in) for matched in matching.sets for row, stand_in in matched.pseudo_pairs
    ]
    return [(recordings[partner], recordings[stand_in]) for partner, stand_in in stand_ins]


@pytest.mark.parametrize("interviewer", ["0", "999"])
def test_one_interviewer_is_replaced_by_themselves_whatever_their_id(interviewer):
    recordings = recordings_of([(interviewer, str(100 + number)) for number in range(9)])
    matching = match(recordings)
    for person, stand_in in replacements(recordings, matching):
        assert (person.participant == interviewer) == (stand_in.participant == interviewer)
        assert person.conversation != stand_in.conversation
    assert (len(set(matching.units)), matching.notes) == (4, [])


def test_a_therapist_is_replaced_by_the_same_therapist():
    recordings = recordings_of([(str(number % 4 * 30), f"{number}1") for number in range(60)])
    matching = match(recordings)
    assert all(number_of(one) % 4 == number_of(other) % 4 for one, other in replacements(recordings, matching))
    assert sum(len(matched.conversations) for matched in matching.sets) == 60


@pytest.mark.parametrize("declared", ["cluster", "topic", "text", "codes"])
def test_stand_ins_come_from_the_same_site_however_it_is_declared(declared):
    columns = {declared: lambda number, _: f"site {number % 3}"}
    if declared == "codes":
        columns = {declared: lambda number, _: float(number % 3)}
    is_covariate = declared in ("text", "codes")
    recordings = recordings_of(separate_pairs(21), **({} if is_covariate else columns))
    matching = match(recordings, **(columns if is_covariate else {}))
    assert all(number_of(one) % 3 == number_of(other) % 3 for one, other in replacements(recordings, matching))


@pytest.mark.parametrize("sign", ["group", "speaker", "covariate"])
def test_stand_ins_have_the_same_role_where_the_ids_do_not_show_it(sign):
    def role(number, person):
        return "host" if (len(person) == 5) == (number % 3 == 0) else "guest"

    recordings = recordings_of(separate_pairs(12), **({} if sign == "covariate" else {sign: role}))
    matching = match(recordings, **({"role": role} if sign == "covariate" else {}))
    for one, other in replacements(recordings, matching):
        assert role(number_of(one), one.participant) == role(number_of(other), other.participant)
    assert matching.notes == []


def test_without_any_sign_of_roles_the_order_of_the_ids_is_not_taken_for_one_and_a_note_says_so():
    recordings = recordings_of(separate_pairs(100))
    matching = match(recordings)
    same_place = [
        len(one.participant) == len(other.participant) == 5 for one, other in replacements(recordings, matching)
    ]
    assert 25 < sum(same_place) < 75  # Of the 100 with a long id.
    assert "the same role" in matching.notes[0]


def test_each_member_of_a_group_gets_one_stand_in_per_partner_and_each_from_another_conversation():
    recordings = recordings_of([[f"p{4 * group + seat}" for seat in range(4)] for group in range(14)])
    matching = match(recordings)
    assert [len(matched.conversations) for matched in matching.sets] == [4, 4, 6]
    pairs = [pair for matched in matching.sets for pair in matched.pseudo_pairs]
    for row, recording in enumerate(recordings):
        sources = [recordings[stand_in].conversation for person, stand_in in pairs if person == row]
        assert len(sources) == len({*sources} - {recording.conversation}) == 3


def test_a_covariate_of_persons_costs_no_conversation():
    matching = match(recordings_of(separate_pairs(6)), home_town=lambda _, person: f"town of {person}")
    assert len(matching.sets) == 3


def test_pairs_who_meet_under_every_topic_are_no_more_units_than_with_one_meeting():
    parties = [pair for pair in separate_pairs(20) for _ in range(3)][1:]
    matching = match(recordings_of(parties, topic=lambda number, _: str(number % 3)))
    assert len(set(matching.units)) == 9  # Ten, of which the missing meeting joins two.


def test_without_like_conversations_the_test_is_declined_and_one_without_a_match_is_named():
    declined = match(recordings_of(separate_pairs(10), cluster=lambda number, _: str(number)))
    assert declined.sets == []
    assert "not tested" in declined.notes[0] and "the same 'cluster'" in declined.notes[0]
    one_apart = match(recordings_of(separate_pairs(7, "a{}", "b{}"), cluster=lambda number, _: str(number == 2)))
    assert "leaves out 1 conversation" in one_apart.notes[0] and "'c2'" in one_apart.notes[0]


def gap_tests(matching, levels):
    """The test of the gap between two people's `levels`, which are row x interval."""
    real = np.full(levels.shape, np.nan)
    pseudo = []
    for matched in matching.sets:
        rows = np.array(matched.rows)
        real[rows] = mean_gaps(np.array(matched.pairs), rows, levels)
        pseudo.append({("m", "gap"): mean_gaps(np.array(matched.pseudo_pairs), rows, levels)})
    features = FeatureTable(interval_columns([("m", "pair", "gap")], levels.shape[1]), real)
    return compare_with_real_pairs(features, matching, pseudo).tests


def mean_gaps(pairs, rows, levels):
    gaps = np.abs(levels[pairs[:, 0]] - levels[pairs[:, 1]])
    return np.array([gaps[pairs[:, 0] == row].mean(axis=0) for row in rows])


def site_of_ten(number, _):
    return str(number // 10)


DESIGNS = {  # The recordings, and the number of conversations at each site.
    "three clusters": (recordings_of(separate_pairs(30), cluster=site_of_ten), 10),
    "undeclared sites in the order of the ids": (recordings_of(separate_pairs(33)), 11),
    "one interviewer": (recordings_of([("host", f"x{number}") for number in range(20)]), 20),
    "three round robins": (
        recordings_of(
            [pair for site in "abc" for pair in combinations([f"{site}{person}" for person in range(5)], 2)],
            cluster=site_of_ten,
        ),
        10,
    ),
    "one speed-dating event": (recordings_of(product([f"host{n}" for n in range(5)], "vwxyz")), 25),
    "groups of four": (recordings_of([[f"p{4 * group + n}" for n in range(4)] for group in range(24)]), 24),
}


def simulated_levels(design, random):
    """Sites, hosts and persons have levels of their own."""
    recordings, per_site = DESIGNS[design]
    persons, names = pd.factorize(pd.Series([row.participant for row in recordings]))
    usual = [3 * (number_of(row) // per_site) + 1.5 * row.participant.startswith("host") for row in recordings]
    return (usual + random.normal(size=len(names))[persons] + random.normal(0, 0.5, len(recordings)))[:, None]


@pytest.mark.parametrize("design", DESIGNS)
def test_independent_people_rarely_show_synchrony(design):
    recordings = DESIGNS[design][0]
    matching = match(recordings)
    random = np.random.default_rng(0)
    tests = [test for _ in range(100) for test in gap_tests(matching, simulated_levels(design, random))]
    assert len(tests) > 50  # Where the host is above everybody, no exchange changes the mean gap.
    assert sum(test.p_value <= 0.05 for test in tests) <= 10  # Over 0.05 by 2.3 standard errors.


@pytest.mark.parametrize("design", ["three clusters", "three round robins", "groups of four"])
def test_what_partners_share_is_found(design):
    recordings = DESIGNS[design][0]
    random = np.random.default_rng(0)
    shared = random.normal(0, 3, (40, 5))[[number_of(row) for row in recordings]]
    assert gap_tests(match(recordings), simulated_levels(design, random) + shared)[0].high < 0


def test_only_intervals_that_both_conversations_reach_are_compared():
    recordings = recordings_of(separate_pairs(20))
    levels = np.random.default_rng(0).normal(size=(40, 2)) * [1, 100]
    levels[[number_of(row) % 2 == 0 for row in recordings], 1] = np.nan
    matching = match(recordings)
    assert gap_tests(matching, levels)[0] == gap_tests(matching, levels[:, :1])[0]


def test_with_units_of_one_size_it_is_a_paired_t_test():
    real, pseudo = np.random.default_rng(0).normal(size=(2, 20))
    people = pd.DataFrame({"real": real.repeat(2), "pseudo": pseudo.repeat(2), "unit": np.arange(40) // 2})
    test = paired_test("m", "x", people)
    reference = ttest_rel(real, pseudo)
    assert (test.p_value, test.low, test.high) == pytest.approx((reference.pvalue, *reference.confidence_interval()))
