"""What `convolens check` finds. docs/commands.md describes it as JSON."""

from pydantic import computed_field

from convolens.core.errors import merged_messages, problem_lines
from convolens.core.study.understanding import Understanding
from convolens.core.study.understanding_text import describe


class CheckResult(Understanding):
    """`fits_models` is unknown while there are problems, or videos to track or sound to transcribe."""

    warnings: list[str] = []
    problems: list[str] = []
    plan: list[str] = []
    power: list[str] = []
    notes: list[str] = []
    estimate: str | None = None
    fits_models: bool | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ready(self) -> bool:
        return not self.problems

    def lines(self) -> list[str]:
        """Everything but the problems, as `convolens check` prints it."""
        warnings = [f"Warning: {warning}" for warning in merged_messages(self.warnings)]
        lines = [*describe(self), *warnings, *self.plan, *self.power, *self.notes]
        if self.estimate:
            lines.append(self.estimate)
        if self.ready and self.fits_models is False:
            lines.append("The study is ready to run, for its features alone: no model would be fitted.")
        elif self.ready:
            lines.append("The study is ready to run.")
        return lines

    def __str__(self) -> str:
        return "\n".join([*self.lines(), *problem_lines(self.problems)])

    __repr__ = __str__
