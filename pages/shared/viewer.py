"""The viewer of Gramian angular difference fields (GADF): a person's action units as an image, beside their traces."""

import math
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from convolens.core.features.gadf.traces import Trace
from convolens.core.figures import conversation as figures
from convolens.core.figures.timeline import clock
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared import controls
from convolens.pages.shared.output import show_chart, stop
from convolens.pages.shared.view import View

SPEECH_SOURCES = {
    "transcript": "Speech times are from the transcript.",
    "automatic": "Speech times are automatic, from the audio.",
}
WINDOW_STEP_SECONDS = 15
MOST_WINDOW_STEPS = 240


@dataclass(frozen=True)
class Face:
    """What a run stored of one person in one conversation. `saliency` is empty if no topic model explained it."""

    conversation: str
    person: str
    units: list[str]
    trace: Trace
    speech_source: str | None
    saliency: pd.DataFrame


@dataclass(frozen=True)
class Choices:
    """The state of the viewer's controls. `windows` has one entry per face, and the image starts at `first_unit`."""

    layout: str
    windows: list[figures.FaceWindow]
    first_unit: int


def load_face(view: View, conversation: str, person: str) -> Face:
    """Without a track of this person, the page ends."""
    rows = view.source.ask(ResultsFile.traces, view.run_id, conversation)
    rows = rows[rows["participant"] == person]
    if rows.empty:
        stop(f"There is no face track of {person} in {conversation}.")
    row = rows.iloc[0]
    saliency = pd.DataFrame()
    if (view.models["analysis"] == "topics").any():
        saliency = view.source.ask(ResultsFile.saliency, view.run_id, conversation, person)
    return Face(conversation, person, list(row["units"]), figures.stored_trace(row), row["speech_source"], saliency)


def show_face(view: View, face: Face) -> None:
    """One person's image or its channels, with the traces."""
    choices = _controls(view, [face], ["Image and traces", "Each channel"])
    (window,) = choices.windows
    if choices.layout == "Each channel":
        caption = "A pixel compares two moments. The field hides amplitude, so read it with the traces."
        show_chart(figures.channel_images(window, choices.first_unit), "gadf-channels", caption)
        show_chart(figures.trace_lines(window), "traces", _tracking_note(face, window))
        return
    left, right = st.columns([4, 5], gap="medium")
    with left:
        show_chart(figures.rgb_image(window, choices.first_unit), "gadf", _colour_key(face, choices.first_unit))
    with right:
        show_chart(figures.trace_lines(window), "traces", _tracking_note(face, window))


def show_side_by_side(view: View, faces: list[Face]) -> None:
    """Several people's images, or their traces, under one set of controls."""
    choices = _controls(view, faces, ["Images", "Traces"])
    columns = st.columns(len(faces), gap="large")
    for number, (column, face, window) in enumerate(zip(columns, faces, choices.windows, strict=True), start=1):
        if choices.layout == "Images":
            chart = figures.rgb_image(window, choices.first_unit)
        else:
            chart = figures.trace_lines(window)
        colour_key = _colour_key(face, choices.first_unit)
        caption = f"{face.person} in {face.conversation}. {colour_key} {_tracking_note(face, window)}"
        with column:
            show_chart(chart, f"{choices.layout.lower()}-{number}", caption)


def _controls(view: View, faces: list[Face], layouts: list[str]) -> Choices:
    has_speech = any(face.trace.speech is not None for face in faces)
    has_saliency = any(len(face.saliency) for face in faces)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        layout = controls.switch("Show", "show", layouts, hide_label=True)
        masked = controls.toggle("Mask speech", "mask", has_speech, disabled=not has_speech)
        overlay = controls.toggle("Overlay saliency", "saliency", disabled=not has_saliency)
        start, end = _choose_window(faces)
        first_unit = _choose_image(faces[0].units)
    if overlay and (caveat := view.with_timing_caveat()):
        st.caption(caveat)
    average_first = view.settings["topics"]["average_first"]
    windows = [
        figures.FaceWindow(
            face.units, face.trace.window(start, end), start, masked, average_first, face.saliency if overlay else None
        )
        for face in faces
    ]
    return Choices(layout, windows, first_unit)


def _choose_window(faces: list[Face]) -> tuple[float, float]:
    """In seconds. It starts as the span that the topic model saw, if there is one."""
    duration = max(face.trace.duration for face in faces)
    step = 1
    if duration >= 60:
        step = WINDOW_STEP_SECONDS * math.ceil(duration / WINDOW_STEP_SECONDS / MOST_WINDOW_STEPS)
    steps = max(round(duration / step), 1)
    edges = [*range(0, steps * step, step), duration]
    default = None
    if len(faces[0].saliency):
        seen_seconds = faces[0].saliency["seconds"].iloc[0]
        if seen_seconds < duration - 1:
            edges = sorted({*edges, seen_seconds})
            default = (0, edges.index(seen_seconds))
    low, high = controls.span("Time window (minutes)", "window", edges, clock, default)
    return edges[low], edges[high]


def _choose_image(units: list[str]) -> int:
    """The position of the image's first action unit."""
    size = len(figures.COLOUR_NAMES)
    labels = {first: ", ".join(units[first : first + size]) for first in range(0, len(units), size)}
    return controls.choose_by_label("Image", "image", labels) if len(labels) > 1 else 0


def _colour_key(face: Face, first_unit: int) -> str:
    pairs = zip(face.units[first_unit:], figures.COLOUR_NAMES, strict=False)
    return ", ".join(f"{unit} is {colour}" for unit, colour in pairs) + "."


def _tracking_note(face: Face, window: figures.FaceWindow) -> str:
    speech = SPEECH_SOURCES.get(str(face.speech_source), "Speech times are unknown.")
    return f"{speech} The face was lost in {window.trace.lost.mean():.1%} of this window."
