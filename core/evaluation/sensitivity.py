"""A model's whole pipeline again, with another seed or one other setting."""

from dataclasses import dataclass, replace
from typing import Any

from convolens.core.evaluation.cross_validation import CrossValidator
from convolens.core.evaluation.cv_result import CVResult
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.spec import Role, variant_label
from convolens.core.execution import Executor
from convolens.core.study.settings import Settings

CONFIDENCES = (0.75, 0.9)
CLIP = 0.05


def other_seeds(settings: Settings) -> list[Settings]:
    """The settings with each of the seeds that follow the study's."""
    steps = range(1, settings.analyses.seeds + 1)
    return [settings.model_copy(update={"seed": (settings.seed + step) % 2**32}) for step in steps]


def with_seed(model: PlannedModel, settings: Settings, executor: Executor) -> CVResult:
    """`settings` is one of the `other_seeds`."""
    return CrossValidator(settings, executor).fit(
        replace(model, spec=model.spec.in_role(Role.SEED, seed=settings.seed))
    )


@dataclass(frozen=True)
class Alternative:
    """The `settings` in which one `setting` has another `value`."""

    setting: str
    value: str | float
    settings: Settings
    changes_features: bool = False

    @property
    def label(self) -> str:
        return variant_label(Role.SENSITIVITY, {"setting": self.setting, "value": self.value})

    def fit(self, model: PlannedModel, executor: Executor) -> CVResult:
        """`model` must have been planned under these settings."""
        spec = model.spec.in_role(Role.SENSITIVITY, setting=self.setting, value=self.value)
        return CrossValidator(self.settings, executor).fit(replace(model, spec=spec))


def alternatives(settings: Settings, has_faces: bool, intervals: int, whole: bool = False) -> list[Alternative]:
    """The settings that a researcher might as well have chosen. `intervals` is 0 where their length is fixed.

    `whole` says whether the study has features of the whole conversation, which other intervals then have too.
    """

    def changed(section: str, **values: Any) -> Settings:
        return settings.model_copy(update={section: getattr(settings, section).model_copy(update=values)})

    missing = "median" if settings.decisions.missing == "complete_cases" else "complete_cases"
    clip = 0 if settings.decisions.clip_outliers else CLIP
    options = [
        Alternative("missing", missing, changed("decisions", missing=missing)),
        Alternative("clip", clip, changed("decisions", clip_outliers=clip)),
    ]
    if has_faces:
        options += [
            Alternative("confidence", level, changed("face", min_confidence=level), changes_features=True)
            for level in CONFIDENCES
            if level != settings.face.min_confidence
        ]
    if intervals and (parts := settings.intervals.parts):
        options += [
            Alternative("parts", other, changed("intervals", parts=other), changes_features=True)
            for other in (parts * 2, (parts + 1) // 2)
            if other != parts
        ]
    elif intervals:
        counts = {settings.intervals.seconds / 2: intervals * 2, settings.intervals.seconds * 2: (intervals + 1) // 2}
        for seconds, count in counts.items():
            recut = changed("intervals", seconds=seconds, count=count, whole=whole)
            options.append(Alternative("seconds", seconds, recut, changes_features=True))
    return options
