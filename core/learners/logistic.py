"""The plain linear learners: scikit-learn's L2 logistic and ridge regressions on standardised features."""

from dataclasses import dataclass
from typing import Any

from convolens.core.arrays import Array
from convolens.core.learners.data import FoldData
from convolens.core.learners.fold_result import FoldResult
from convolens.core.learners.learner import Cost, Hyperparameters, Learner
from convolens.core.learners.shap_values import explain_linear, explain_log_odds
from convolens.core.learners.wording import fitted_by_scikit_learn
from convolens.core.study.settings import Settings


@dataclass(frozen=True)
class LogisticLearner(Learner):
    name: str = "logistic"
    label: str = "logistic regression"
    has_verdict: bool = False

    def classifier(self, hyperparameters: Hyperparameters, behaviours: Array, seed: int) -> Any:
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        from convolens.core.learners.transformers import Standardize

        return make_pipeline(Standardize(), LogisticRegression(**hyperparameters, max_iter=5000))

    def fixed_hyperparameters(self, settings: Settings) -> Hyperparameters:
        return {"C": settings.decisions.logistic_c}

    def explain(self, model: Any, data: FoldData, labels: Array, seed: int) -> FoldResult:
        scaler, regression = model
        train = scaler.transform(data.train)
        test = scaler.transform(data.test)
        explain = explain_linear if data.for_numbers else explain_log_odds
        weights = regression.coef_.ravel()
        return explain(train, test, weights, regression.intercept_.item(), float(labels.mean()), seed)

    def for_numbers(self) -> Learner:
        return RidgeLearner()

    def cost(self, settings: Settings, n_rows: int, n_features: int, n_tested: int) -> Cost:
        seconds = 0.02 + 1e-7 * n_rows * n_features
        return Cost(fit=seconds, refit=seconds, search=seconds, permutation=seconds)

    def methods(self, settings: Settings, n_rows: int) -> list[str]:
        return [fitted_by_scikit_learn(self.label)]


@dataclass(frozen=True)
class RidgeLearner(LogisticLearner):
    """What `logistic` stands for where the outcome is a number."""

    name: str = "linear"
    label: str = "ridge regression"

    def regressor(self, hyperparameters: Hyperparameters, behaviours: Array, seed: int) -> Any:
        """The penalty is the one that suits features which together explain half of the variance."""
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline

        from convolens.core.learners.transformers import Standardize

        return make_pipeline(Standardize(), Ridge(alpha=len(behaviours)))

    def fixed_hyperparameters(self, settings: Settings) -> Hyperparameters:
        return {}

    def cost(self, settings: Settings, n_rows: int, n_features: int, n_tested: int) -> Cost:
        seconds = 0.005 + 5e-8 * n_rows * n_features
        return Cost(fit=seconds, refit=seconds, search=seconds, permutation=seconds)

    def methods(self, settings: Settings, n_rows: int) -> list[str]:
        return [*super().methods(settings, n_rows), "Their penalty was the number of features."]
