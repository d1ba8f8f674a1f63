"""Running tasks on a Dask cluster."""

import pickle
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cloudpickle

from convolens.core.errors import InputError
from convolens.pipelines.runtime.cache import code_version
from convolens.pipelines.runtime.tasks import run_task, single_threaded

ONE_AT_A_TIME = threading.Lock()  # MeCab, the tokenizers and the thread limits are not safe to share.


def run_here(version: str, shared: bytes, task: bytes) -> bytes:
    """A worker's side of a task."""
    with ONE_AT_A_TIME, single_threaded():
        if version != code_version():
            error = InputError("A Dask worker has other versions of Convolens or its libraries. Use one environment.")
            return pickle.dumps(error)
        function, arguments = pickle.loads(shared)
        return pickle.dumps(run_task(function, arguments, pickle.loads(task)))


@dataclass(frozen=True)
class Cluster:
    client: Any

    def threads(self) -> list[int]:
        """How many threads each worker has."""
        return list(self.client.nthreads().values())

    def execute(
        self, function: Any, shared: Sequence[Any], tasks: dict[int, Sequence[Any]]
    ) -> Iterator[tuple[int, Any]]:
        """Each task's number and result, as they finish.

        Arguments travel as bytes, so that a worker can compare versions before it loads them. The shared ones are
        a task too, not scattered, so that Dask can rebuild them when a worker dies.
        """
        from distributed import KilledWorker, as_completed

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            common = self.client.submit(bytes, cloudpickle.dumps((function, shared)), pure=False)
        numbers = {
            self.client.submit(run_here, code_version(), common, pickle.dumps(task), pure=False): number
            for number, task in tasks.items()
        }
        for future in as_completed(list(numbers), loop=self.client.loop):
            try:
                result = pickle.loads(future.result())
            except KilledWorker:
                raise InputError(
                    "One Dask worker after another died on the same task, most likely because memory ran out. "
                    "Finished work is kept. Give each worker more memory, and run again."
                ) from None
            yield numbers.pop(future), result
            future.release()


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """The cluster of the Dask scheduler at this address."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. In the clone, run: pip install ".[dask]"') from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there ({error}).") from None
    with client:
        yield Cluster(client)
