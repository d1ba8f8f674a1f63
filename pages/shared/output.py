"""Sentences, charts and tables. Each chart and table has its download, and `name` is that file's name."""

from collections.abc import Callable
from typing import Any, NoReturn

import pandas as pd
import streamlit as st

from convolens.core.figures.style import Chart
from convolens.core.figures.tables import P_COLUMNS, as_html
from convolens.core.figures.verdict_wording import NOISE, is_in_doubt, verdict_sentence
from convolens.core.figures.wording import model_title
from convolens.core.results.export import csv_bytes
from convolens.pages.shared.text import literal

SHORT_TABLE = 150
MOST_ROWS_SHOWN = 10_000

ClickHandler = Callable[[list[Any]], None]


def show_text(sentence: str) -> None:
    """Plain text, which may hold users' own."""
    st.markdown(literal(sentence))


def stop(reason: str) -> NoReturn:
    """End the page, and say why."""
    st.info(literal(reason))
    st.stop()


def show_chart(chart: Chart, name: str, caption: str = "", on_click: ClickHandler | None = None) -> None:
    """`on_click` is given the `customdata` of a clicked point."""
    config = {
        "displaylogo": False,
        "displayModeBar": True,
        "modeBarButtons": [["toImage", "resetScale2d"]],
        "toImageButtonOptions": {"format": "svg", "filename": name},
    }
    key = f"{name} {st.session_state.get('clicks', 0)}"  # A new key clears the selection.
    with st.container(gap=None):
        st.plotly_chart(
            chart.figure,
            key=key,
            config=config,
            on_select=(lambda: _pass_click_on(key, on_click)) if on_click else "ignore",
            selection_mode="points",
        )
        _footer(chart.table, name, caption)


def _pass_click_on(key: str, on_click: ClickHandler) -> None:
    for point in st.session_state[key].selection.points:
        if data := point.get("customdata"):
            st.session_state["clicks"] = st.session_state.get("clicks", 0) + 1
            on_click(list(data.values()) if isinstance(data, dict) else list(data))
            return


def show_table(table: pd.DataFrame, name: str, caption: str = "") -> None:
    """A short table is plain HTML, which wraps its text and draws at once. A long one is a grid that can be sorted."""
    if len(table) > MOST_ROWS_SHOWN:
        caption += f" These are the first {MOST_ROWS_SHOWN:,} of {len(table):,} rows; the CSV has them all."
    with st.container(gap="xsmall"):
        if len(table) <= SHORT_TABLE:
            st.html(f'<div class="short-table">{as_html(table)}</div>')
        else:
            _grid(table.head(MOST_ROWS_SHOWN))
        _footer(table, name, caption)


def _grid(table: pd.DataFrame) -> None:
    formats = {
        column: st.column_config.NumberColumn(format="%.2g" if column in P_COLUMNS else "%.3f")
        for column in table.select_dtypes(float)
    }
    st.dataframe(table, hide_index=True, column_config=formats, height=560, placeholder="")


def _footer(table: pd.DataFrame, name: str, caption: str) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", horizontal_alignment="right"):
        if caption:
            st.caption(literal(caption))
        st.download_button(
            "CSV",
            lambda: csv_bytes(table),
            f"{name}.csv",
            "text/csv",
            key=f"{name} csv",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


def show_verdict(model: pd.Series) -> None:
    """In a box whose colour says how far the model can be trusted."""
    text = f"**{literal(model_title(model))}.** {literal(verdict_sentence(model))}"
    if is_in_doubt(model):
        st.warning(text)
    elif model["verdict"] == "above_chance":
        st.success(text)
    else:
        st.info(text)


def warn_of_noise(model: pd.Series) -> None:
    """Above anything that explains a model which was not shown to beat chance."""
    if model["verdict"] == "exploratory":
        st.warning("This model is exploratory and was not tested against chance, so its importances may be noise.")
    elif model["verdict"] != "above_chance":
        st.warning(NOISE)
