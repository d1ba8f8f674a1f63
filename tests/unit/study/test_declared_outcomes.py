import pandas as pd
import pyreadstat
import pytest

from convolens.core.errors import InputError, Problems
from convolens.core.features.custom import read_custom
from convolens.core.results.rows.study import observation_rows
from convolens.core.study.settings_file import load_settings
from convolens.core.study.study import load_study
from convolens.core.study.understanding import Understanding
from convolens.core.study.understanding_text import describe, describe_briefly
from convolens.pipelines.api.overrides import as_overrides
from tests.helpers import load, write


def pairs(folder, settings, **columns):
    """Pairs with these columns, each typed as `a|b|c`. They are saved in reverse, so they have to be sorted."""
    table = pd.DataFrame({title: cells.split("|") for title, cells in columns.items()})
    table.insert(0, "participant", [f"p{row:02}" for row in table.index])
    table.insert(0, "conversation", [f"c{row // 2:02}" for row in table.index])
    table[::-1].to_csv(folder / "recordings.csv", index=False)
    write(folder, "study.toml", settings)
    return folder


def values(column):
    return [None if pd.isna(value) else value for value in column]


def warnings_of(folder):
    problems = Problems()
    load_study(folder, problems)
    return "\n".join(problems.warnings)


@pytest.mark.parametrize(
    ("cells", "settings", "kind", "expected"),
    [
        ("Yes|n|NA|y.", "", "yes_no", [1, 0, None, 1]),
        ("True|False|None|False", "", "yes_no", [1, 0, None, 0]),
        ("0|1|1.0|0", "", "yes_no", [0, 1, 1, 0]),
        ("2|1|1|2", "", "yes_no", [1, 0, 0, 1]),
        ("1 - yes|2 - no|2 - no|1 - yes", "", "yes_no", [1, 0, 0, 1]),
        ("2|5|4|3", "at_least = 4", "yes_no", [0, 1, 1, 0]),
        ("match|none|none|match", 'positive = "match"\nnegative = "none"', "yes_no", [1, 0, 0, 1]),
        ("1 - drug|2 - sham|2 - sham|1 - drug", 'positive = "1 - drug"', "yes_no", [1, 0, 0, 1]),
        ("2|1|1|2", 'kind = "Number"', "number", [2, 1, 1, 2]),
        ("4,5|none|2|-3", "", "number", [4.5, None, 2, -3]),
        ("5 - very much|3|1 = not at all|2", "", "number", [5, 3, 1, 2]),
        ("Agree (4)|Neutral (3)|Disagree (2)|Agree (4)", "", "number", [4, 3, 2, 4]),
        ("40%|15%|100%|0%", "", "number", [40, 15, 100, 0]),
        ("calm|Tense|tense|tense ", "", "classes", ["calm", "tense", "tense", "tense"]),
        ("None|drug|n/a|sham", "", "classes", ["None", "drug", None, "sham"]),
        ("2 h|30 min|45 min|2 h", "", "classes", ["2 h", "30 min", "45 min", "2 h"]),
        ("240p|1080p|480p|240p", "", "classes", ["240p", "1080p", "480p", "240p"]),
        ("1|2|3.0|1.0", 'kind = "classes"', "classes", ["1", "2", "3", "1"]),
    ],
)
def test_the_kind_is_inferred_and_the_values_line_up_with_the_rows(tmp_path, cells, settings, kind, expected):
    study = load(pairs(tmp_path, f"[outcomes.y]\n{settings}", y=cells))
    (outcome,) = study.outcomes
    assert (outcome.kind, outcome.level) == (kind, "person")
    assert values(study.rows[outcome.column]) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1|4|five|7", r"recordings.csv, row 3: 'y' should be a number, but is 'five'.*kind = \"classes\""),
        ("never|never|never|never|never|2|3|4", "should be a number, but is 'never'"),
        ("yes|no|yes|no|no|yse", "row 2: the answer 'yse' is neither yes nor no"),
        ("1|7|-99|4", r"missing_values = \[-99\]"),
        ("1|2|999|2", r"missing_values = \[999\]"),
        ("1,250|980|2,400|15", "comma could mean thousands"),
        ("1|2|3|1e99", "should be a number"),
        ("a|b|c|d|e|f|g|a", "7 different values among 8"),
        ("|NA||", "has no value for any recording"),
    ],
)
def test_a_doubtful_outcome_is_refused(tmp_path, cells, message):
    pairs(tmp_path, "[outcomes.y]", y=cells)
    with pytest.raises(InputError, match=message):
        load(tmp_path)


