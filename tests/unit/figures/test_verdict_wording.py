"""What a verdict says, and the kinds' own figures."""

import numpy as np
import pandas as pd
import pytest

from convolens.core.figures import performance
from convolens.core.figures.outcome_kinds import Classes
from convolens.core.figures.verdict_wording import is_in_doubt, verdict_sentence
from convolens.core.study.settings import Settings

MODEL = {
    "analysis": "outcomes",
    "role": "main",
    "verdict": "above_chance",
    "metric": "roc_auc",
    "value": 0.71,
    "low": 0.6,
    "high": 0.81,
    "chance": 0.48,
    "p_value": 0.0004,
    "p_adjusted": 0.0016,
    "family_size": 4,
    "permutations": 2499,
    "pipeline_p": np.nan,
    "control_predicts": False,
    "covariates": [],
    "confounds": [],
}


def model(settings=None, **changes):
    return pd.Series(MODEL | changes | {"settings": Settings(**settings or {}).model_dump()})


def test_the_headline_stands_beside_its_chance_level():
    assert verdict_sentence(model()) == (
        "Above chance. ROC-AUC 0.71 (0.60 to 0.81), where chance is 0.48; permutation p < 0.001, Holm-adjusted "
        "p = 0.002 (4 tests)."
    )
    assert "computed as in the paper" in verdict_sentence(model({"statistics": {"as_published": True}}, chance=np.nan))


@pytest.mark.parametrize(
    ("covariates", "defaults", "is_allowed_for"),
    [
        (["duration"], ["duration", "missing"], True),
        (["missing"], ["duration", "missing"], True),  # As the image network stores it.
        (["duration"], ["duration"], False),
        (["sex"], [], False),
    ],
)
def test_a_control_that_predicts_casts_doubt_unless_it_is_allowed_for(covariates, defaults, is_allowed_for):
    row = model({"default_covariates": defaults}, covariates=covariates, control_predicts=True)
    assert ("the verdict allows for them" in verdict_sentence(row)) == is_allowed_for
    assert ("may not be the reason" in verdict_sentence(row)) == is_in_doubt(row) == (not is_allowed_for)


def test_a_recurring_person_is_not_named_but_a_users_column_is():
    row = model({"covariates": ["participant age"]}, covariates=["participant age", "participant Emma"])
    assert verdict_sentence(row).endswith("This allows for participant age and the presence of a recurring person.")


@pytest.mark.parametrize(("classes", "expected"), [("ab", [0.1, -0.2, 0.3]), ("abc", [0.1, 0.3])])
def test_shap_values_of_other_classes_are_mirrored_if_there_are_two_and_else_left_out(classes, expected):
    points = pd.DataFrame({"conversation": list("xyz"), "position": 0, "value": [1, 2, 3], "shap": [0.1, 0.2, 0.3]})
    predictions = pd.DataFrame({"conversation": list("zxy"), "predicted": list("aab")})
    predictions["class_probabilities"] = [dict.fromkeys(classes, 0)] * 3
    assert Classes("task", "conversation").points_toward("a", points, predictions)["shap"].tolist() == expected


def test_without_rows_only_the_means_of_like_estimates_are_drawn():
    predictions = pd.DataFrame({"conversation": "c", "participant": None, "estimate": range(9, -1, -1)})
    predictions["observed"] = [5, 5, 4, 3, 3, 1, 2, 2, 2, 3]
    means, _ = performance.observed_against_estimate(predictions, "liking", with_rows=False).figure.data
    assert (list(means["x"]), list(means["y"])) == ([2, 7], [2, 4])
