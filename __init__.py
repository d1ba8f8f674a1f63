"""Convolens: which behaviours, in which minutes of a conversation, go with an outcome?

>>> import convolens
>>> results = convolens.load_study("my-study", preset="quick").run()
>>> results.table("models")

Each name is imported when it is first used, so that `import convolens` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from convolens.core.errors import InputError
    from convolens.core.features.extractor import Extractor, Feature
    from convolens.core.features.registry import extractors, register_extractor, unregister_extractor
    from convolens.core.learners.estimator import EstimatorLearner
    from convolens.core.learners.learner import Learner
    from convolens.core.learners.registry import learners, register_learner, unregister_learner
    from convolens.core.readers.faces import FaceFormat
    from convolens.core.readers.registry import register_reader, unregister_reader
    from convolens.core.readers.report import FileReport
    from convolens.core.readers.transcripts import Transcript, TranscriptReader
    from convolens.core.signals.utterance import Utterance
    from convolens.pipelines.api.frames import analyse
    from convolens.pipelines.api.power import power
    from convolens.pipelines.api.results import Results, open_results
    from convolens.pipelines.api.study import Study, load_study

_MODULES = {
    "InputError": "core.errors",
    "Extractor": "core.features.extractor",
    "Feature": "core.features.extractor",
    "extractors": "core.features.registry",
    "register_extractor": "core.features.registry",
    "unregister_extractor": "core.features.registry",
    "EstimatorLearner": "core.learners.estimator",
    "Learner": "core.learners.learner",
    "learners": "core.learners.registry",
    "register_learner": "core.learners.registry",
    "unregister_learner": "core.learners.registry",
    "FaceFormat": "core.readers.faces",
    "FileReport": "core.readers.report",
    "Transcript": "core.readers.transcripts",
    "TranscriptReader": "core.readers.transcripts",
    "Utterance": "core.signals.utterance",
    "register_reader": "core.readers.registry",
    "unregister_reader": "core.readers.registry",
    "analyse": "pipelines.api.frames",
    "power": "pipelines.api.power",
    "Results": "pipelines.api.results",
    "open_results": "pipelines.api.results",
    "Study": "pipelines.api.study",
    "load_study": "pipelines.api.study",
}
__all__ = [
    "EstimatorLearner",
    "Extractor",
    "FaceFormat",
    "Feature",
    "FileReport",
    "InputError",
    "Learner",
    "Results",
    "Study",
    "Transcript",
    "TranscriptReader",
    "Utterance",
    "analyse",
    "extractors",
    "learners",
    "load_study",
    "open_results",
    "power",
    "register_extractor",
    "register_learner",
    "register_reader",
    "unregister_extractor",
    "unregister_learner",
    "unregister_reader",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("convolens")
    if name not in _MODULES:
        raise AttributeError(f"module 'convolens' has no attribute '{name}'")
    return getattr(import_module(f"convolens.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