def test_codes_for_missing_values_are_obeyed_and_doubted_among_real_values(tmp_path):
    study = load(pairs(tmp_path, 'missing_values = [99]\noutcomes = ["a", "b"]', a="1|99|3|7", b="20|99|100|55"))
    assert values(study.rows["outcome:a"]) == [1, None, 3, 7]
    assert "in 'b', 99 counts as missing in 1 row" in warnings_of(tmp_path)
    assert "'a'" not in warnings_of(tmp_path)


def test_spss_labels_tell_scales_from_classes(tmp_path):
    pairs(tmp_path, 'sheets = "q.sav"\noutcomes = ["scale", "arm", "again"]\ncovariates = "sex"', other="a|a|b|b")
    sheet = pd.DataFrame({"participant": ["p00", "p01", "p02", "p03"], "scale": [1, 2, 3, 1], "arm": [1, 2, 3, 1]})
    labels = {
        "scale": {1: "never", 2: "sometimes", 3: "often"},
        "arm": {1: "drug", 2: "sham", 3: "waiting"},
        "again": {1: "Yes", 2: "No"},
        "sex": {1: "female", 2: "male"},
    }
    sheet = sheet.assign(again=[1, 2, 2, 1], sex=[2, 1, 1, 1])
    pyreadstat.write_sav(sheet, tmp_path / "q.sav", variable_value_labels=labels)
    study = load(tmp_path)
    assert values(study.rows["outcome:scale"]) == [1, 2, 3, 1]
    assert values(study.rows["outcome:arm"]) == ["drug", "sham", "waiting", "drug"]
    assert values(study.rows["outcome:again"]) == [1, 0, 0, 1]
    assert values(study.covariates["sex"]) == ["male", "female", "female", "female"]


def test_a_scale_in_words_alone_gets_a_warning(tmp_path):
    assert "number its answers" in warnings_of(pairs(tmp_path, "[outcomes.y]", y="agree|disagree|neutral|agree"))


@pytest.mark.parametrize(
    ("cells", "settings", "level", "expected"),
    [
        ("3|3|5|5|4|", "", "conversation", [3, 3, 5, 5, 4, 4]),
        ("3|3|5|5|4|2", "", "person", [3, 3, 5, 5, 4, 2]),
        ("3||5||4|4", "", "person", [3, None, 5, None, 4, 4]),  # Only the patients rate.
        ("3||5|||4", 'level = "conversation"', "conversation", [3, 3, 5, 5, 4, 4]),
        ("3|3|5|5|4|", 'level = "person"', "person", [3, 3, 5, 5, 4, None]),
    ],
)
def test_the_level(tmp_path, cells, settings, level, expected):
    study = load(pairs(tmp_path, f"[outcomes.y]\n{settings}", y=cells))
    assert study.outcomes[0].level == level
    assert values(study.rows["outcome:y"]) == expected


@pytest.fixture
def mixed_study(tmp_path):
    write(tmp_path, "teams.csv", "conversation;Team score;site\nc01;2,5;2\nc00;7;1\nc02;4;1\n")
    settings = """
        sheets = ["teams.csv"]
        covariates = ["site", "Age", "group"]
        [outcomes.Liking]
        [outcomes.score]
        column = "Team score"
    """
    columns = {"group": "f|m|f|m|f|m", "decision": "y|n|n|n||y", "topic": "a||b||a|", "age": "20|31||25|40|22"}
    return load(pairs(tmp_path, settings, liking="1|2|3|4|5|", **columns))


