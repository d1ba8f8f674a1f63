"""Planning a study."""

from pydantic import ValidationError

from convolens.core.errors import InputError
from convolens.core.simulation.planning import PlannedStudy, PowerResult, power_of


def power(
    design: str,
    count: int,
    *,
    size: int | None = None,
    meetings: int = 1,
    kind: str = "number",
    level: str = "person",
    yes_share: float = 0.5,
    classes: int = 3,
    behaviours: int = 365,
    hypotheses: int = 1,
    correlation: float | None = None,
) -> PowerResult:
    """The smallest effect of one behaviour that a planned study would find with 80% power.

    Parameters
    ----------
    design : {"pairs", "groups", "alone", "events", "round-robins", "interviewers"}
    count : int
        How many pairs, groups, people, events, round robins or interviewers there are.
    size : int, optional
        The people in a group (4 by default), on each side of an event (5), in a round robin (7), or with each
        interviewer (15).
    meetings : int
        How often each pair, group or person is recorded.
    kind : {"number", "yes_no", "classes"}
    level : {"person", "conversation"}
        Of the outcome.
    yes_share : float
        Of a yes/no outcome.
    classes : int
        How many there are, of equal size.
    behaviours, hypotheses : int
        How many will be tested, and how many named beforehand.
    correlation : float, optional
        Of a behaviour with the outcome. The result then has the power to find it.

    Returns
    -------
    PowerResult
        Print it, or use its fields `behaviours` and `hypotheses`, which each have an `effect` and a `power`.

    Raises
    ------
    InputError
        If the design is impossible, or too small to test.
    """
    arguments = dict(locals())
    try:
        study = PlannedStudy.model_validate(arguments)
    except ValidationError as error:
        problems = [(" ".join(map(str, each["loc"])) or "design", each["msg"]) for each in error.errors()]
        raise InputError(*(f"{name}: {cause.removeprefix('Value error, ')}." for name, cause in problems)) from None
    return power_of(study)
