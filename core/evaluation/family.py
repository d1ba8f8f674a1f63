"""The verdicts: a permutation test of each model of a family, adjusted over that family."""

from collections.abc import Sequence

import numpy as np

from convolens.core.evaluation import verdict
from convolens.core.evaluation.fixed_model import FixedModel, fold_count, permuted_statistics
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.spec import DURATION_CONTROL, ModelSpec, Role
from convolens.core.evaluation.verdict import FEWEST_FOR_HEADLINE, Judgement, PermutationTest
from convolens.core.execution import Executor
from convolens.core.study.outcomes import TOPIC
from convolens.core.study.settings import Settings

SECONDS_PER_TASK = 1.0


def against_chance(model: PlannedModel, permutations: int, settings: Settings, executor: Executor) -> PermutationTest:
    """The permutation test of one model, which refits its own learner."""
    data = model.data
    if data.covariates.decide_outcome:
        return PermutationTest.impossible(data.scoring.chance)
    seconds = fold_count(data) * model.learner.cost(settings, len(data.labels), len(data.columns), 0).permutation
    per_task = int(np.clip(SECONDS_PER_TASK / seconds, model.learner.permutations_per_task, FEWEST_FOR_HEADLINE + 1))
    fewest = 0 if data.as_published else FEWEST_FOR_HEADLINE
    shared = (FixedModel.from_planned(model, settings),)
    test = verdict.run_test(model.spec.title, permuted_statistics, shared, permutations, executor, per_task, fewest)
    data.features.release()
    return test


def families(planned: Sequence[PlannedModel]) -> dict[str, list[PlannedModel]]:
    """The models that get a verdict, under a phrase for what each family spans.

    The topic is a question of its own. All other outcomes are one family, so that adding outcomes until one passes
    does not pay.
    """
    members = [model for model in planned if model.in_family]
    of_topic = [model for model in members if model.spec.outcome == TOPIC.name]
    others = [model for model in members if model.spec.outcome != TOPIC.name]
    return {_description(family): family for family in (others, of_topic) if family}


def most_permutations(planned: Sequence[PlannedModel], settings: Settings) -> dict[PlannedModel, int]:
    """For each model with a verdict. A larger family needs more."""
    return {
        model: verdict.permutations_needed(settings.statistics.permutations, len(family))
        for family in families(planned).values()
        for model in family
    }


def judge(
    planned: Sequence[PlannedModel], chosen: Sequence[PlannedModel], settings: Settings, executor: Executor
) -> dict[ModelSpec, Judgement]:
    """The verdicts of the `chosen` models, and the tests of their controls.

    The whole family is tested even in a narrowed run, so that narrowing cannot change a verdict.
    """
    judged = {model.spec.subject for model in chosen if model.in_family}
    tested = {name: family for name, family in families(planned).items() if set(family) & set(chosen)}
    needed = verdict.permutations_needed(settings.statistics.permutations, max(map(len, tested.values()), default=0))

    judgements = {}
    confounded = set()
    for model in planned:
        if model.spec.role == Role.CONTROL and (model in chosen or model.spec.subject in judged):
            test = against_chance(model, needed if model.data.as_published else FEWEST_FOR_HEADLINE, settings, executor)
            judgements[model.spec] = Judgement(test)
            if model.spec.parameters["control"] == DURATION_CONTROL and test.p_value <= verdict.ALPHA:
                confounded.add(model.spec.subject)

    for name, family in tested.items():
        permutations = verdict.permutations_needed(settings.statistics.permutations, len(family))
        tests = [against_chance(model, permutations, settings, executor) for model in family]
        adjusted = verdict.holm([test.p_value for test in tests])
        for model, test, p_adjusted in zip(family, tests, adjusted, strict=True):
            judgements[model.spec] = Judgement(test, p_adjusted, model.spec.subject in confounded, name, len(family))
    return judgements


def _description(family: Sequence[PlannedModel]) -> str:
    """Such as `outcomes: liking, trust; groups: all; learners: forest, multiscale`."""
    spans = {
        "outcomes": [model.spec.outcome for model in family],
        "groups": [str(model.spec.group) for model in family],
        "learners": [model.spec.learner for model in family],
    }
    return "; ".join(f"{title}: {', '.join(dict.fromkeys(names))}" for title, names in spans.items())
