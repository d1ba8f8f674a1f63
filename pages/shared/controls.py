"""Widgets whose state lives in the URL, so that it holds across pages and in a link. `key` is its name there."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import streamlit as st

from convolens.pages.shared.text import literal

Option = TypeVar("Option")
SPAN_IN_URL = re.compile(r"(\d{1,8})-(\d{1,8})")


def remember(**values: object) -> None:
    """Put choices in the URL, along with the run on show, so that a link keeps its meaning after later runs."""
    if "run" in st.session_state:
        values = {"run": st.session_state["run"]} | values
    st.query_params.update({key: str(value) for key, value in values.items()})


def _bind(key: str, value: object, encode: Callable[[Any], object] = str) -> dict[str, Any]:
    """The arguments that make a widget show `value`, and write any change to the URL."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: remember(**{key: encode(st.session_state[key])})}


def _current(key: str, options: Sequence[str], default: object = None) -> str:
    """The option in the URL, or else the default, or else the first."""
    for candidate in (st.query_params.get(key), str(default)):
        if candidate is not None and candidate in options:
            return candidate
    return options[0]


def choose(
    label: str, key: str, options: Sequence[Option], describe: Callable[[Any], str] = str, default: object = None
) -> Option:
    """A drop-down list, which shows each option as `describe` puts it."""
    by_text = {str(option): option for option in options}
    binding = _bind(key, _current(key, list(by_text), default))
    chosen = st.selectbox(label, list(by_text), format_func=lambda text: describe(by_text[text]), **binding)
    return by_text[chosen]


def choose_by_label(label: str, key: str, labels: Mapping[Option, str], default: object = None) -> Option:
    """A drop-down list of the keys of `labels`."""
    return choose(label, key, list(labels), lambda option: labels[option], default)


def switch(label: str, key: str, options: Sequence[str], hide_label: bool = False) -> str:
    """A row of buttons, of which one is pressed."""
    binding = _bind(key, _current(key, options))
    visibility: Literal["collapsed", "visible"] = "collapsed" if hide_label else "visible"
    return st.segmented_control(
        label, options, format_func=literal, required=True, label_visibility=visibility, **binding
    )


def toggle(label: str, key: str, default: bool = False, disabled: bool = False) -> bool:
    """A disabled toggle counts as off."""
    binding = _bind(key, st.query_params.get(key, str(default)) == "True")
    is_on = st.toggle(label, disabled=disabled, **binding)
    return is_on and not disabled


def span(
    label: str,
    key: str,
    edges: Sequence[Option],
    describe: Callable[[Option], str],
    default: tuple[int, int] | None = None,
) -> tuple[int, int]:
    """A range, as two positions among `edges`, at least one step apart."""
    last = len(edges) - 1
    low, high = default or (0, last)
    if in_url := SPAN_IN_URL.fullmatch(st.query_params.get(key, "")):
        low = min(int(in_url[1]), last - 1)
        high = min(max(int(in_url[2]), low + 1), last)
    binding = _bind(key, (low, high), lambda chosen: f"{min(chosen)}-{max(chosen)}")
    st.select_slider(label, range(last + 1), (0, last), lambda position: describe(edges[position]), **binding)
    return low, high


def show_section(key: str, sections: Mapping[str, Callable[[], None]]) -> None:
    """Like tabs, but only the open one is computed and drawn."""
    names = list(sections)
    chosen = switch("Section", key, names, hide_label=True) if len(names) > 1 else names[0]
    sections[chosen]()
