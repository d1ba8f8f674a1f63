"""A model that is trained on all of one study, and tested on another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from convolens.core.arrays import Array
from convolens.core.evaluation import verdict
from convolens.core.evaluation.concordance import Strata
from convolens.core.evaluation.cv_result import CVEstimates
from convolens.core.evaluation.family import families
from convolens.core.evaluation.headline import Headline
from convolens.core.evaluation.headlines import ScoredHeadline
from convolens.core.evaluation.models import ModelData, PlannedModel
from convolens.core.evaluation.scoring import Scoring
from convolens.core.evaluation.spec import ModelSpec, Role
from convolens.core.evaluation.surrogates import NullOutcomes
from convolens.core.evaluation.verdict import FEWEST_FOR_HEADLINE, Judgement, PermutationTest
from convolens.core.execution import Executor
from convolens.core.learners.adjustment import Adjustment
from convolens.core.learners.data import SortedFeatures
from convolens.core.learners.fold_result import Estimates
from convolens.core.learners.learner import Hyperparameters, Learner
from convolens.core.study.covariate_basis import residuals
from convolens.core.study.graph import Fold
from convolens.core.study.settings import Settings

PERMUTATIONS_PER_TASK = 100


@dataclass(frozen=True, eq=False)
class Transfer:
    """A main model, with only the features that both studies have, and the rows of the study named `study`."""

    training: PlannedModel
    test: ModelData
    study: str

    @property
    def spec(self) -> ModelSpec:
        return self.training.spec.in_role(Role.TRANSFER, study=self.study)

    @property
    def fold(self) -> Fold:
        """Positions among the training rows, followed by the test rows."""
        n_train = len(self.training.data.labels)
        return Fold(np.arange(n_train), n_train + np.arange(len(self.test.labels)))


@dataclass(frozen=True)
class TransferResult:
    """The predictions (`fitted`) and the headline (`tested`) are for the test study's rows."""

    transfer: Transfer
    fitted: CVEstimates
    tested: ScoredHeadline
    judgement: Judgement


@dataclass(frozen=True)
class _SeparateAdjustment(Adjustment):
    """The two studies' covariates need not match, so each one's are removed by what they explain in its own rows.

    The test rows keep their mean, so that a study with more of a behaviour is still seen to have more.
    """

    def features(self, train: Array, test: Array) -> tuple[Array, Array]:
        adjusted_test = (residuals(test, self.test) + test.mean(axis=0)).astype(test.dtype)
        # Given the training study's mean covariates, the test rows are centred like its rows, and lose nothing more.
        mean_covariates = np.zeros((len(test), self.train.shape[1]))
        return Adjustment(self.train, mean_covariates).features(train, adjusted_test)


def fit_transfer(
    features: SortedFeatures,
    fold: Fold,
    train_covariates: Array,
    test_covariates: Array,
    learner: Learner,
    train_labels: Array,
    hyperparameters: Hyperparameters,
    seed: int,
) -> Estimates:
    """The learner's final model, applied to the test rows, whose labels it lacks."""
    data = features.fold(fold)
    if train_covariates.shape[1]:
        centred = train_covariates - train_covariates.mean(axis=0)
        data = replace(data, adjustment=_SeparateAdjustment(centred, test_covariates))
    result = learner.fit_and_explain(data, train_labels, hyperparameters, seed)
    return Estimates(result.estimate, result.base_rate, result.score)


def permuted_statistics(
    scores: Array, scoring: Scoring, null_outcomes: NullOutcomes, strata: Strata, numbers: range
) -> Array:
    """The tested metric for each numbered version of the test labels. No model saw them, so none is refitted."""
    versions = np.array(null_outcomes.versions(numbers))
    return scoring.statistics(versions, np.broadcast_to(scores, (len(numbers), *scores.shape)), strata)


def judge_transfers(transfers: Sequence[Transfer], settings: Settings, executor: Executor) -> list[TransferResult]:
    """Fit and test each one. They form families as the main models do, but apart from those."""
    by_model = {transfer.training: transfer for transfer in transfers}
    results = []
    for description, models in families(list(by_model)).items():
        results += _judge_family([by_model[model] for model in models], description, settings, executor)
    return results


def _judge_family(
    family: list[Transfer], description: str, settings: Settings, executor: Executor
) -> list[TransferResult]:
    name = f"tested on: {family[0].study}; {description}"
    permutations = verdict.permutations_needed(settings.statistics.permutations, len(family))
    fits = [_fit(transfer, settings, executor) for transfer in family]
    tests = [_against_chance(fitted, permutations, settings.seed, executor) for fitted in fits]
    adjusted = verdict.holm([test.p_value for test in tests])
    results = []
    for transfer, fitted, test, p_adjusted in zip(family, fits, tests, adjusted, strict=True):
        judgement = Judgement(test, p_adjusted, family=name, family_size=len(family))
        results.append(TransferResult(transfer, fitted, _headline(fitted, test), judgement))
    return results


def _fit(transfer: Transfer, settings: Settings, executor: Executor) -> CVEstimates:
    training = transfer.training.data
    test = transfer.test
    learner = transfer.training.learner
    values = np.vstack([training.features.values, test.features.values])
    features = SortedFeatures.from_values(
        values, training.columns, training.graph, training.features.clip, for_numbers=training.outcome.is_number
    )
    covariates = (training.covariates.values, test.covariates.values)
    hyperparameters = learner.fixed_hyperparameters(settings)
    task = (features, transfer.fold, *covariates, learner, training.labels, hyperparameters, settings.seed)
    [estimates] = executor.map(f"Fitting ({transfer.spec.title})", fit_transfer, (), [task])
    return CVEstimates(PlannedModel(transfer.spec, learner, test), estimates)


def _strata(test: ModelData) -> Strata:
    """One model scored all of the rows, so any two can be compared."""
    return Strata(np.zeros(len(test.labels), int), test.covariates.values)


def _against_chance(fitted: CVEstimates, permutations: int, seed: int, executor: Executor) -> PermutationTest:
    data = fitted.data
    if data.covariates.decide_outcome:
        return PermutationTest.impossible(data.scoring.chance)
    shared = (fitted.held_out.score, data.scoring, data.null_outcomes(seed), _strata(data))
    title = fitted.model.spec.title
    return verdict.run_test(
        title, permuted_statistics, shared, permutations, executor, PERMUTATIONS_PER_TASK, FEWEST_FOR_HEADLINE
    )


def _headline(fitted: CVEstimates, test: PermutationTest) -> ScoredHeadline:
    data = fitted.data
    scoring = data.scoring
    scores = scoring.score_rows(data.labels, fitted.held_out.score, _strata(data)).assign(fold=0, stratum=0)
    if data.covariates.decide_outcome:
        return ScoredHeadline(Headline.unknown(scoring.metric, scoring.chance), scores[:0])
    return ScoredHeadline(Headline.from_test(scoring.metric, test).without_false_certainty(), scores)
