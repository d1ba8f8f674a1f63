"""A run's log and progress."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from convolens.core.study.folder import StudyFolder
from convolens.pipelines.runtime.displays import Display, Tone
from convolens.pipelines.runtime.run_state import RunState, log_file, start_log

LOGGER = logging.getLogger("convolens")
LOGGER.addHandler(logging.NullHandler())  # Otherwise `logging` prints warnings that nobody asked for.
SECONDS_BETWEEN_WRITES = 0.2  # Of the progress within a step.


class Reporter:
    """Passes lines and progress on to `logging` and the `display`, and leaves them in `folder` for the dashboard."""

    def __init__(self, display: Display | None = None, folder: StudyFolder | None = None) -> None:
        self.display = display or Display()
        self.folder = folder
        self.lines: list[str] = []
        self.state = RunState.of_process(os.getpid())
        self._log: Path | None = None
        if folder:
            with suppress(OSError):
                start_log(log_file(folder))
                self._log = log_file(folder)
        self._written_at = 0.0
        self.update()

    def say(self, line: str, tone: Tone = "plain") -> None:
        self.lines.append(line)
        LOGGER.log(logging.WARNING if tone == "warning" else logging.INFO, "%s", line)
        self.display.show(line, tone)
        if self._log:
            with suppress(OSError), self._log.open("a", encoding="utf-8", errors="replace") as log:
                log.write(line + "\n")

    def update(self, **changes: object) -> None:
        """Change fields of the `RunState`."""
        self.state = self.state.model_copy(update=changes)
        if self.folder:
            self.state.write(self.folder)
            self._written_at = time.monotonic()

    @contextmanager
    def progress(self, step: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
        """Yields a function to call after each of the `total` tasks."""
        self.update(step=step, done=done, total=total)
        with self.display.progress(step, total, done) as show_done:

            def advance() -> None:
                self.state = self.state.model_copy(update={"done": self.state.done + 1})
                if self.state.done == done + 1 or time.monotonic() - self._written_at > SECONDS_BETWEEN_WRITES:
                    self.update()
                show_done(self.state.done)

            yield advance
