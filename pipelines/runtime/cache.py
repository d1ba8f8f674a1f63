"""Finished work, stored under a hash of everything that it depends on."""

import dataclasses
import errno
import hashlib
import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from pydantic import BaseModel
from scipy import sparse

from convolens.core import ROOT
from convolens.core.errors import InputError
from convolens.core.execution import Result
from convolens.core.fingerprints import FileState, Fingerprint, InputVersions, changed_while_read, require_unchanged
from convolens.core.storage import has_valid_checksum, read_plain_file, sha256_of, with_checksum, write_atomically
from convolens.pipelines.runtime.codec import decode, encode, result_type
from convolens.pipelines.runtime.loaded_code import loaded_code

LIBRARIES = (
    "numpy",
    "scipy",
    "numba",
    "pandas",
    "pyarrow",
    "scikit-learn",
    "shap",
    "statsmodels",
    "chardet",
    "python-calamine",
    "pyreadstat",
    "pillow",
    "py-feat",
    "av",
    "opensmile",
    "fugashi",
    "unidic-lite",
    "torch",
    "transformers",
    "sentence-transformers",
)


@cache
def library_versions() -> dict[str, str]:
    """Those that are installed: a study that needs no pretrained model runs without PyTorch."""
    return {name: package.version for name in LIBRARIES for package in islice(metadata.distributions(name=name), 1)}


@cache
def code_version() -> str:
    """Changes with the code and libraries that compute anything, so that an upgrade never reuses stale work."""
    digest = hashlib.sha256(repr(library_versions()).encode())
    for path in sorted([*(ROOT / "core").rglob("*.py"), *(ROOT / "pipelines" / "steps").glob("*.py")]):
        if path.parent.name not in ("figures", "results"):
            digest.update(path.read_bytes())
    return digest.hexdigest()


@dataclasses.dataclass(frozen=True)
class Key:
    """A hash of everything that a piece of work depends on, and the files among that."""

    digest: str
    files: tuple[Fingerprint, ...]


@dataclasses.dataclass(frozen=True)
class Cache:
    """Entries are plain arrays, never pickles, so a study folder from someone else runs no code.

    Each entry ends in a checksum of its key and content. One that is damaged or misplaced counts as absent. With
    `versions`, each file keeps the hash that it first had, and work on a file that has changed since is refused.
    """

    folder: Path
    versions: InputVersions | None = None

    def __reduce__(self) -> tuple[type["Cache"], tuple[Path]]:
        """Workers get only the folder. The run checks their results against its own versions."""
        return Cache, (self.folder,)

    def key(self, *parts: Any) -> Key:
        """A `Path` among the parts stands for that file's name and content."""
        return _KeyMaker(self, with_class_names=True).key((code_version(), parts))

    def lasting_key(self, *parts: Any) -> Key:
        """A key that stays the same when Convolens is upgraded, and its classes are renamed."""
        return _KeyMaker(self, with_class_names=False).key(parts)

    def fingerprint(self, path: Path) -> Fingerprint:
        """The file's SHA-256, remembered until the file is touched."""
        if self.versions is None:
            return self._current_fingerprint(path)
        if path not in self.versions.fingerprints:
            self.versions.add(self._current_fingerprint(path))
        return self.versions.fingerprints[path]

    def _current_fingerprint(self, path: Path) -> Fingerprint:
        for _ in range(2):  # The first read of a file on a cloud drive downloads it, which counts as a change.
            try:
                state = FileState.settled(path)
                memo = self.folder / "files" / hashlib.sha256(repr((str(path), state)).encode()).hexdigest()[:40]
                if remembered := self._load(memo):
                    return Fingerprint(path, state, remembered[:64].decode("ascii"))
                sha256 = sha256_of(path)
                if FileState.current(path) != state:
                    continue
            except OSError as error:
                raise InputError(f"{path.name}: the file cannot be read ({error.strerror}).") from None
            if not state.is_doubtful():
                self._store(memo, sha256.encode())
            return Fingerprint(path, state, sha256)
        raise changed_while_read(path)

    def expect(self, paths: Iterable[Path]) -> None:
        """For files that the run is about to read, and will only hash afterwards."""
        if self.versions:
            self.versions.expect(paths)

    def forget(self, path: Path) -> None:
        """For a file that the run itself has written anew."""
        if self.versions:
            self.versions.fingerprints.pop(path, None)

    def require_unchanged(self, paths: Iterable[Path]) -> None:
        """For files that the run hashed, and has since read outside any task."""
        known = self.versions.fingerprints if self.versions else {}
        require_unchanged(known[path] for path in paths if path in known)

    def _entry(self, key: Key) -> Path:
        return self.folder / key.digest[:2] / f"{key.digest[2:]}.result"

    def get(self, key: Key, annotation: Any = Any) -> Any:
        """The stored result, as the type `annotation`, or None if there is none."""
        data = self._load(self._entry(key))
        return None if data is None else decode(data, annotation)

    def put(self, key: Key, result: object) -> None:
        """Store a result, unless one of its files has changed since the key was made: that stops the run."""
        require_unchanged(key.files)
        self._store(self._entry(key), encode(result))

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """`function(*arguments)`, from the cache if it is there."""
        key = self.key(function, arguments)
        result = self.get(key, result_type(function))
        if result is None:
            try:
                result = function(*arguments)
            except Exception:
                require_unchanged(key.files)  # A file that is being rewritten can cause any error.
                raise
            self.put(key, result)
        return result

    def _load(self, path: Path) -> bytes | None:
        data = read_plain_file(path)
        return data if has_valid_checksum(data, path.parent.name + path.name) else None

    def _store(self, path: Path, content: bytes) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            # Whatever else has taken an entry's place is left alone, and the work is repeated when it is next needed.
            with suppress(FileExistsError, IsADirectoryError):
                path.parent.mkdir(exist_ok=True)
                write_atomically(path, with_checksum(content, path.parent.name + path.name), durable=False)
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            remedy = "Make room" if full else "Delete the study's '.convolens', or make it writable,"
            raise InputError(
                f"Work in progress cannot be saved in the study folder ({error.strerror}). Nothing stored is lost. "
                f"{remedy} and run again."
            ) from None


