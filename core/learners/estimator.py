"""A learner made from any scikit-learn classifier or regressor."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any

from convolens.core.arrays import Array
from convolens.core.errors import InputError, counted, suggestion
from convolens.core.learners.data import FoldData
from convolens.core.learners.fold_result import Estimates, FoldResult
from convolens.core.learners.learner import Hyperparameters, Learner
from convolens.core.learners.shap_values import SMALL_BACKGROUND_ROWS
from convolens.core.learners.wording import search_sentence
from convolens.core.study.settings import Settings


class EstimatorLearner(Learner):
    """A learner made from a scikit-learn estimator or pipeline.

    Parameters
    ----------
    name : str
        Lower-case letters, digits and underscores.
    estimator : classifier with `predict_proba`, or regressor
        A classifier is used for yes/no outcomes and classes, and a regressor for numbers.
        It is cloned for every fit, and given rows whose gaps hold the training median. Any `random_state` that is
        not set becomes the study's seed. The verdict's test refits it with the parameters that it has here.
    label : str, optional
        Its name on the pages and in the methods paragraph.
    grid : mapping, optional
        Values to try for some of its parameters. The inner folds choose; a tie goes to the earlier value.
    has_verdict : bool
        If false, its models are exploratory, and do not enlarge the family of tests.

    Examples
    --------
    >>> boosting = HistGradientBoostingClassifier()
    >>> register_learner(EstimatorLearner("boosting", boosting, label="boosting", grid={"max_depth": [2, 4]}))
    """

    def __init__(
        self,
        name: str,
        estimator: Any,
        *,
        label: str | None = None,
        grid: Mapping[str, Sequence[Any]] | None = None,
        has_verdict: bool = True,
    ) -> None:
        from sklearn.base import BaseEstimator, clone, is_regressor

        self.is_regressor = isinstance(estimator, BaseEstimator) and is_regressor(estimator)
        if isinstance(estimator, type) or not (self.is_regressor or hasattr(estimator, "predict_proba")):
            raise InputError(
                f"Learner '{name}': give a scikit-learn classifier that has predict_proba, such as "
                "LogisticRegression(), or a regressor. Wrap a classifier without it in CalibratedClassifierCV."
            )
        self.name = name
        self.label = label or name.replace("_", " ")
        self.has_verdict = has_verdict
        self.template = clone(estimator)
        self.options = {parameter: self._checked(parameter, values) for parameter, values in (grid or {}).items()}

    def _checked(self, parameter: str, values: Sequence[Any]) -> list[Any]:
        known = self.template.get_params()
        if parameter not in known:
            hint = suggestion(parameter, known)
            raise InputError(f"Learner '{self.name}': its estimator has no parameter '{parameter}'.{hint}")
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise InputError(f"Learner '{self.name}': give the grid's '{parameter}' as a list of values.")
        return list(values)

    @property
    def identity(self) -> tuple[object, ...]:
        """What a cache has to know. The parts of a pipeline are listed so that a change to their code counts too."""
        return type(self), vars(self), self.template.get_params()

    def classifier(self, hyperparameters: Hyperparameters, behaviours: Array, seed: int) -> Any:
        from sklearn.base import clone

        classifier = clone(self.template).set_params(**clone(dict(hyperparameters), safe=False))
        seeds = {
            parameter: seed
            for parameter, value in classifier.get_params().items()
            if parameter.rpartition("__")[2] == "random_state" and value is None
        }
        return classifier.set_params(**seeds)

    regressor = classifier  # It has one estimator, and the next two methods say which outcomes that is for.

    def for_answers(self) -> Learner | None:
        return None if self.is_regressor else self

    def for_numbers(self) -> Learner | None:
        return self if self.is_regressor else None

    def predict(self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int) -> Estimates:
        with self._failures_reported(labels):
            return super().predict(data, labels, hyperparameters, seed)

    def fit_and_explain(self, data: FoldData, labels: Array, hyperparameters: Hyperparameters, seed: int) -> FoldResult:
        with self._failures_reported(labels):
            return super().fit_and_explain(data, labels, hyperparameters, seed)

    @contextmanager
    def _failures_reported(self, labels: Array) -> Iterator[None]:
        """scikit-learn raises ValueError for parameters that are wrong, or do not suit the rows."""
        try:
            yield
        except ValueError as error:
            answers = "" if self.is_regressor else f", {int(labels.sum())} of them yes"
            raise InputError(
                f"Learner '{self.name}' failed on a training set of {counted(len(labels), 'row')}{answers}: "
                f"{str(error).rstrip('.')}. Change its estimator or grid, which "
                "must suit the smallest training set, and register it again."
            ) from error

    def fixed_hyperparameters(self, settings: Settings) -> Hyperparameters:
        """The estimator as it was given, except for what the grid leaves no choice about."""
        return {parameter: values[0] for parameter, values in self.options.items() if len(values) == 1}

    def grid(self, settings: Settings, n_features: int) -> list[Hyperparameters]:
        return [dict(zip(self.options, values, strict=True)) for values in product(*self.options.values())]

    def methods(self, settings: Settings, n_rows: int) -> list[str]:
        description = " ".join(repr(self.template).split())
        sentences = [
            f"The {self.label} model was {description}; its base rate was its mean prediction for training rows with "
            f"shuffled features, and its SHAP values used up to {SMALL_BACKGROUND_ROWS} training rows."
        ]
        if self.options:
            sentences.append(search_sentence(f"{self.label} model", self.options, settings.search))
        return sentences
