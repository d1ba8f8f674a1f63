"""Cached tasks, run in parallel. A task's result depends on its arguments alone, so never on the number of workers."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import joblib
from joblib.externals.loky import get_reusable_executor
from joblib.externals.loky.process_executor import TerminatedWorkerError

from convolens.core.errors import InputError, Problems
from convolens.core.execution import Result
from convolens.core.fingerprints import require_unchanged
from convolens.pipelines.runtime.cache import Cache
from convolens.pipelines.runtime.cluster import Cluster
from convolens.pipelines.runtime.codec import result_type
from convolens.pipelines.runtime.pretrained_models import PretrainedModels
from convolens.pipelines.runtime.progress import Reporter
from convolens.pipelines.runtime.tasks import run_task, single_threaded

WORTH_WORKERS = 3.0  # Seconds of remaining work below which starting processes costs more than it saves.
OUT_OF_MEMORY = (
    "A worker was ended, most likely because memory ran out. Finished work is kept. Close other programs, or use "
    "fewer workers, as with --jobs 1, and run again."
)

# loky replaces a worker whose memory has grown, as it does on loading a model. That is no news to the user.
warnings.filterwarnings("ignore", "A worker stopped while some jobs")
warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # A run that stops leaves tasks undone.


def _numbered(number: int, *call: Any) -> tuple[int, Any]:
    return number, run_task(*call)


def _step_summary(step: str, computed: int, reused: int, seconds: float) -> str:
    counts = []
    if computed:
        counts.append(f"{computed:,} computed in {seconds:.1f} s")
    if reused:
        counts.append(f"{reused:,} unchanged and reused")
    return f"{step}: {', '.join(counts)}."


@dataclass
class Workers:
    """The `Executor` of a run: it caches results, shows progress, and uses processes or a Dask cluster."""

    cache: Cache
    reporter: Reporter
    jobs: int
    cluster: Cluster | None = None
    started: bool = False

    def say(self, line: str) -> None:
        self.reporter.say(line)

    def close(self) -> None:
        """End the worker processes, which joblib would keep for minutes."""
        if self.started:
            get_reusable_executor(reuse=True).shutdown(kill_workers=True)
            self.started = False

    @cached_property
    def models(self) -> PretrainedModels:
        return PretrainedModels(self.cache, self.reporter)

    @property
    def cores(self) -> int:
        return max(1, len(self.cluster.threads())) if self.cluster else self.jobs

    def map(
        self,
        step: str,
        task: Callable[..., Result],
        shared: Sequence[Any],
        arguments: Sequence[Sequence[Any]],
        quiet: bool = False,
    ) -> list[Result]:
        """`task(*shared, *particular)` for each `particular` in `arguments`."""
        # Without `problems` to collect it, a task's error is raised, so every task has its result.
        return cast(list[Result], self.attempt(step, task, shared, arguments, None, quiet))

    def attempt(
        self,
        step: str,
        task: Callable[..., Result],
        shared: Sequence[Any],
        arguments: Sequence[Sequence[Any]],
        problems: Problems | None,
        quiet: bool = False,
    ) -> list[Result | None]:
        """Like `map`, but with `problems`, a task's input error is recorded there and the other tasks go on."""
        base = self.cache.key(task, shared)
        keys = [self.cache.key(base, particular) for particular in arguments]
        results = [self.cache.get(key, result_type(task)) for key in keys]
        missing = [number for number, result in enumerate(results) if result is None]
        errors: dict[int, InputError] = {}
        began = time.monotonic()
        if missing:
            with (
                self.reporter.progress(step, len(arguments), len(arguments) - len(missing)) as advance,
                single_threaded(),
            ):
                for number, result in self._execute(task, shared, {number: arguments[number] for number in missing}):
                    if isinstance(result, InputError):
                        require_unchanged(keys[number].files)
                        if problems is None:
                            raise result
                        errors[number] = result
                    else:
                        self.cache.put(keys[number], result)
                        results[number] = result
                    advance()
        if problems is not None:
            problems.errors += [problem for number in sorted(errors) for problem in errors[number].problems]
        if arguments and not quiet:
            self.say(_step_summary(step, len(missing), len(arguments) - len(missing), time.monotonic() - began))
        return results

    def perform(
        self,
        step: str,
        task: Callable[..., Result],
        shared: Sequence[Any],
        arguments: Sequence[Sequence[Any]],
        save: Callable[[int, Result], None],
    ) -> None:
        """Run tasks whose results go to `save`, with their task's number, and not into the cache."""
        began = time.monotonic()
        keys = [self.cache.key(shared, particular) for particular in arguments]
        with self.reporter.progress(step, len(arguments)) as advance:
            for number, result in self._execute(task, shared, dict(enumerate(arguments)), slow=True):
                require_unchanged(keys[number].files)
                if isinstance(result, InputError):
                    raise result
                save(number, result)
                advance()
        self.say(f"{step}: {len(arguments):,} done in {time.monotonic() - began:.1f} s.")

    def _execute(
        self,
        task: Callable[..., Result],
        shared: Sequence[Any],
        arguments: dict[int, Sequence[Any]],
        slow: bool = False,
    ) -> Iterator[tuple[int, Any]]:
        """Each task's number and result, as they finish."""
        try:
            if self.cluster:
                yield from self.cluster.execute(task, shared, arguments)
            else:
                yield from self._execute_here(task, shared, arguments, slow)
        except (TerminatedWorkerError, MemoryError):
            raise InputError(OUT_OF_MEMORY) from None

    def _execute_here(
        self, task: Callable[..., Result], shared: Sequence[Any], arguments: dict[int, Sequence[Any]], slow: bool
    ) -> Iterator[tuple[int, Any]]:
        """Tasks run in this process until they prove slow enough to be worth starting workers."""
        if slow and self.jobs > 1:
            self.started = True
        calls = deque((number, task, shared, particular) for number, particular in arguments.items())
        while calls and (not self.started or len(calls) == 1):
            began = time.monotonic()
            yield _numbered(*calls.popleft())
            seconds_left = (time.monotonic() - began) * len(calls)
            if self.jobs > 1 and seconds_left > WORTH_WORKERS:
                self.started = True
        if calls:
            with joblib.parallel_config("loky", inner_max_num_threads=1):
                parallel = joblib.Parallel(self.jobs, return_as="generator_unordered", batch_size=1)
                yield from parallel(joblib.delayed(_numbered)(*call) for call in calls)
