"""Pretrained models, by name from Hugging Face or from a folder."""

import hashlib
import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from convolens.core.errors import InputError, listing
from convolens.core.fingerprints import FileState, Fingerprint, changed_while_read, require_unchanged
from convolens.core.pretrained import files, hub
from convolens.core.storage import sha256_of


@dataclass(frozen=True)
class Pretrained:
    """A model whose files are on this machine.

    `revision` is the hub's commit, or the hash of a folder's content. `setting` is the setting that names the model.
    """

    name: str
    setting: str
    revision: str
    folder: Path | None = None

    @classmethod
    def from_folder(cls, folder: Path, setting: str, fingerprint: Callable[[Path], str]) -> "Pretrained":
        """A model in the user's folder, which must be whole. `fingerprint` gives a file's hash."""
        if missing := files.missing_or_damaged(folder, setting):
            raise InputError(
                f"{folder.name}: the model named as '{setting}' lacks {listing(missing)}, or has it damaged. "
                "Copy the model's whole folder again."
            )
        digest = hashlib.sha256()
        for name in files.model_files(folder):
            digest.update(os.fsencode(f"{name}:{fingerprint(folder / name)}\n"))
        return cls(folder.name, setting, f"sha256:{digest.hexdigest()}", folder)

    @classmethod
    def if_downloaded(cls, name: str, setting: str) -> "Pretrained | None":
        """A model from the hub, or None unless all of it is here already."""
        snapshot = hub.downloaded(name, setting)
        return cls(name, setting, snapshot.name) if snapshot else None

    @classmethod
    def from_hub(cls, name: str, setting: str) -> "Pretrained":
        """The network is used only if the model has not been downloaded yet."""
        return cls.if_downloaded(name, setting) or cls(name, setting, hub.download(name, setting).name)

    @property
    def identity(self) -> str:
        """What cached work depends on."""
        return self.revision

    def load(self, loader: Callable[[str], Any]) -> Any:
        """What `loader` makes of the model's folder, once per process.

        A model can come with someone else's study, so each loader passes `trust_remote_code=False`, and
        `weights_only=True`, which the model's own configuration could otherwise turn off.
        """
        return _load(self, loader)


@cache
def _load(model: Pretrained, loader: Callable[[str], Any]) -> Any:
    """Work is cached under the model's revision, so a folder must still have that one while it is loaded."""
    fingerprints: list[Fingerprint] = []

    def hash_file(path: Path) -> str:
        fingerprints.append(Fingerprint(path, FileState.settled(path), sha256_of(path)))
        return fingerprints[-1].sha256

    if model.folder and Pretrained.from_folder(model.folder, model.setting, hash_file).revision != model.revision:
        raise changed_while_read(model.folder)
    loaded = _call_loader(model, loader)
    require_unchanged(fingerprints)
    return loaded


def _call_loader(model: Pretrained, loader: Callable[[str], Any]) -> Any:
    folder = (
        model.folder
        or hub.downloaded(model.name, model.setting, model.revision)
        or hub.download(model.name, model.setting, model.revision)  # A cluster's node can have its own downloads.
    )
    files.refuse_custom_modules(folder, model.name)
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    with hub.offline():
        import torch
        import transformers

        torch.set_num_threads(1)  # Work is shared out between processes, and sums must not depend on the core count.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            return loader(str(folder))
        except pickle.UnpicklingError:  # PyTorch's own message advises letting the file run its code.
            cause = "its weights are damaged, or hold code"
        except Exception as error:  # The loaders' errors share no base class.
            cause = hub.cause_of(error)
    raise InputError(
        f"The model '{model.name}' could not be loaded ({cause}). Name another as '{model.setting}' in study.toml. "
        "Models that bring their own code are not supported."
    )


def device() -> str:
    """Where PyTorch runs a model: on a GPU if there is one."""
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"
