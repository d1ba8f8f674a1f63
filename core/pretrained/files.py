"""The files of a model: which are needed, and whether they are whole and free of code."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from convolens.core.errors import InputError
from convolens.core.fingerprints import FileState

# In the order that transformers prefers. Large models have numbered parts.
SAFE_WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
PICKLED_WEIGHTS = re.compile(r"pytorch_model(-\d+-of-\d+)?\.bin")
SETTINGS_SUFFIXES = (".json", ".txt", ".model", ".codes")  # Configurations and vocabularies.
OTHER_RUNTIMES = ("onnx", "openvino", "coreml")

# Without some of these files a model loads all the same, and gives other numbers. One of each tuple is needed.
CONFIGURATION = ("config.json",)
VOCABULARY = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
NEEDED: dict[str, list[tuple[str, ...]]] = {
    "topics.model": [CONFIGURATION],
    "text.model": [CONFIGURATION, VOCABULARY],
    "transcription.model": [
        CONFIGURATION,
        VOCABULARY,
        ("generation_config.json",),
        ("preprocessor_config.json", "processor_config.json"),
    ],
}
# Sentence Transformers imports each class that a model's modules.json names.
STOCK_MODULE = re.compile(
    r"sentence_transformers(\.(base|sentence_transformer))?\.(models|modules)(\.\w+)?\."
    r"(Transformer|Pooling|Dense|Normalize|LayerNorm|Dropout|WeightedLayerPooling|StaticEmbedding)"
)


def settings_among(names: Sequence[str]) -> list[str]:
    """The configurations and vocabularies, without those for other runtimes than PyTorch."""
    return [name for name in names if name.endswith(SETTINGS_SUFFIXES) and name.split("/")[0] not in OTHER_RUNTIMES]


def weights_among(names: Sequence[str]) -> list[str]:
    """The weights that are loaded, where a model offers several formats."""
    paths = [PurePosixPath(name) for name in names]
    safe = [path for path in paths if SAFE_WEIGHTS.fullmatch(path.name)]
    folders = {path.parent for path in safe}
    pickled = [path for path in paths if PICKLED_WEIGHTS.fullmatch(path.name) and path.parent not in folders]
    return [str(path) for path in safe + pickled]


def model_files(folder: Path) -> list[str]:
    """The files in a model's folder and in its modules' folders, without hidden ones."""
    paths = [path.relative_to(folder) for path in [*folder.glob("*"), *folder.glob("*/*")] if path.is_file()]
    return sorted(path.as_posix() for path in paths if not any(part.startswith(".") for part in path.parts))


def damaged(folder: Path) -> list[str]:
    """The model's files that cannot be parsed, or are cut short."""
    return [name for name in model_files(folder) if not _is_whole(folder / name)]


def missing_or_damaged(folder: Path, setting: str) -> list[str]:
    """The files that keep this folder from serving as the model of `setting`."""
    if unreadable := damaged(folder):
        return unreadable
    names = model_files(folder)
    paths = [PurePosixPath(name) for name in names]
    missing = [
        choices[0] for choices in NEEDED[setting] if not any(path.match(name) for path in paths for name in choices)
    ]
    weights = weights_among(names)
    part_counts = [int(match[1]) for name in weights if (match := re.search(r"-of-(\d+)", name))]
    if not weights or len(part_counts) < max(part_counts, default=0):
        missing.append("model.safetensors")
    for module in _modules(folder):
        kind = str(module.get("type")).rpartition(".")[2]
        prefix = f"{module.get('path')}/"
        if kind in ("Pooling", "Dense") and f"{prefix}config.json" not in names:
            missing.append(f"{prefix}config.json")
        if kind == "Dense" and not any(name.startswith(prefix) for name in weights):
            missing.append(f"{prefix}model.safetensors")
    return missing


def refuse_custom_modules(folder: Path, model_name: str) -> None:
    """Refuse a sentence model whose loading would import code that it names itself."""
    for module in _modules(folder):
        if not STOCK_MODULE.fullmatch(str(module.get("type"))):
            raise InputError(
                f"The model '{model_name}' asks for the code '{module.get('type')}' in its modules.json. "
                "Models that bring their own code are not supported. Name another in study.toml."
            )


def _modules(folder: Path) -> list[dict[str, Any]]:
    """The parts of a sentence model. A list of another shape is left for the loader to refuse."""
    path = folder / "modules.json"
    modules = json.loads(path.read_bytes()) if path.is_file() else []
    return [module for module in modules if isinstance(module, dict)] if isinstance(modules, list) else []


def _is_whole(path: Path) -> bool:
    from safetensors import SafetensorError, safe_open

    try:
        if path.suffix == ".json":
            _require_json(path, FileState.settled(path))
        elif path.suffix == ".safetensors":
            safe_open(path, "numpy")  # It compares the header with the file's length, and reads no tensor.
    except (ValueError, RecursionError, SafetensorError):
        return False
    return True


@lru_cache(maxsize=256)
def _require_json(path: Path, state: FileState) -> None:
    """Once for each state of the file, since parsing a large vocabulary takes up to a second."""
    json.loads(path.read_bytes())
