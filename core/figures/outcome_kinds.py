"""How each kind of outcome is shown. No page, table or report asks for the kind itself.

A `model` is a row of `ResultsFile.models`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import pandas as pd

from convolens.core.evaluation.spec import Role
from convolens.core.figures import importance, performance
from convolens.core.figures.style import Chart
from convolens.core.figures.verdict_wording import covariate_names, has_headline, headline_phrase
from convolens.core.study.outcomes import DECISION, ClassesOutcome, NumberOutcome, YesNoOutcome

COUNT_METRICS = ("weighted_f1", "macro_f1", "balanced_accuracy", "mcc")


class Captioned(NamedTuple):
    chart: Chart
    caption: str


@dataclass(frozen=True)
class ShownOutcome(ABC):
    """The words and figures for one outcome.

    Attributes
    ----------
    kind_words
        As in "a number for each conversation".
    headline_words
        What its headline is, for the methods paragraph.
    fit_title
        What the `fit_figures` are called together.
    secondary_metrics
        Those that stand beside the headline in the table of all models.
    estimate_column
        The column of `predictions` that a row's SHAP values add up to.
    slope_words
        The unit of an effect in `group_differences`, per standard deviation of a behaviour.
    """

    name: str
    level: str

    kind_words: ClassVar[str]
    headline_words: ClassVar[str]
    fit_title: ClassVar[str]
    secondary_metrics: ClassVar[tuple[str, ...]]
    estimate_column: ClassVar[str]
    slope_words: ClassVar[str]

    @property
    def noun(self) -> str:
        """What one row of a model is called."""
        if self.level == "conversation":
            return "conversation"
        return "observation"

    @property
    def description(self) -> str:
        unit = "conversation" if self.level == "conversation" else "person in a conversation"
        return f"{self.kind_words} for each {unit}"

    @property
    def sides_caption(self) -> str:
        """Whose behaviour the features of its models are."""
        if self.level == "conversation":
            people = "'Everyone's' is the mean over a conversation's people, and 'Spread in' their standard deviation."
        else:
            people = f"'Own' is the person whose {self.name} is predicted."
        return f"{people} 'Pair's' describes people together."

    @abstractmethod
    def tally(self, observations: pd.DataFrame) -> str:
        """How its rows of `observations` are distributed."""

    def fact(self, row: pd.Series) -> str:
        """A row of `observations` or `predictions` as a clause."""
        owner = "the" if self.level == "conversation" else f"{row['participant']}'s"
        return f"{owner} {self.name} was {self._value(row)}"

    def _value(self, row: pd.Series) -> str:
        return str(row["label"])

    @abstractmethod
    def fit_figures(
        self, model: pd.Series, predictions: pd.DataFrame, test_scores: pd.DataFrame, with_rows: bool = True
    ) -> dict[str, Captioned]:
        """How well the model predicts, by the figure's name. Only `with_rows` can one show single observations."""

    @abstractmethod
    def estimate_axis(self, class_name: str | None) -> str:
        """The scale of the estimates, and so of the SHAP values."""

    @abstractmethod
    def direction(self, class_name: str | None) -> str:
        """What a positive SHAP value pushes toward."""

    @abstractmethod
    def estimate_clause(self, prediction: pd.Series) -> str:
        """What the model made of a row of `predictions`."""

    def shap_classes(self, predictions: pd.DataFrame) -> list[str]:
        """The classes that a figure of SHAP values has to choose from, if they differ between the rows."""
        return []

    def points_toward(self, class_name: str | None, points: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
        """Those of `ResultsFile.shap_points` that have one meaning."""
        return points

    def dots_caption(self, class_name: str | None, predictions: pd.DataFrame) -> str:
        """Which rows `points_toward` keeps."""
        return f"A dot is one held-out {self.noun}."


class _Categorical(ShownOutcome):
    fit_title = "ROC and confusion"
    secondary_metrics = COUNT_METRICS
    estimate_column = "probability"

    def fit_figures(
        self, model: pd.Series, predictions: pd.DataFrame, test_scores: pd.DataFrame, with_rows: bool = True
    ) -> dict[str, Captioned]:
        figures = {}
        if len(test_scores) or (len(predictions) and not has_headline(model)):
            curves = performance.model_roc_curves(predictions, test_scores)
            caption = f"{headline_phrase(model)}."
            if len(curves.figure.data) > 1:
                caption += " Each curve is one class against the rest."
            if test_scores.empty and predictions[["class_probabilities", "score"]].notna().all(axis=None):
                caption += " The drawn probabilities keep each fold's base rate, so their area can differ."
            figures["roc"] = Captioned(curves, caption)
        if len(predictions):
            matrix = performance.confusion_matrix(predictions["label"], predictions["predicted"])
            figures["confusion"] = Captioned(matrix, f"Held-out {self.noun}s.{_apart_from_headline(model)}")
        return figures


class YesNo(_Categorical):
    kind_words = "yes or no"
    headline_words = "ROC-AUC for yes or no"
    slope_words = "log-odds of a yes"

    @property
    def noun(self) -> str:
        return DECISION.noun if self._is_decision else super().noun

    @property
    def _is_decision(self) -> bool:
        return (self.name, self.level) == (DECISION.name, DECISION.level)

    def tally(self, observations: pd.DataFrame) -> str:
        return f"{(observations['label'] == 'yes').mean():.0%} yes"

    def fact(self, row: pd.Series) -> str:
        return f"{row['participant']} said {row['label']}" if self._is_decision else super().fact(row)

    def estimate_axis(self, class_name: str | None) -> str:
        return "probability of a yes"

    def direction(self, class_name: str | None) -> str:
        return "a yes"

    def estimate_clause(self, prediction: pd.Series) -> str:
        return f"gave a yes {prediction['probability']:.0%}"


class Classes(_Categorical):
    """A row's SHAP values are for the class that was predicted for it. Of two classes, each mirrors the other."""

    kind_words = "a class"
    headline_words = "the mean ROC-AUC of each class against the rest for classes"
    slope_words = "log-odds of the class against the rest"

    def tally(self, observations: pd.DataFrame) -> str:
        return f"{observations['label'].nunique()} classes"

    def estimate_axis(self, class_name: str | None) -> str:
        return f"probability of '{class_name}'"

    def direction(self, class_name: str | None) -> str:
        return f"'{class_name}'"

    def estimate_clause(self, prediction: pd.Series) -> str:
        return f"found '{prediction['predicted']}' the most likely, at {prediction['probability']:.0%}"

    def shap_classes(self, predictions: pd.DataFrame) -> list[str]:
        return sorted(set(predictions["predicted"]))

    def points_toward(self, class_name: str | None, points: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
        ids = ["conversation", "participant"] if self.level == "person" else ["conversation"]
        predicted = points[ids].merge(predictions, how="left", on=ids)["predicted"]
        is_for_class = (predicted == class_name).to_numpy()
        if _has_two_classes(predictions):
            return points.assign(shap=points["shap"].where(is_for_class, -points["shap"]))
        return points.assign(rank=importance.value_ranks(points))[is_for_class].reset_index(drop=True)

    def dots_caption(self, class_name: str | None, predictions: pd.DataFrame) -> str:
        if _has_two_classes(predictions):
            return super().dots_caption(class_name, predictions)
        return f"A dot is one held-out {self.noun} that was predicted as '{class_name}', which favours positive values."


class Number(ShownOutcome):
    kind_words = "a number"
    headline_words = "Spearman's r for a number"
    fit_title = "Observed and estimated"
    secondary_metrics = ("r_squared", "rmse", "mae")
    estimate_column = "estimate"
    slope_words = "standard deviations of the outcome"

    def tally(self, observations: pd.DataFrame) -> str:
        values = observations["observed"]
        return f"from {values.min():g} to {values.max():g}"

    def _value(self, row: pd.Series) -> str:
        return f"{row['observed']:g}"

    def fit_figures(
        self, model: pd.Series, predictions: pd.DataFrame, test_scores: pd.DataFrame, with_rows: bool = True
    ) -> dict[str, Captioned]:
        if predictions.empty:
            return {}
        caption = f"The line joins the means of held-out {self.noun}s whose estimates are alike."
        if covariate_names(model):
            caption += " The estimates leave out what the covariates explain."
        chart = performance.observed_against_estimate(predictions, self.name, with_rows)
        return {"estimates": Captioned(chart, caption + _apart_from_headline(model))}

    def estimate_axis(self, class_name: str | None) -> str:
        return f"estimate of {self.name}"

    def direction(self, class_name: str | None) -> str:
        return f"a higher {self.name}"

    def estimate_clause(self, prediction: pd.Series) -> str:
        return f"estimated {performance.number_text(prediction['estimate'])}"


KINDS: dict[str, type[ShownOutcome]] = {
    YesNoOutcome.kind: YesNo,
    ClassesOutcome.kind: Classes,
    NumberOutcome.kind: Number,
}


def shown_outcome(row: pd.Series) -> ShownOutcome:
    """For a model, or a row of `ResultsFile.observations`."""
    return KINDS[row["kind"]](row["outcome"], row["level"])


def _has_two_classes(predictions: pd.DataFrame) -> bool:
    return len(predictions["class_probabilities"].iloc[0]) == 2


def _apart_from_headline(model: pd.Series) -> str:
    is_apart = has_headline(model) and model["role"] != Role.TRANSFER
    return " These saved predictions are not what the headline is computed from." if is_apart else ""