class _KeyMaker:
    """Hashes the parts of one key, and collects the files among them."""

    def __init__(self, cache: Cache, with_class_names: bool) -> None:
        self.cache = cache
        self.with_class_names = with_class_names
        self.digest = hashlib.sha256()
        self.files: dict[Path, Fingerprint] = {}

    def key(self, parts: tuple[Any, ...]) -> Key:
        self._add(parts)
        return Key(self.digest.hexdigest()[:40], tuple(self.files.values()))

    def _add_text(self, text: str) -> None:
        self.digest.update(text.encode())

    def _add(self, part: Any) -> None:
        if isinstance(part, np.ndarray):
            self._add_text(f"{part.dtype}{part.shape}")
            self.digest.update(np.ascontiguousarray(part).data)
        elif isinstance(part, Path):
            if part not in self.files:
                self.files[part] = self.cache.fingerprint(part)
            self._add_text(f"{part.name}:{self.files[part].sha256}")
        elif isinstance(part, Key):
            self.files.update((file.path, file) for file in part.files)
            self._add_text(part.digest)
        elif isinstance(part, Cache):
            pass
        elif isinstance(part, sparse.csr_array):
            self._add((part.data, part.indices, part.indptr))
        elif isinstance(part, dict):
            self._add(list(part.items()))
        elif isinstance(part, list | tuple):
            self._add_text(f"[{len(part)}")
            for item in part:
                self._add(item)
        elif part is None or isinstance(part, str | int | float | range | np.generic | BaseModel):
            self._add_text(f"{part!r},")
        elif inspect.isfunction(part) and _is_built_in(part):
            self._add_text(f"{part.__module__}.{part.__qualname__}")
        else:
            self._add_object(part)

    def _add_object(self, part: Any) -> None:
        """A built-in class can name what matters of it as its `identity`. A dataclass's fields all matter."""
        if self.with_class_names:
            self._add_text(type(part).__qualname__)
        if _is_built_in(type(part)) and hasattr(part, "identity"):
            self._add(part.identity)
        elif _is_built_in(type(part)) and dataclasses.is_dataclass(part):
            self._add([getattr(part, field.name) for field in dataclasses.fields(part)])
        else:
            self.digest.update(_code_and_state(part))


def _is_built_in(definition: Any) -> bool:
    """Whether a function or class is among the code that `code_version` stands for."""
    return definition.__module__.startswith("convolens.")


def _code_and_state(value: Any) -> bytes:
    """For any other object, such as a user's extractor or estimator.

    What was defined in a notebook is pickled with its code. What can be imported is not, so its module is added:
    both the file, which workers import, and what this process has loaded.
    """
    definition = value if inspect.isfunction(value) or inspect.isclass(value) else type(value)
    ancestors = definition.__mro__ if inspect.isclass(definition) else [definition]
    modules = [module for module in map(inspect.getmodule, ancestors) if module]
    files = [getattr(module, "__file__", None) for module in modules]
    sources = [read_plain_file(Path(file).resolve()) for file in files if file and file.endswith(".py")]
    loaded = [loaded_code(module).encode() for module in modules]
    return b"".join([cloudpickle.dumps(value), *sources, *loaded])
