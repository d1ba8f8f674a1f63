"""What a user asks of a run."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import joblib

from convolens.core.errors import InputError
from convolens.core.fingerprints import InputVersions
from convolens.core.readers.text import normalize_text
from convolens.core.study.folder import StudyFolder
from convolens.pipelines.runtime.cache import Cache
from convolens.pipelines.runtime.cluster import connect
from convolens.pipelines.runtime.guard import guarded
from convolens.pipelines.runtime.progress import Reporter
from convolens.pipelines.runtime.workers import Workers

STEPS = ("features", "decisions", "topics", "verdicts", "effects")


@dataclass(frozen=True)
class Request:
    """`overrides` are settings, written like `intervals.seconds=30`."""

    root: Path
    overrides: Sequence[str] = ()
    only: str | None = None
    wanted: dict[str, Sequence[str]] = field(default_factory=dict)  # Values of the fields of a `ModelSpec`.
    jobs: int | None = None
    scheduler: str | None = None
    has_media: bool = True  # False where the study is known to name no file that another program would read.
    test_on: Path | None = None  # Another study, on which the models are tested too.

    @property
    def folder(self) -> StudyFolder:
        folder = StudyFolder(self.root.absolute())
        readable = str(folder.root).encode(errors="replace").decode()
        if readable != str(folder.root):
            raise InputError(f"{readable}: a folder's name in this path is not in UTF-8. Rename that folder.")
        folder.recordings()
        return folder

    def includes(self, step: str) -> bool:
        """Whether the run does this one of the `STEPS`."""
        return self.only in (None, step)

    def wants(self, field: str, name: str) -> bool:
        """Whether a model with this value in this field of its spec is asked for."""
        names = self.wanted.get(field)
        return not names or normalize_text(name) in map(normalize_text, names)

    @contextmanager
    def workers(self, cache_parent: Path, reporter: Reporter) -> Iterator[Workers]:
        """The run's workers, which end with the block. Their cache is a folder in `cache_parent`."""
        with connect(self.scheduler) if self.scheduler else nullcontext() as cluster:
            if cluster and not cluster.threads():
                reporter.say("The scheduler has no workers yet. The run waits for them.", "warning")
            elif cluster and max(cluster.threads()) > 1:
                reporter.say("Each worker does one task at a time. Start them with --nthreads 1.", "warning")
            jobs = self.jobs or joblib.cpu_count(only_physical_cores=True)
            cache = Cache(cache_parent / "cache", InputVersions())
            guard = guarded() if jobs > 1 or self.has_media else nullcontext()
            with guard, closing(Workers(cache, reporter, jobs, cluster)) as workers:
                yield workers
