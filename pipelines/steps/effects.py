"""The effects step: a test for each behaviour."""

from convolens.core.features.glossary import glossary_entries
from convolens.core.inference.effects.findings import Findings, find
from convolens.pipelines.runtime.request import Request
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.plan import RunPlan
from convolens.pipelines.steps.read import StudyData


def find_effects(request: Request, plan: RunPlan, data: StudyData, workers: Workers) -> list[Findings]:
    """Of the outcomes and groups that are asked for. Their families are tested whole, so narrowing changes nothing."""
    names = {
        (modality, name)
        for subject in plan.effects.subjects
        for modality, name in zip(subject.behaviours["modality"], subject.behaviours["name"], strict=True)
    }
    signals = {(entry.modality, entry.name): entry.signal for entry in glossary_entries(names, data.extractors)}
    findings = find(plan.effects, signals, data.study.settings, workers)
    reported = {outcome.name for outcome in plan.reported_outcomes}
    return [
        each
        for each in findings
        if each.subject.outcome.name in reported and request.wants("group", each.subject.group)
    ]
