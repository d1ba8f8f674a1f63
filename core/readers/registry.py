"""The formats that are read: the built-in ones, and those that a user registers."""

import pkgutil
from importlib import import_module
from typing import Any, Generic, TypeVar

Source = TypeVar("Source")
Content = TypeVar("Content")


class Reader(Generic[Source, Content]):
    """One format of transcripts or face tracks.

    A reader recognises a file by its content, reads it, and notes in a `FileReport` what it used and what it left
    out. What it cannot read for certain, it refuses with an `InputError` that names the file. There are two kinds:

    - A `TranscriptReader` recognises the start of a file, and reads the file into utterances.
    - A `FaceFormat` recognises the header of a table, and reads from it what each column holds.

    The rest is shared by all readers of a kind: encodings, limits, checks of the times, and who is who.

    Attributes
    ----------
    name
        The format, as its users call it.
    suffixes
        Its usual file endings, in lower case and with the dot.
    rank
        Readers are asked in rising order, and the first to recognise a file reads it. A format with unmistakable
        signs can keep 0. One that others resemble needs a rank above theirs.
    """

    name: str
    suffixes: tuple[str, ...]
    rank: int = 0

    def recognises(self, source: Source, /) -> bool:
        """Whether the source is in this format."""
        raise NotImplementedError

    def read(self, source: Source, /) -> Content:
        """What a source in this format holds."""
        raise NotImplementedError


Kind = TypeVar("Kind", bound=Reader[Any, Any])
_registered: dict[str, Reader[Any, Any]] = {}


def readers_in(package: str, kind: type[Kind]) -> tuple[Kind, ...]:
    """The readers that a package's modules define, in the order in which they are asked."""
    readers: list[Kind] = []
    for module in pkgutil.iter_modules(import_module(package).__path__, f"{package}."):
        for value in vars(import_module(module.name)).values():
            if isinstance(value, kind) and value not in readers:
                readers.append(value)
    return tuple(sorted(readers, key=lambda reader: reader.rank))


def register_reader(reader: Reader[Any, Any]) -> None:
    """Read a format of your own in this Python session's studies.

    Your readers are asked before the built-in ones. One that has the name of an earlier one of yours replaces it, and
    what the earlier one read is read again.

    Parameters
    ----------
    reader
        A `TranscriptReader`, or an instance of a subclass of `FaceFormat`.
    """
    if not isinstance(reader, Reader) or not getattr(reader, "name", ""):
        raise TypeError("Register a TranscriptReader, or an instance of a subclass of FaceFormat, that has a name.")
    _registered[reader.name] = reader


def unregister_reader(name: str) -> None:
    """Undo `register_reader`."""
    del _registered[name]


def registered_readers(kind: type[Kind]) -> tuple[Kind, ...]:
    """The user's readers of one kind. Worker processes have none, so tasks get them with their `FileSettings`."""
    readers = [reader for reader in _registered.values() if isinstance(reader, kind)]
    return tuple(sorted(readers, key=lambda reader: reader.rank))
