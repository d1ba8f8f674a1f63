"""Every pair feature beside the same feature for people who were not talking to each other."""

from convolens.core.features.dataset import FeatureDataset
from convolens.core.features.extraction import by_name
from convolens.core.inference import pseudo_pairs
from convolens.core.inference.matching import MatchedSet, Matching, match_conversations
from convolens.core.inference.pseudo_pairs import PseudoPair, Synchrony
from convolens.core.media.sources.common import FileSettings
from convolens.core.study.recordings import Recording
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.extract import with_models
from convolens.pipelines.steps.read import StudyData, media_of


def synchrony(data: StudyData, dataset: FeatureDataset, workers: Workers) -> Synchrony:
    """Exchange people between like conversations, and test the real pairs' features against those."""
    study = data.study
    extractors = pseudo_pairs.with_pair_features(data.extractors, dataset.features)
    if not extractors:
        return Synchrony([])
    matching = _matching(data)
    result = Synchrony([], matching.notes)
    if matching.sets:
        shared = (
            workers.cache,
            by_name(with_models(extractors, study, workers)),
            FileSettings.from_settings(study.settings),
            data.count,
        )
        values = workers.map("Pseudo-pairs", pseudo_pairs.pseudo_pair_values, shared, _tasks(data, matching.sets))
        result = pseudo_pairs.compare_with_real_pairs(dataset.features.by_interval(), matching, values)
    for line in _note_lines(result.notes):
        workers.say(line)
    return result


def expected_notes(data: StudyData) -> list[str]:
    """What `check` can tell of the pseudo-pairs, without computing any."""
    if not pseudo_pairs.with_pair_features(data.extractors, data.outline().features):
        return []
    return _note_lines(_matching(data).notes)


def _matching(data: StudyData) -> Matching:
    signals = [tuple(signals) for summary in data.conversations for signals in summary.signals]
    return match_conversations(data.study.recordings, data.study.covariates, signals)


def _tasks(
    data: StudyData, sets: list[MatchedSet]
) -> list[tuple[list[list[Recording]], list[float], list[PseudoPair]]]:
    study = data.study
    summaries = dict(zip(study.by_conversation, data.conversations, strict=True))
    tasks = []
    for matched in sets:
        names = [study.recordings[rows[0]].conversation for rows in matched.conversations]
        conversations = [media_of(study.by_conversation[name]) for name in names]
        transcribed_until = [summaries[name].transcribed_until for name in names]
        position = {row: index for index, row in enumerate(matched.rows)}
        pairs = [
            (position[row], position[stand_in], data.pseudo_pair_grid(row, stand_in))
            for row, stand_in in matched.pseudo_pairs
        ]
        tasks.append((conversations, transcribed_until, pairs))
    return tasks


def _note_lines(notes: list[str]) -> list[str]:
    return [f"Note (synchrony): {note}" for note in notes]
