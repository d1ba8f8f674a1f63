"""Units of time, and how headers and values spell them."""

SPELLINGS = {
    "s": ("s", "sec", "secs", "second", "seconds", "ss_msec", "秒"),
    "ms": ("ms", "msec", "msecs", "milli", "millis", "millisecond", "milliseconds", "ミリ秒"),
    "cs": ("cs", "centisecond", "centiseconds"),
    "us": ("us", "μs", "usec", "microsecond", "microseconds"),
    "min": ("min", "mins", "minute", "minutes"),
    "frames": ("frame", "frames"),
    "samples": ("sample", "samples"),
}
UNIT_BY_SPELLING = {spelling: unit for unit, spellings in SPELLINGS.items() for spelling in spellings}
PER_SECOND = {"s": 1.0, "ms": 1e3, "cs": 1e2, "us": 1e6, "min": 1 / 60}


def unit_named(spelling: str) -> str | None:
    """The unit that a word in lower case stands for: `ms` for `msec`."""
    return UNIT_BY_SPELLING.get(spelling)


def unit_in_words(unit: str) -> str:
    """The unit's English plural for a message: `milliseconds` for `ms`."""
    return next(spelling for spelling in reversed(SPELLINGS[unit]) if spelling.isascii() and spelling.endswith("s"))