def test_check_shows_each_outcome_and_covariate(mixed_study):
    understood = Understanding.from_study(mixed_study)
    lines = describe(understood)
    assert lines[1:7] == [
        "Outcome 'Liking' (column 'liking'), a number for each person: 5 values from 1 to 5 (median 3), "
        "1 not observed.",
        "Outcome 'score' (column 'Team score'), a number for each conversation: 3 values from 2.5 to 7 (median 4).",
        "Topic (column 'topic'): 2 'a', 1 'b'.",
        "Covariate 'site', categorical: 4 '1', 2 '2'.",
        "Covariate 'Age', numeric: 5 values from 20 to 40 (median 25), 1 not observed.",
        "Covariate 'group', categorical: 3 'f', 3 'm'.",
    ]
    assert not understood.left_out
    assert "Covariate 'site', categorical: 6 values in 2 categories." in describe_briefly(understood)


def test_a_conversation_has_one_observation(mixed_study):
    observations = observation_rows(mixed_study.rows, mixed_study.outcomes).set_index("outcome")
    assert list(observations.index.unique()) == ["decision", "Liking", "score", "topic"]
    assert list(observations.loc["decision", "label"]) == ["yes", "no", "no", "no", "yes"]
    assert list(observations.loc["score", "observed"]) == [7, 2.5, 4]
    assert observations.loc[["score", "topic"], "participant"].isna().all()


def test_outcomes_and_covariates_in_the_features_table_are_no_behaviour(mixed_study, tmp_path):
    path = write(tmp_path, "f.csv", "conversation,participant,smile,liking,team_score,age\nc00,p00,1,2,3,4\n")
    settings = load_settings(tmp_path / "study.toml", ["features=f.csv"])
    assert set(read_custom(path, mixed_study.rows, settings, Problems()).table.columns["name"]) == {"smile"}


def test_a_sheet_that_cannot_be_read_is_the_only_problem(tmp_path):
    with pytest.raises(InputError) as refusal:
        load(pairs(tmp_path, 'sheets = "gone.csv"\noutcomes = "y"', age="1|2"))
    assert [problem.partition(":")[0] for problem in refusal.value.problems] == ["gone.csv"]


def test_a_declared_decision_can_be_a_rating(tmp_path):
    with pytest.raises(InputError, match=r"add a section \[outcomes.decision\]"):
        load(pairs(tmp_path, "", decision="1|7|4|2"))
    study = load(pairs(tmp_path, "[outcomes.Decision]", decision="1|7|4|2"))
    assert [(outcome.name, outcome.kind) for outcome in study.outcomes] == [("decision", "number")]
    assert values(study.rows[study.outcomes[0].column]) == [1, 7, 4, 2]
    assert study.rows["decision"].isna().all()


def test_declaring_the_usual_outcomes_changes_nothing(tmp_path):
    columns = {"decision": "5|4|2|1", "topic": "a|a|b|b"}
    plain = load(pairs(tmp_path, "decisions.at_least = 4", **columns))
    declared = load(pairs(tmp_path, 'outcomes = ["topic", "decision"]\ndecisions.at_least = 4', **columns))
    assert declared.outcomes == plain.outcomes
    pd.testing.assert_frame_equal(declared.rows, plain.rows)


def test_an_outcome_titled_like_another_column_is_read_only_as_an_outcome(tmp_path):
    study = load(pairs(tmp_path, 'outcomes = ["group", "audio"]', group="f|m|m|f", audio="1|5|3|3"))
    assert set(study.rows["group"]) == {"all"}
    assert [outcome.kind for outcome in study.outcomes] == ["classes", "number"]


