"""The topic verdict: the main model against chance, and against the controls that could explain it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from convolens.core.arrays import Array
from convolens.core.evaluation import verdict
from convolens.core.evaluation.headline import Headline
from convolens.core.evaluation.spec import ModelSpec
from convolens.core.evaluation.topics import head, static
from convolens.core.evaluation.topics.design import TopicDesign
from convolens.core.evaluation.topics.models import COVARIATES_MODEL, DURATION_MODEL, MAIN_MODEL, RIVALS
from convolens.core.evaluation.topics.rivals import METRIC, ControlComparison, compare_with_control
from convolens.core.execution import Executor
from convolens.core.study.settings import Statistics

CHANCE = 0.5
FAMILY = "the topic image model"
TESTED = [MAIN_MODEL, DURATION_MODEL, COVARIATES_MODEL, *RIVALS.values()]
TESTED_AS_PUBLISHED = [MAIN_MODEL, DURATION_MODEL, COVARIATES_MODEL]


@dataclass(frozen=True)
class TopicVerdict:
    """The permutation test of each model that has one."""

    tests: dict[ModelSpec, verdict.PermutationTest]

    def judgement(self, spec: ModelSpec) -> verdict.Judgement:
        """Only the main model has a verdict."""
        test = self.tests.get(spec)
        if spec != MAIN_MODEL or test is None:
            return verdict.Judgement(test)
        duration_predicts = self.tests[DURATION_MODEL].p_value <= verdict.ALPHA
        return verdict.Judgement(test, test.p_value, duration_predicts, FAMILY, family_size=1)

    def comparisons(self) -> list[ControlComparison]:
        """The main model against each rival that was tested. It has to beat them all, so nothing is adjusted."""
        main_test = self.tests[MAIN_MODEL]
        return [
            compare_with_control(control, main_test, self.tests[spec])
            for control, spec in RIVALS.items()
            if spec in self.tests and len(main_test.null)
        ]

    def headline(self, spec: ModelSpec, auc: float) -> Headline:
        """A model without a test of its own takes its chance level and its spread from the main model's."""
        test = self.tests.get(spec, self.tests[MAIN_MODEL])
        if not len(test.null):
            return Headline.unknown(METRIC, CHANCE)
        headline = (
            Headline.from_test(METRIC, test) if spec in self.tests else Headline.from_null(METRIC, auc, test.null)
        )
        return headline.without_false_certainty()


def judge_topics(
    designs: Mapping[ModelSpec, TopicDesign],
    grams: Mapping[ModelSpec, Sequence[Array]],
    tables: Mapping[ModelSpec, Array],
    statistics: Statistics,
    executor: Executor,
) -> TopicVerdict:
    """Test the main model, its rivals, and the covariates alone. The paper's statistics have no rivals.

    Each model has a design. Those that use the network have `grams`, and the others have `tables`.
    """
    permutations = verdict.permutations_needed(statistics.permutations, family_size=1)
    fewest = 0 if statistics.as_published else verdict.FEWEST_FOR_HEADLINE
    tests = {}
    for spec in TESTED_AS_PUBLISHED if statistics.as_published else TESTED:
        if spec not in designs:
            continue
        if designs[spec].is_decided:
            tests[spec] = verdict.PermutationTest.impossible(CHANCE)
            continue
        title = "topics" if spec == MAIN_MODEL else f"topics, {spec.variant}"
        task = head.permuted_head_aucs if spec in grams else static.permuted_static_aucs
        shared = (grams[spec] if spec in grams else tables[spec], designs[spec])
        tests[spec] = verdict.run_test(title, task, shared, permutations, executor, fewest=fewest)
    return TopicVerdict(tests)
