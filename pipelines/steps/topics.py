"""The topics step, the human raters, and the traces that the viewer shows for any study with faces."""

from convolens.core.evaluation.topics.analysis import TopicInputs, TopicResults, analyse_topics
from convolens.core.evaluation.topics.plan import TopicPlan
from convolens.core.evaluation.topics.statistic import Statistic
from convolens.core.features.gadf.conversation import TraceReader, stored_traces
from convolens.core.features.gadf.traces import StoredTrace
from convolens.core.inference.raters import rater_statistics
from convolens.core.media.sources.common import FileSettings
from convolens.core.study.recordings import Recording
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.read import StudyData, media_of


def run_topics(data: StudyData, plan: TopicPlan, workers: Workers) -> TopicResults:
    """Classify the conversations of the plan by topic."""
    study = data.study
    inputs = TopicInputs(
        people=[media_of(study.conversations[position]) for position in plan.positions],
        reader=_trace_reader(data, workers),
        episode_threshold=data.episode_threshold(),
        network=workers.models.use(study.settings.topics.model, "topics.model", study.folder),
    )
    return analyse_topics(plan, inputs, study.settings, workers)


def score_raters(data: StudyData) -> list[Statistic]:
    """How well the human raters guessed the topics, if the study has any."""
    if data.ratings is None:
        return []
    settings = data.study.settings
    return rater_statistics(data.ratings, settings.statistics.bootstraps, settings.seed)


def read_traces(data: StudyData, workers: Workers) -> list[tuple[Recording, StoredTrace]]:
    """The action-unit traces of everyone who has a face track."""
    if not data.action_units:
        return []
    conversations = data.study.conversations
    tasks = [(media_of(people),) for people in conversations]
    by_conversation = workers.map("Traces", stored_traces, (_trace_reader(data, workers),), tasks, quiet=True)
    return [
        (person, by_participant[person.participant])
        for people, by_participant in zip(conversations, by_conversation, strict=True)
        for person in people
        if person.face
    ]


def _trace_reader(data: StudyData, workers: Workers) -> TraceReader:
    return TraceReader(workers.cache, FileSettings.from_settings(data.study.settings), data.action_units)
