"""Which models a run will fit."""

from dataclasses import dataclass

from convolens.core.errors import InputError, counted, listing
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.plan import plan_outcomes
from convolens.core.evaluation.plan_record import Plan
from convolens.core.evaluation.spec import ALL_FEATURES, COVARIATES_CONTROL, Role
from convolens.core.evaluation.topics.plan import TopicPlan, TopicPlanning, plan_topics
from convolens.core.evaluation.topics.recorded import Recorded
from convolens.core.features.dataset import FeatureDataset
from convolens.core.inference.effects.plan import EffectsPlan, plan_effects, require_known_subjects
from convolens.core.learners.logistic import LogisticLearner, RidgeLearner
from convolens.core.learners.registry import learners
from convolens.core.readers.text import column_key, normalize_text
from convolens.core.study.exclusions import Exclusion
from convolens.core.study.notes import Note
from convolens.core.study.outcomes import TOPIC, Outcome
from convolens.core.study.study import Study
from convolens.pipelines.runtime.request import Request
from convolens.pipelines.steps import estimate
from convolens.pipelines.steps.read import StudyData

NO_OUTCOME = (
    "The recordings table has no decisions, so no decision model was fitted. To predict another column, declare it as "
    "[outcomes.NAME] in study.toml."
)


@dataclass(frozen=True)
class RunPlan:
    """What a run will fit.

    Attributes
    ----------
    outcomes
        Every per-interval model of the outcomes that the step covers, however else the run is narrowed.
    chosen
        Those that this run fits.
    examined
        Those among the chosen that get the analyses on request.
    explains
        Whether the chosen ones are cross-validated and explained, beside being tested.
    effects
        The tests of single behaviours.
    reported_outcomes
        Those whose behaviours are reported on.
    topics
        The image network's analysis.
    left_out
        The observations and conversations that no model uses.
    """

    outcomes: Plan
    chosen: list[PlannedModel]
    examined: list[PlannedModel]
    explains: bool
    effects: EffectsPlan
    reported_outcomes: list[Outcome]
    topics: TopicPlan | None
    notes: list[Note]
    left_out: list[Exclusion]

    @classmethod
    def planned(cls, request: Request, data: StudyData, dataset: FeatureDataset) -> "RunPlan":
        study = data.study
        outcomes = modelled_outcomes(request, study)
        plan = plan_outcomes(study, dataset, outcomes)
        notes = list(plan.notes)
        if request.includes("decisions") and all(outcome.name == TOPIC.name for outcome in study.outcomes):
            notes.append(Note("decisions", NO_OUTCOME))
        _require_known_outcomes(request, study)
        topics = TopicPlanning()
        if request.includes("topics") and request.wants("outcome", TOPIC.name):
            recorded = Recorded(data.face_ends, data.face_seconds, data.has_speech)
            topics = plan_topics(study.rows, recorded, study.covariates, study.unused_columns, study.settings)
        if topics.plan:
            data.require_action_units()
            data.episode_threshold()  # An unknown scale is refused before any slow work.
        chosen = narrow(plan, request) if plan.models else []
        if request.only == "effects":
            chosen = []
        explains = request.only != "verdicts" or study.settings.statistics.as_published
        if request.only == "verdicts":
            chosen = [model for model in chosen if model.in_family or model.spec.role == Role.CONTROL]
        # Analyses on request apply to the models with a verdict, unless others are named.
        named = request.wanted.get("feature_set") or request.wanted.get("learner")
        examined = [model for model in chosen if explains and (model.in_family or (named and model.is_main))]
        reported = [outcome for outcome in outcomes if explains and request.wants("outcome", outcome.name)]
        effects = _effects_plan(request, study, dataset, reported)
        notes += [*effects.notes, *(Note("topics", note) for note in topics.notes)]
        left_out = plan.left_out + topics.left_out
        return cls(plan, chosen, examined, explains, effects, reported, topics.plan, notes, left_out)

    def note_lines(self) -> list[str]:
        return [note.line for note in self.notes]