@pytest.mark.parametrize(
    ("title", "cells", "settings", "expected"),
    [
        ("order", "1|2|3|", "", [1, 2, 3, None]),
        ("order", "1|2|3|", 'categorical = "Order"', ["1", "2", "3", None]),
        ("Site ID", "1|2|2|1", "", ["1", "2", "2", "1"]),
        ("session", "1|2|3|4", 'continuous = "session"', [1, 2, 3, 4]),
        ("years_in_school", "9|12|12|10", "", [9, 12, 12, 10]),
        ("sex", "F|f|M|F", "", ["F", "F", "M", "F"]),
        ("cluster", "1||2|", "", ["1", "1", "2", "2"]),
        ("decision", "yes|no||no", "", [1, 0, None, 0]),
    ],
)
def test_a_covariate_is_numeric_or_categorical(tmp_path, title, cells, settings, expected):
    study = load(pairs(tmp_path, f'covariates = ["{title}"]\n{settings}', **{title: cells}))
    assert values(study.covariates[title]) == expected


def test_unused_columns_are_those_that_could_be_confounds(tmp_path):
    write(tmp_path, "q.csv", "participant,sex,note,note,mood\np00,f,a,b,1\np01,m,,,2\np02,f,,,3\np02,f,,,4\n,,end,,\n")
    columns = {
        "y": "1|2|3|4|5|6|7|1",
        "age": "20|-99|22|old|24|25|26|27",
        "lab": "1|1|1|1|2|2|2|2",
        "year": "9|9|9|9|9|9|9|9",
        "remark": "a|b|c|d|e|f|g|h",
        "scan": "a.png|a.png|b.png|b.png|a.png|a.png|b.png|b.png",
        "response_id": "1|2|3|4|5|6|7|8",
    }
    unused = load(pairs(tmp_path, 'sheets = "q.csv"\noutcomes = "y"', **columns)).unused_columns
    assert {title: values(column) for title, column in unused.items()} == {
        "age": [20, None, 22, None, 24, 25, 26, 27],
        "lab": ["1"] * 4 + ["2"] * 4,
        "sex": ["f", "m", "f"] + [None] * 5,
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[outcomes.likng]", "names 'likng' as an outcome.*Did you mean 'liking'"),
        ('covariates = ["agee"]', "names 'agee' as a covariate.*Did you mean 'age'"),
        ('covariates = ["cluster"]', "'cluster' as a covariate, but no row has one"),
        ('covariates = ["liking"]\n[outcomes.Liking]', "both an outcome and a covariate"),
        ('categorical = ["age"]', "not under 'covariates'"),
        ('[outcomes.liking]\nlevel = "conversation"', "conversation 'c00' has more than one 'liking'"),
        ('[outcomes.liking]\nknd = "number"', "Did you mean 'kind'"),
        ('[outcomes.liking]\ncovariates = ["age"]', "Move 'covariates' to the top"),
        ('[outcomes]\nkind = "number"', "should be a section of its own"),
        ('[outcomes.liking]\nkind = "number"\nat_least = 3', "only for kind"),
        ('[outcomes.topic]\nkind = "number"', "always a conversation's class"),
        ("[outcomes.participant]", "cannot be an outcome"),
        ("outcomes = 3", "setting 'outcomes' is 3"),
    ],
)
def test_wrong_declarations_are_explained(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        load(pairs(tmp_path, settings, liking="1|2|3|4", age="20|30|25|22"))


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["outcomes.b={}"], {"A": "number", "b": None}),
        (["outcomes.a.kind=classes"], {"A": "classes"}),
        (as_overrides({"outcomes": {"Q1.2": {}}}), {"A": "number", "Q1.2": None}),
        (as_overrides({"outcomes": ["b", "a"]}), {"b": None, "A": "number"}),
        (as_overrides({"outcomes": ["b"]}), {"b": None}),
    ],
)
def test_a_table_of_outcomes_adds_to_the_file_and_a_list_replaces_it(tmp_path, overrides, expected):
    settings = load_settings(write(tmp_path, "study.toml", '[outcomes.A]\nkind = "number"'), overrides)
    assert {name: outcome.kind for name, outcome in settings.outcomes.items()} == expected
