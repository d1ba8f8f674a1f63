"""The slow features: those that need openSMILE or a language model, and the user's own."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from convolens.core.features.dataset import FeatureDataset
from convolens.core.features.extraction import by_name, extract_from_files
from convolens.core.features.extractor import Extractor, Stage
from convolens.core.features.table import FeatureTable
from convolens.core.media.sources.common import FileSettings
from convolens.core.study.study import Study
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.read import StudyData, media_of


def extract(data: StudyData, workers: Workers) -> FeatureDataset:
    """All of the study's features: those of the first pass, and those of each later stage."""
    stages: dict[Stage, list[Extractor]] = defaultdict(list)
    for extractor in with_models(data.pending, data.study, workers):
        stages[extractor.stage].append(extractor)
    tables = [table for stage, extractors in stages.items() for table in _run_stage(stage, extractors, data, workers)]
    return data.dataset.with_features(tables)


def with_models(extractors: Iterable[Extractor], study: Study, workers: Workers) -> list[Extractor]:
    """The extractors with their pretrained models, which are downloaded if need be."""
    fetch = partial(workers.models.use, study=study.folder)
    return [extractor.with_models(fetch) for extractor in extractors]


def _run_stage(stage: Stage, extractors: list[Extractor], data: StudyData, workers: Workers) -> list[FeatureTable]:
    files = FileSettings.from_settings(data.study.settings)
    if "face" in stage.unread:
        files = files.without_faces()
    tasks = [
        (media_of(people, *stage.unread), summary.grid, summary.transcribed_until)
        for people, summary in zip(data.study.conversations, data.conversations, strict=True)
    ]
    conversations = workers.map(stage.title, extract_from_files, (workers.cache, by_name(extractors), files), tasks)
    return data.layout.tables(conversations, data.conversations)
