"""Problems in the user's input. They are reported with their place and remedy, never as a traceback."""

import errno
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

PLACED = re.compile(r"([^:\n]+\.\w{1,10}(?:, row \d+)?|Conversation '[^\n]*?'): (.*)", re.DOTALL)
PARTICULARS = re.compile(r"(?<!\w)'[^\n]*?'(?!\w)(?:, '[^\n]*?'(?!\w))*(?: and \d+ more)?|-?\d[\d,.]*")
FEWEST_MERGED = 4  # Fewer messages of one kind are each shown, unless they are the same to the letter.
MOST_PLACES = 4  # That a merged message names, besides the first.


class InputError(Exception):
    """One or more problems that the user can fix."""

    @property
    def problems(self) -> list[str]:
        return list(self.args)

    def __str__(self) -> str:
        return "\n".join(merged_messages(self.args))


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Trouble with memory, the disk or a file is the user's to fix too."""
    try:
        yield
    except MemoryError:
        raise InputError("There is not enough memory. Close other programs, or use fewer cores or intervals.") from None
    except OSError as error:
        if not error.filename and error.errno != errno.ENOSPC:
            raise
        raise InputError(f"{error.filename or 'Writing failed'}: {error.strerror}.") from None


class Problems:
    """Collects problems, so that all of them are reported at once."""

    def __init__(self) -> None:
        self.errors: list[str] = []
        self.warnings: list[str] = []

    @contextmanager
    def collect(self) -> Iterator[None]:
        """Record an `InputError` raised in the block, and go on after it."""
        try:
            yield
        except InputError as error:
            self.errors += error.problems

    def raise_errors(self) -> None:
        """Raise one `InputError` with each recorded error once, if there are any."""
        if self.errors:
            raise InputError(*dict.fromkeys(self.errors))


def merged_messages(messages: Iterable[str]) -> list[str]:
    """One message for the same trouble in many places. It names the first place in full, and then the others."""
    kinds: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for message in dict.fromkeys(messages):
        placed = PLACED.fullmatch(message)
        where, what = placed.groups() if placed else ("", message)
        kinds[PARTICULARS.sub("#", what)].append((where, message))
    merged = []
    for alike in kinds.values():
        places = list(dict.fromkeys(where for where, _ in alike))
        wordings = {message.removeprefix(where) for where, message in alike}
        if len(places) > 1 and all(places) and (len(alike) >= FEWEST_MERGED or len(wordings) == 1):
            merged.append(_with_other_places(alike[0][1], places[1:]))
        else:
            merged += [message for _, message in alike]
    return merged


def problem_lines(problems: Iterable[str]) -> list[str]:
    """The problems as the user sees them: a heading with their number, and then a list."""
    merged = merged_messages(problems)
    if not merged:
        return []
    return [f"{counted(len(merged), 'problem')} to fix:", *(f"- {problem}" for problem in merged)]


def _with_other_places(message: str, places: list[str]) -> str:
    named = "; ".join(places[:MOST_PLACES])
    rest = f"; and {len(places) - MOST_PLACES:,} more" if len(places) > MOST_PLACES else ""
    space = "\n  " if "\n" in message else " "
    return f"{message}{space}The same goes for {counted(len(places), 'other')}: {named}{rest}."


def place(path: Path, row: int | None = None) -> str:
    """A file, or one of its rows, as a message names it."""
    return path.name if row is None else f"{path.name}, row {row}"


def listing(values: Iterable[object], most: int = 8) -> str:
    """Quoted values for a message, cut short when there are many."""
    quoted = [f"'{value}'" for value in values]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest if quoted else "none"


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.7) -> str:
    """A question that names the nearest known word, or nothing."""
    near = get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f" Did you mean '{near[0]}'?" if near else ""


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, or `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
