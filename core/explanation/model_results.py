"""All that a run finds out about one model."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from convolens.core.evaluation.comparisons import Comparison
from convolens.core.evaluation.cv_result import CVEstimates
from convolens.core.evaluation.headlines import ScoredHeadline
from convolens.core.evaluation.learning_curve import CurvePoint
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.verdict import Judgement
from convolens.core.explanation.model_summary import Importance, PipelineTest, Rankings


@dataclass(frozen=True)
class ModelResults:
    """A part is missing where the model, or the run, does not have it.

    Attributes
    ----------
    tested
        The headline. The `paper` preset has none, and reports the metrics of the `fitted` model.
    fitted
        The held-out estimates. Where there is an `importance`, it is a `CVResult`.
    """

    model: PlannedModel
    judgement: Judgement = field(default_factory=Judgement)
    tested: ScoredHeadline | None = None
    fitted: CVEstimates | None = None
    importance: Importance | None = None
    rankings: Sequence[Rankings] = ()
    learning_curve: Sequence[CurvePoint] = ()
    pipeline_test: PipelineTest | None = None
    comparisons: Sequence[Comparison] = ()
