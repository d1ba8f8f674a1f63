"""Every model's headline, from the procedure that the verdict tests, so that any two can be set side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from convolens.core.arrays import Array
from convolens.core.evaluation.family import against_chance
from convolens.core.evaluation.fixed_model import FixedModel, real_scores
from convolens.core.evaluation.headline import Headline
from convolens.core.evaluation.learning_curve import CurvePoint, fewer_people
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.spec import Role
from convolens.core.evaluation.verdict import FEWEST_FOR_HEADLINE, PermutationTest
from convolens.core.execution import Executor
from convolens.core.learners.registry import learner_for, reference_learner
from convolens.core.study.settings import Settings


@dataclass(frozen=True)
class ScoredHeadline:
    """A headline, and the `FixedModel.score_rows` that it was computed from."""

    headline: Headline
    scores: pd.DataFrame


@dataclass(frozen=True)
class Headlines:
    """An exploratory model has no test, so it borrows the chance level and spread of the reference learner."""

    planned: Sequence[PlannedModel]
    settings: Settings
    executor: Executor
    _nulls: dict[tuple[str, bytes], Array] = field(default_factory=dict)

    def of(
        self, model: PlannedModel, test: PermutationTest | None = None, settings: Settings | None = None
    ) -> ScoredHeadline | None:
        """None where the papers' own statistics are reported. `settings` are those of a variant, if they differ."""
        data = model.data
        metric = data.scoring.metric
        if data.as_published:
            return None
        if data.covariates.decide_outcome:
            return ScoredHeadline(Headline.unknown(metric, data.scoring.chance), pd.DataFrame())
        fixed = FixedModel.from_planned(model, settings or self.settings)
        [scores] = self.executor.map(f"Scoring ({model.spec.title})", real_scores, (), [(fixed,)], quiet=True)
        headline = Headline.from_test(metric, test) if test else self._borrowing(model, fixed, scores)
        if model.spec.role != Role.CONTROL:
            headline = headline.without_false_certainty()
        return ScoredHeadline(headline, fixed.score_rows(scores))

    def learning_curve(self, model: PlannedModel, test: PermutationTest | None) -> list[CurvePoint]:
        """The headline after training on each share of the participants."""
        if model.data.covariates.decide_outcome:
            return []
        fixed = FixedModel.from_planned(model, self.settings)
        shares = self.settings.decisions.training_shares
        smaller = [
            replace(fixed, folds=[fewer_people(fold, model.data.graph, share, fixed.seed) for fold in fixed.folds])
            for share in shares
        ]
        step = f"Training on fewer people ({model.spec.title})"
        by_share = self.executor.map(step, real_scores, (), [(version,) for version in smaller])
        points = []
        for share, version, scores in zip(shares, smaller, by_share, strict=True):
            headline = self._borrowing(model, version, scores)
            if share == 1 and test:
                headline = Headline.from_test(headline.metric, test)
            n_train = sum(len(fold.train) * len(fold.test) for fold in version.folds) / len(version.scored)
            points.append(CurvePoint(share, n_train, headline.as_row()))
        return points

    def _borrowing(self, model: PlannedModel, fixed: FixedModel, scores: Array) -> Headline:
        [value] = fixed.statistics(fixed.versions([0]), scores[None])
        return Headline.from_null(fixed.scoring.metric, value, self._null(model))

    def _null(self, model: PlannedModel) -> Array:
        key = _rows_key(model)
        if key not in self._nulls:
            lender = next((other for other in self.planned if other.is_main and _rows_key(other) == key), model)
            learner = learner_for(lender.data.outcome, reference_learner()) or lender.learner
            reference = replace(lender, spec=replace(lender.spec, learner=learner.name), learner=learner)
            self._nulls[key] = against_chance(reference, FEWEST_FOR_HEADLINE, self.settings, self.executor).null
        return self._nulls[key]


def _rows_key(model: PlannedModel) -> tuple[str, bytes]:
    return model.spec.outcome, model.data.graph.rows.tobytes()
