"""A task's typed result as JSON and plain arrays, and back.

Decoding follows the task's return annotation. Nothing that is stored names a class, so no entry can run code.
"""

import dataclasses
import io
import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.lib.format import read_array, write_array
from pydantic import BaseModel

Arrays = list[np.ndarray]


def encode(result: Any) -> bytes:
    """A line of JSON with the result's outline, followed by its arrays in NumPy's format."""
    arrays: Arrays = []
    outline = _outline(result, arrays)
    stream = io.BytesIO()
    stream.write(json.dumps({"outline": outline, "arrays": len(arrays)}).encode() + b"\n")
    for array in arrays:
        write_array(stream, array, allow_pickle=False)
    return stream.getvalue()


def decode(data: bytes, annotation: Any) -> Any:
    """The result that `encode` was given. `annotation` is its type."""
    stream = io.BytesIO(data)
    header = json.loads(stream.readline())
    arrays = [read_array(stream, allow_pickle=False) for _ in range(header["arrays"])]
    return _restore(header["outline"], annotation, arrays)


def result_type(task: Callable[..., Any]) -> Any:
    return _annotations(task).get("return", Any)


@cache
def _annotations(annotated: Any) -> dict[str, Any]:
    return get_type_hints(annotated)


def _outline(value: Any, arrays: Arrays) -> Any:
    """A plain value stands for itself. Anything else becomes a dictionary whose one key says what it is."""
    if isinstance(value, np.ndarray | np.generic):
        arrays.append(np.asarray(value))
        return {"array" if isinstance(value, np.ndarray) else "scalar": len(arrays) - 1}
    if isinstance(value, BaseModel):
        return {"model": value.model_dump_json()}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.init]
        return {"fields": {name: _outline(getattr(value, name), arrays) for name in names}}
    if isinstance(value, Mapping):
        return {"items": [[_outline(key, arrays), _outline(item, arrays)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return {"tuple" if isinstance(value, tuple) else "list": [_outline(item, arrays) for item in value]}
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"A {type(value).__name__} cannot be part of a task's result.")


def _restore(outline: Any, annotation: Any, arrays: Arrays) -> Any:
    if not isinstance(outline, dict):
        return outline
    [(kind, content)] = outline.items()
    annotation = _without_none(annotation)
    if kind == "array":
        return arrays[content]
    if kind == "scalar":
        return arrays[content][()]
    if kind == "model":
        return annotation.model_validate_json(content)
    if kind == "fields":
        types = _annotations(annotation)
        return annotation(**{name: _restore(value, types[name], arrays) for name, value in content.items()})
    if kind == "items":
        key_type, item_type = get_args(annotation) or (Any, Any)
        return {_restore(key, key_type, arrays): _restore(item, item_type, arrays) for key, item in content}
    item_types = _item_types(annotation, len(content))
    items = [_restore(item, item_type, arrays) for item, item_type in zip(content, item_types, strict=True)]
    return tuple(items) if kind == "tuple" else items


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) not in (Union, UnionType):
        return annotation
    return next(option for option in get_args(annotation) if option is not NoneType)


def _item_types(annotation: Any, count: int) -> Sequence[Any]:
    arguments = get_args(annotation) or (Any,)
    is_fixed_tuple = get_origin(annotation) is tuple and arguments[-1] is not Ellipsis
    return arguments if is_fixed_tuple else [arguments[0]] * count
