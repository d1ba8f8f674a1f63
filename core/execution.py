"""What the science asks of whatever runs it. `pipelines/runtime` adds the cache, the processes and the progress.

A task is a function whose result depends on its arguments alone. Its return annotation says how the result is stored:
a dataclass, a pydantic model, an array, a plain value, or a list, tuple or dictionary of those.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

Result = TypeVar("Result")


class Executor(Protocol):
    """Runs many calls of one task, in any order and anywhere, and returns their results in order."""

    def map(
        self,
        step: str,
        task: Callable[..., Result],
        shared: Sequence[Any],
        arguments: Sequence[Sequence[Any]],
        quiet: bool = False,
    ) -> list[Result]:
        """`task(*shared, *particular)` for each `particular` in `arguments`. A `quiet` step is not logged."""

    def say(self, line: str) -> None:
        """Add a line to the run's log."""


class Memo(Protocol):
    """Keeps the results of single calls, for use inside a task."""

    def call(self, task: Callable[..., Result], *arguments: Any) -> Result:
        """`task(*arguments)`, or what it gave before."""


class InProcess:
    """An executor and a memo that stores, shows and sends nothing. It serves work that is itself one task."""

    def map(
        self,
        step: str,
        task: Callable[..., Result],
        shared: Sequence[Any],
        arguments: Sequence[Sequence[Any]],
        quiet: bool = False,
    ) -> list[Result]:
        return [task(*shared, *particular) for particular in arguments]

    def say(self, line: str) -> None:
        pass

    def call(self, task: Callable[..., Result], *arguments: Any) -> Result:
        return task(*arguments)
