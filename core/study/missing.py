"""Numbers that stand for a missing answer."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from convolens.core.arrays import Array
from convolens.core.errors import InputError


@dataclass(frozen=True)
class UsualCodes:
    """Codes that people use for a missing value. One is suspect from `far` times the largest other value."""

    codes: tuple[int, ...]
    far: float


IN_MEASUREMENTS = UsualCodes((-9999, -999, -99, 99, 999, 9999), far=10)
IN_RATINGS = UsualCodes(
    (*IN_MEASUREMENTS.codes, -98, -88, -77, -66, -9, -8, -7, -1, 9, 66, 77, 88, 97, 98, 777, 888, 997, 998), far=3
)


def missing_by_code(
    values: Array, codes: list[float] | None, file: Path, title: str, usual: UsualCodes = IN_MEASUREMENTS
) -> Array:
    """Which values are one of the study's `codes`. Unless those are `[]`, other likely codes are refused."""
    is_code = np.isin(values, codes or [])
    suspects = [] if codes == [] else suspect_codes(values[~is_code], usual)
    if suspects:
        listed = ", ".join(f"{code:g}" for code in suspects)
        all_codes = ", ".join(f"{code:g}" for code in [*(codes or []), *suspects])
        raise InputError(
            f"{file.name}: column '{title}' holds {listed}, far outside its other values. If that means "
            f"'missing', put this at the top of study.toml, and otherwise missing_values = []:\n"
            f"    missing_values = [{all_codes}]"
        )
    return is_code


def suspect_codes(values: Array, usual: UsualCodes) -> list[float]:
    """The usual codes among the values that lie off the scale of the others."""
    is_usual = np.isin(values, usual.codes)
    others = values[~is_usual & ~np.isnan(values)]
    if not others.any():
        return []
    lowest = others.min()
    largest = np.abs(others).max()
    suspects = []
    for code in np.unique(values[is_usual]):
        # A -1 is an answer where it stands beside 0, or is the opposite of a lone 1.
        is_below = (1 <= lowest < largest) if code == -1 else (code < 0 <= lowest)
        if is_below or abs(code) > usual.far * largest:
            suspects.append(float(code))
    return suspects


def codes_among_values(values: Array, codes: list[float]) -> list[float]:
    """The codes that could as well be measurements, since the other values lie around them."""
    is_code = np.isin(values, codes)
    others = values[~is_code & ~np.isnan(values)]
    if not len(others):
        return []
    margin = np.ptp(others) / 10
    return [float(code) for code in np.unique(values[is_code]) if others.min() - margin < code < others.max() + margin]