def _effects_plan(request: Request, study: Study, dataset: FeatureDataset, reported: list[Outcome]) -> EffectsPlan:
    """For the outcomes that are asked for, and for all that have a hypothesis, since those are one family."""
    settings = study.settings
    require_known_subjects(settings.hypotheses, study.outcomes, study.rows["group"].unique().tolist())
    if settings.statistics.as_published and request.only == "effects":
        raise InputError("The 'paper' preset has no tests of single behaviours. Use 'standard' or 'quick' for them.")
    if settings.statistics.as_published and settings.hypotheses:
        return EffectsPlan([], [Note("effects", "The hypotheses are not tested, since the preset is 'paper'.")])
    if settings.statistics.as_published or request.only in ("features", "verdicts"):
        return EffectsPlan([], [])
    named = {column_key(hypothesis.outcome) for hypothesis in settings.hypotheses}
    needed = [outcome for outcome in study.outcomes if outcome in reported or column_key(outcome.name) in named]
    return plan_effects(study, dataset, needed)


def modelled_outcomes(request: Request, study: Study) -> list[Outcome]:
    """Those whose per-interval models the step covers. The topics paper has none."""
    covers_all = request.only in ("verdicts", "effects")
    with_topic = (covers_all or request.includes("topics")) and not study.settings.statistics.as_published
    with_others = covers_all or request.includes("decisions")
    return [outcome for outcome in study.outcomes if (with_topic if outcome.name == TOPIC.name else with_others)]


def needs_features(request: Request, study: Study) -> bool:
    return request.only != "topics" or bool(modelled_outcomes(request, study))


def _require_known_outcomes(request: Request, study: Study) -> None:
    known = [outcome.name for outcome in study.outcomes]
    for name in request.wanted.get("outcome", ()):
        if normalize_text(name) not in map(normalize_text, known):
            raise InputError(
                f"--outcome {name}: the study's outcomes are {listing(known, 30) or 'none'}. To add one, declare it "
                f"as [outcomes.{name}] in study.toml."
            )


@dataclass(frozen=True)
class Draft:
    """A run as it is planned before the slow features exist, with its `plan` and time `estimate` in words."""

    outline: FeatureDataset
    work: RunPlan
    plan: list[str]
    estimate: str


def draft_run(request: Request, data: StudyData, cores: int) -> Draft:
    """Plan a run from the first pass alone, so that its size and time can be shown before any slow work."""
    study = data.study
    outline = data.outline()
    if not len(outline.features.columns):
        raise InputError("There is nothing to analyse. Name files in the recordings table, or a 'features' table.")
    size = (
        f"Study: {counted(len(study.conversations), 'conversation')}, "
        f"{counted(study.rows['participant'].nunique(), 'person', 'people')}, "
        f"{counted(outline.intervals, 'interval')}, {counted(len(outline.features.columns), 'feature')}. "
        f"Preset: {study.settings.preset}."
    )
    work = RunPlan.planned(request, data, outline)
    extracting = needs_features(request, study)
    time = estimate.describe_time(
        data,
        extracting,
        work.outcomes.models,
        work.chosen,
        work.examined,
        work.explains,
        work.effects,
        work.topics,
        cores,
    )
    return Draft(outline, work, [size, *estimate.describe_models(work.chosen, work.topics)], time)


def narrow(plan: Plan, request: Request) -> list[PlannedModel]:
    """The models that have one of the wanted values of each field of their spec, such as `group`."""
    models = plan.models
    of_wanted_outcomes = [model for model in models if request.wants("outcome", model.spec.outcome)]
    for field, names in request.wanted.items():
        known = sorted({getattr(model.spec, field) for model in of_wanted_outcomes or plan.models})
        for name in names:
            if field != "outcome" and normalize_text(name) not in map(normalize_text, known):
                flag = "--" + field.replace("_", "-")
                problem = f"{flag} {name}: with these settings, the study has models for {listing(known)}."
                raise InputError(problem + _how_to_get(field, normalize_text(name), known))
        models = [model for model in models if request.wants(field, getattr(model.spec, field))]
    judged = {model.spec.subject for model in models if model.in_family}

    def is_baseline(model: PlannedModel) -> bool:
        """A verdict is always shown beside what the covariates predict alone."""
        return model.spec.subject in judged and model.spec.parameters.get("control") == COVARIATES_CONTROL

    return [model for model in plan.models if model in models or is_baseline(model)]


def _how_to_get(field: str, name: str, known: list[str]) -> str:
    if field == "learner" and name == LogisticLearner.name and RidgeLearner.name in known:
        return f" For a number, '{RidgeLearner.name}' takes its place."
    if field == "learner" and name in learners():
        return f" To get it, add --set decisions.learners={name}, or use --preset standard."
    if field == "feature_set" and known == [ALL_FEATURES]:
        return " To fit each modality alone, add --set decisions.each_modality=true."
    return ""
