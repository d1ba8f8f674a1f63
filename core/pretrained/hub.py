"""Models on huggingface.co, and their copies in its library's download folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from convolens.core.errors import InputError
from convolens.core.pretrained import files

ANSWER_SECONDS = 10
SENTENCE_MODULES = "modules.json"


def _library() -> ModuleType:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    import huggingface_hub

    return huggingface_hub


def cause_of(error: Exception) -> str:
    """The start of a library's message, to quote in one of ours."""
    return str(error).strip().partition("\n")[0][:160] or type(error).__name__


@contextmanager
def offline() -> Iterator[None]:
    """In the block, no library reaches the hub."""
    constants = _library().constants
    before = constants.HF_HUB_OFFLINE
    constants.HF_HUB_OFFLINE = True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = before


def downloaded(name: str, setting: str, revision: str | None = None) -> Path | None:
    """The folder of a whole download, which is named after its commit. The network is not used."""
    look_up = _library().try_to_load_from_cache
    try:
        configuration = look_up(name, "config.json", revision=revision)
    except ValueError:  # Not a name that the hub allows.
        return None
    if not isinstance(configuration, str):
        return None
    # Another program may have fetched a sentence model's network alone. The look-up gives None only for a file that
    # was never asked for, and not for one that the model is known to lack.
    if setting == "text.model" and look_up(name, SENTENCE_MODULES, revision=revision) is None:
        return None
    snapshot = Path(configuration).parent
    return None if files.missing_or_damaged(snapshot, setting) else snapshot


def download(name: str, setting: str, revision: str | None = None) -> Path:
    """Fetch whatever is missing or damaged, and return the model's folder."""
    try:
        return _download(name, setting, revision)
    except Exception as error:  # The hub and its HTTP client share no base class.
        raise InputError(
            f"The model '{name}' could not be downloaded ({cause_of(error)}). Check the name and the connection, "
            f"or download it elsewhere and name its folder as '{setting}' in study.toml."
        ) from None


def _download(name: str, setting: str, revision: str | None) -> Path:
    library = _library()
    # One request with a time limit goes first, since each file's download is retried for minutes.
    listed = library.model_info(name, revision=revision, timeout=ANSWER_SECONDS).siblings
    names = [file.rfilename for file in listed]
    weights = files.weights_among(names)
    if not weights:
        raise FileNotFoundError("it has no weights for PyTorch")
    # The weights come last, so a download that has them has everything.
    snapshot = Path(library.snapshot_download(name, revision=revision, allow_patterns=files.settings_among(names)))
    if setting == "text.model" and SENTENCE_MODULES not in names:
        _note_absence(snapshot, SENTENCE_MODULES)
    damaged = files.damaged(snapshot)
    for file in dict.fromkeys(damaged + weights):
        library.hf_hub_download(name, file, revision=snapshot.name, force_download=file in damaged)
    if missing := files.missing_or_damaged(snapshot, setting):
        raise FileNotFoundError(f"it has no {missing[0]}")
    return snapshot


def _note_absence(snapshot: Path, file: str) -> None:
    """In the library's own way. It does so itself only after an answer that not every mirror gives."""
    note = snapshot.parents[1] / ".no_exist" / snapshot.name / file
    note.parent.mkdir(parents=True, exist_ok=True)
    note.touch()
