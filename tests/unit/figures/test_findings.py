"""The findings' sentences and figures, from tables that are written by hand."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from convolens.core.figures import finding_wording as wording
from convolens.core.figures import findings, importance
from convolens.core.figures.effect_methods import effect_sentences
from convolens.core.figures.timeline import Minutes
from convolens.core.figures.wording import importance_sentence
from convolens.core.results.effect_queries import OutcomeEffects

KEY = ["modality", "side", "name"]
STRETCH_COLUMNS = ["stretch_first", "stretch_last", "stretch_effect", "stretch_low", "stretch_high", "rest_effect"]
FINDING = {
    **{"modality": "turns", "side": "partner", "name": "latency", "label": "response latency", "level": "overall"},
    **{"effect": -0.19, "low": -0.26, "high": -0.12, "p_value": 1e-6, "p_adjusted": 0.0002, "q_value": 1e-5, "n": 100},
    **{
        "hypothesis": False,
        "finding": True,
        "finding_set": 1,
        "found_by": "overall",
        "timing_p": np.nan,
    },
    **dict.fromkeys(STRETCH_COLUMNS, np.nan),
}
NO_FINDING = {"finding": False, "found_by": np.nan, "finding_set": np.nan, "p_value": 0.4, "p_adjusted": 1.0}
NO_FINDING |= {"effect": 0.05, "low": -0.1, "high": 0.2}
IN_A_STRETCH = NO_FINDING | {
    "finding": True,
    "finding_set": 1,
    "found_by": "stretch",
    "p_adjusted": 0.01,
    "timing_p": 0.2,
}
UNTESTED = NO_FINDING | dict.fromkeys(["effect", "low", "high", "p_value", "p_adjusted"], np.nan)
ODDS = {"effect": 0.5, "low": 0.3, "high": 0.8}
ETA = {"effect": 0.4, "low": 0.2, "high": 0.6}
CLAIM = "People scored higher on 'rapport' when their partner's response latency was lower"
FIGURES = "(-0.19 SD per SD, 95% interval -0.26 to -0.12; adjusted p < 0.001)"


def effects_of(*changes, intervals=None, correlations=(), split=(), **summary):
    """A row for each of the changes to `FINDING`, strongest first."""
    settings = {"intervals": intervals or {"seconds": 60}, "statistics": {"effect_permutations": 999}}
    usual = {"outcome": "rapport", "decision_group": "all", "kind": "number", "level": "person", "n_rows": 100}
    usual |= {"n": 100, "behaviours": len(changes), "covariates": [], "confounds": [], "random_effects": []}
    usual |= {"split_by": "person", "permutations": 999, "detectable": 0.3, "ruled_out": 0.4, "settings": settings}
    means = [
        ("turns", "partner", "latency", name, mean, mean - 0.1, mean + 0.1)
        for name, mean in zip("abc", (0, 1, -1), strict=True)
    ]
    pairs = [("turns", "partner", one, "turns", "partner", other, r) for one, other, r in correlations]
    return OutcomeEffects(
        pd.Series(usual | summary),
        pd.DataFrame([FINDING | change for change in changes]),
        pd.DataFrame([FINDING | change for change in split], columns=list(FINDING)),
        pd.DataFrame(means, columns=[*KEY, "class", "mean", "low", "high"]),
        pd.DataFrame(pairs, columns=[*KEY, *(f"other_{key}" for key in KEY), "r"]),
    )


def named(name, **changes):
    return {"name": name, "label": name} | changes


def stretch(*values):
    return dict(zip(STRETCH_COLUMNS, values, strict=True)) | {"timing_p": 0.004}


def said(*changes, **options):
    return [str(statement) for statement in wording.statements(effects_of(*changes, **options))]


def drawn(chart):
    return go.Figure(chart.figure.to_dict())


def test_timing_is_mentioned_only_if_it_was_tested():
    assert said({}) == [f"{CLAIM} {FIGURES}."]
    assert said({"timing_p": 0.3}) == [f"{CLAIM} {FIGURES}, with no detectable change over the conversation."]


@pytest.mark.parametrize(
    ("row", "summary", "start"),
    [
        (
            ODDS,
            {"kind": "yes_no", "outcome": "decision", "decision_group": "male"},
            "In the group 'male', people were more likely to say yes when their partner's response latency was lower "
            "(odds ratio 0.50 per SD, 95% interval 0.30 to 0.80;",
        ),
        (
            {"side": "everyone", "effect": 2.0, "low": 1.002, "high": 5e8},
            {"kind": "yes_no", "level": "conversation"},
            "Conversations were more likely to have a yes for 'rapport' when the average person's response latency was "
            "higher (odds ratio 2.00 per SD, 95% interval 1.002 to over 1,000;",
        ),
        (
            ETA,
            {"kind": "classes"},
            "People in different classes of 'rapport' differed in their partner's response latency, with 'b' highest "
            "and 'c' lowest (eta 0.40, 95% interval 0.20 to 0.60;",
        ),
    ],
)
def test_each_kind_of_outcome_has_its_own_claim_and_unit(row, summary, start):
    assert said(row, **summary)[0].startswith(start)


@pytest.mark.parametrize(
    ("side", "label", "phrase"),
    [
        ("self", "smiling (AU12), median", "the median of their own smiling (AU12)"),
        ("partner", "turns a minute", "their partner's rate of turns"),
        ("self", "nouns, share of words", "their own share of nouns"),
        ("pair", "head yaw, correlation", "the pair's correlation in head yaw"),
        ("spread", "turn length", "the spread between people in their turn length"),
        ("self", "{odd}, name", "their own {odd}, name"),
    ],
)
def test_any_behaviour_fits_the_sentence(side, label, phrase):
    assert f" when {phrase} was lower " in said({"side": side, "label": label})[0]


@pytest.mark.parametrize(
    ("values", "intervals", "words"),
    [
        ((3, 3, -0.4, -0.5, -0.3, -0.1), None, "stronger in minute 3-4 (-0.40 SD per SD, 95% interval -0.50 to -0.30)"),
        ((0, 4, 0.02, -0.1, 0.1, -0.3), None, "weaker in minutes 0-5 (0.02"),
        ((1, 1, 0.2, 0.1, 0.3, -0.3), {"seconds": 30}, "reversed in minute 0:30-1 (0.20"),
        ((2, 3, -0.4, -0.5, -0.3, 0.01), {"parts": 4}, "stronger in parts 3-4 of 4 (-0.40"),
    ],
)
def test_a_named_stretch_is_compared_with_the_rest(values, intervals, words):
    [sentence] = said(stretch(*values), intervals=intervals)
    assert sentence.startswith(f"{CLAIM} {FIGURES}. The association was {words}")
    assert sentence.endswith(f"the rest of the conversation ({values[-1]:.2f} SD per SD; timing p = 0.004).")


def test_odds_below_one_are_stronger_the_lower_they_are():
    assert "was stronger in minute 0-1" in said(ODDS | stretch(0, 0, 0.2, 0.1, 0.4, 0.9), kind="yes_no")[0]
    assert "was weaker in minute 0-1" in said(ETA | stretch(0, 0, 0.1, 0, 0.3, 0.5), kind="classes")[0]


def test_a_finding_that_rests_on_a_stretch_leads_with_it_and_takes_its_sign():
    overall = " Over the whole conversation, the estimate was 0.05 SD per SD, 95% interval -0.10 to 0.20."
    assert said(IN_A_STRETCH | stretch(3, 3, -0.4, -0.5, -0.3, 0.1)) == [
        "In minute 3-4, people scored higher on 'rapport' when their partner's response latency was lower (-0.40 SD "
        "per SD, 95% interval -0.50 to -0.30; adjusted p = 0.010), unlike in the rest of the conversation (0.10 SD per "
        f"SD; timing p = 0.004).{overall}"
    ]
    [weaker] = said(IN_A_STRETCH | stretch(0, 0, -0.05, -0.2, 0.1, 0.3))
    assert weaker.startswith("Outside minute 0-1, people scored higher on 'rapport' when their partner's response")
    assert "was higher (0.30 SD per SD; adjusted p = 0.010)" in weaker
    assert said(IN_A_STRETCH) == [
        "The partner's response latency went with 'rapport' in a part of the conversation that the test cannot place "
        f"(adjusted p = 0.010).{overall}"
    ]
    assert "highest" not in said(IN_A_STRETCH | stretch(3, 3, 0.5, 0.3, 0.7, 0.1), kind="classes")[0]


def test_a_set_has_one_sentence_and_every_hypothesis_its_own():
    rows = [
        {},
        named("overlap", hypothesis=True, found_by="hypothesis", p_adjusted=0.002),
        named("pauses"),
        named("pitch", finding_set=2),
        named("nods", hypothesis=True, **NO_FINDING),
        named("gaze", hypothesis=True, **UNTESTED),
    ]
    correlations = [("latency", "overlap", -0.7), ("pauses", "latency", 0.6), ("overlap", "pauses", 0.1)]
    overlap, nods, gaze, latency, pitch = said(*rows, correlations=correlations)
    assert overlap.startswith("Named beforehand, and supported: people scored higher")
    assert overlap.endswith("Holm-adjusted p = 0.002).")
    assert nods.startswith("Named beforehand, and not supported: the partner's nods was not shown to go with 'rapport'")
    assert gaze.startswith("Named beforehand: the partner's gaze could not be tested")
    assert latency.endswith(
        ": the partner's overlap (-0.19 SD per SD; r = -0.70) and the partner's pauses (-0.19 SD per SD; r = 0.60)."
    )
    assert "Findings that go" not in pitch


def test_a_null_result_says_what_it_rules_out():
    rows = [NO_FINDING | {"low": low, "high": high} for low, high in [(-0.4, 0.1), (-0.1, 0.25), (-0.2, 0.1)]]
    assert said(*rows, UNTESTED) == [
        "No behaviour was shown to go with 'rapport', of 3 tested. Over the whole conversation, the 95% intervals rule "
        "out effects beyond ±0.40 SD per SD for all of them, and effects beyond ±0.25 SD per SD for a typical one. The "
        "study had an 80% chance of finding an effect of 0.30 SD per SD."
    ]
    rows = [NO_FINDING | {"low": low, "high": high} for low, high in [(0.25, 1.1), (0.5, 1.2), (0.9, 1.5)]]
    [odds] = said(*rows, kind="yes_no", ruled_out=4, detectable=np.nan)
    assert "above 4.00 or below 0.25 per SD for all of them, and odds ratios above 2.00 or below 0.50" in odds
    assert odds.endswith("too small to have an 80% chance of finding an effect of any size.")
    assert "rule out" not in said(NO_FINDING | {"high": 1}, kind="classes", ruled_out=1)[0]
    assert said(UNTESTED, ruled_out=np.nan, detectable=np.nan)[0].startswith("No behaviour could be tested")


def test_the_terminal_gets_three_sets_and_what_was_allowed_for_without_an_id():
    rows = [named(f"b{number}", finding_set=number) for number in range(1, 9)]
    effects = effects_of(*rows, covariates=["order", "participant T0"], confounds=["site"], n=40)
    assert len(wording.finding_lines([effects])) == 9
    *sentences, scope = wording.finding_lines([effects], brief=True)
    assert len(sentences) == 3
    assert scope == (
        "Outcome rapport: 8 findings among 8 behaviours, in 100 observations with 40 independent values, allowing for "
        "order and the presence of a recurring person. Possible confound, which predicts this outcome and is not "
        "allowed for: site. The Findings page and the report have 5 more sets of findings."
    )


@pytest.mark.parametrize(
    ("statistics", "outcome", "words"),
    [
        ({"as_published": True}, "a", "The 'paper' preset"),
        ({}, "a", "An earlier version"),
        ({"effect_permutations": 99}, "a", "Too few."),
        ({"effect_permutations": 99}, "b", "This run did not test single behaviours for this outcome and group"),
    ],
)
def test_a_run_without_effects_says_why(statistics, outcome, words):
    notes = pd.DataFrame([{"step": "effects", "outcome": "a", "decision_group": "all", "message": "Too few."}])
    run = pd.Series({"settings": {"statistics": statistics}})
    assert wording.why_no_effects(run, notes, outcome, "all").startswith(words)


def test_the_forest_plot_keeps_sets_together_and_counts_what_it_leaves_out():
    rows = [
        named("a"),
        named("b", finding_set=2, effect=-0.15),
        named("c", found_by="within", effect=-0.14),
        named("d", effect=-0.13),
        named("e", **IN_A_STRETCH | {"finding_set": 3}),
        named("f", **NO_FINDING),
        named("g", hypothesis=True, **NO_FINDING),
    ]
    effects = effects_of(*rows)
    top = findings.top_rows(effects.tested, 5)
    figure = drawn(findings.forest_plot(effects, top))
    labels = [label.removeprefix("Partner's ") for label in figure.layout.yaxis.ticktext]
    assert labels == ["a", "c [within]", "b", "e [in a stretch]", "g"]
    hypothesis, found = figure.data
    assert (hypothesis.name, hypothesis.y) == ("hypothesis, not supported", (4,))
    assert (found.x, found.customdata[1]) == ((-0.19, -0.14, -0.15, 0.05), ["turns/partner/c"])
    assert np.add(found.x, found.error_x.array) == pytest.approx([-0.12, -0.12, -0.12, 0.2])
    no_effect, band = figure.layout.shapes
    assert (no_effect.x0, round(band.y0), round(band.y1)) == (0, 0, 1)
    assert "Not drawn: 2 of the 7 tested behaviours, including 1 of the findings." in findings.forest_caption(
        effects, top
    )


def test_the_table_tells_an_untestable_behaviour_from_one_that_is_no_finding():
    effects = effects_of(NO_FINDING, UNTESTED | {"hypothesis": True})
    table = findings.effects_table(effects, effects.overall).fillna({"Result": "", "Hypothesis": ""})
    assert table[["Result", "Hypothesis"]].to_numpy().tolist() == [["", ""], ["not testable", "yes"]]
    assert "Only" not in table


def test_odds_ratios_lie_on_a_log_axis_around_one():
    effects = effects_of({"effect": 30, "low": 10, "high": 100}, kind="yes_no")
    layout = drawn(findings.forest_plot(effects, effects.tested)).layout
    assert (layout.xaxis.type, layout.shapes[0].x0) == ("log", 1)
    assert layout.xaxis.range == pytest.approx([-0.1, 2.1])


def test_the_course_shades_only_a_stretch_that_the_test_named():
    course = pd.DataFrame({"interval_index": [0, 2], "effect": [0.1, 0.9], "low": [0, 0.8], "high": [0.2, 1]})
    effects = effects_of({"timing_p": 0.2}, stretch(2, 2, 0.9, 0.8, 1, 0.1))
    unnamed, shaded = (drawn(findings.course_plot(effects, row, course)) for _, row in effects.overall.iterrows())
    whole, dots = unnamed.data
    assert (whole.x, whole.y[0], dots.x, dots.y) == (("0-1", "1-2", "2-3"), -0.19, ("0-1", "2-3"), (0.1, 0.9))
    assert len(unnamed.layout.shapes) == 1
    assert (shaded.layout.shapes[1].x0, shaded.layout.shapes[1].x1) == (1.5, 2.5)
    assert findings.effects_table(effects, effects.overall)["Differs in"].fillna("").tolist() == ["", "minute 2-3"]


def test_the_parts_of_an_effect_are_drawn_beside_their_names():
    effects = effects_of({}, split=[{"level": "between", "effect": -0.13}, {"level": "within", "effect": -0.2}])
    row = effects.overall.iloc[0]
    split = drawn(findings.split_plot(effects, row))
    assert split.layout.yaxis.ticktext == ("Overall", "Within people", "Between people")
    assert split.data[0].x == (-0.19, -0.2, -0.13)
    means = drawn(findings.class_means_plot(effects, row))
    assert (means.layout.yaxis.ticktext, means.data[0].x) == (("a", "b", "c"), (0, 1, -1))


@pytest.mark.parametrize(
    ("kind", "outcomes", "x", "y"),
    [
        ("number", {"observed": np.arange(10.0) * 2}, (2, 7), (4, 14)),
        ("yes_no", {"label": ["no"] * 4 + ["yes"] * 6}, (2, 7), (0.2, 1)),
        ("classes", {"label": list("bbbbaaaacc")}, (5.5, 1.5, 8.5), (0, 1, 2)),
    ],
)
def test_the_raw_data_come_with_their_means(kind, outcomes, x, y):
    data = {"conversation": "c", "participant": "p", "value": np.arange(10.0), "label": None, "observed": np.nan}
    effects = effects_of({}, kind=kind)
    dots, means = drawn(findings.raw_data_plot(effects, effects.overall.iloc[0], pd.DataFrame(data | outcomes))).data
    assert (dots.x, means.x, means.y) == (tuple(range(10)), x, y)


def test_the_methods_describe_only_what_was_done():
    plain = " ".join(effect_sentences([effects_of({})], intervals=1))
    assert "in a linear model." in plain
    assert "2.2 interquartile ranges" in plain
    mixed = effects_of({"hypothesis": True}, kind="yes_no", random_effects=["person", "cluster"])
    full = " ".join(effect_sentences([mixed], intervals=3))
    for words in ("intercepts for person and cluster", "REML", "estimating equations", "10% of that error", "Holm"):
        assert words in full
        assert words not in plain


def test_only_the_papers_importance_names_a_minute_or_has_whiskers():
    features = pd.DataFrame({"interval_index": [0, 1, 1], "name": ["a", "a", "b"], "share": [0.3, 0.3, 0.4]})
    features = features.assign(modality="custom", side="self", value=features["share"])
    assert importance_sentence(features, Minutes(60), as_published=False) == "The top behaviour here is: Own a."
    assert "relied most on minute 1-2 (70%" in importance_sentence(features, Minutes(60), as_published=True)
    shares = pd.DataFrame({"modality": "all", "interval_index": [0, 1], "value": [0.3, 0.7]})
    shares = shares.assign(low=0.2, high=0.8, chance_high=0.6)
    for as_published, traces in ((False, ["bar"]), (True, ["bar", "scatter", "scatter"])):
        chart = importance.interval_bars(features, importance.interval_totals(shares, "all", as_published), Minutes(60))
        assert [trace.type for trace in drawn(chart).data] == traces
        assert ("total_low" in chart.table) == as_published


def test_a_finding_between_people_gives_that_estimate_first():
    overall = {"found_by": "between", "effect": 0.02, "low": -0.05, "high": 0.09}
    [sentence] = said(overall, split=[{"level": "between"}])
    assert sentence == (
        f"Comparing one person's average with another's, {CLAIM[0].lower()}{CLAIM[1:]} {FIGURES}. Within and between "
        "taken together, the estimate was 0.02 SD per SD, 95% interval -0.05 to 0.09."
    )


def test_a_null_result_says_what_it_leaves_open_between_people():
    between = {"level": "between", "effect": 0.3, "low": -0.1, "high": 0.7}
    summary = {"random_effects": ["person"], "variance_shares": [0.9]}
    hypothesis, null = said(NO_FINDING | {"hypothesis": True}, split=[between], **summary)
    assert hypothesis.endswith("another's, the estimate was 0.30 SD per SD, 95% interval -0.10 to 0.70.")
    assert "another's, they rule out effects beyond ±0.70 SD per SD for a typical behaviour." in null
