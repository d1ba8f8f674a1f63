"""Running one task, wherever that is."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

from convolens.core.errors import InputError
from convolens.core.execution import Result


def run_task(task: Callable[..., Result], shared: Sequence[Any], particular: Sequence[Any]) -> Result | InputError:
    """A problem in the input is returned, so that the other tasks can go on."""
    try:
        return task(*shared, *particular)
    except InputError as error:
        return error


def single_threaded() -> AbstractContextManager[object]:
    """Keep BLAS and OpenMP to one thread within the block, since it is the tasks that run in parallel."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(imported_modules: int) -> ThreadpoolController:
    """Looking for them is slow, so it is repeated only after an import."""
    return ThreadpoolController()
