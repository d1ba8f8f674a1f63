"""The dashboard in Streamlit's own test runner."""

from functools import cache

import plotly.graph_objects as go
import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from convolens.core import ROOT
from convolens.pages.shared.page import PAGES


@cache
def _app():
    """One for all tests, since each new one searches every installed package for components."""
    return AppTest.from_file(ROOT / "app.py", default_timeout=60)


@pytest.fixture
def opened(monkeypatch):
    """Opens a page of a study with these parameters in its address. Plotly checks every figure."""
    draw = st.plotly_chart

    def validated(figure, **options):
        go.Figure(figure.to_dict())
        return draw(figure, **options)

    monkeypatch.setattr(st, "plotly_chart", validated)

    def open_page(target, script="app.py", **parameters):
        monkeypatch.setenv("CONVOLENS_STUDY", str(target))
        app = _app().switch_page(script)
        app.query_params.clear()
        app.query_params.update(parameters)
        app.run()
        assert not app.exception, (script, parameters)
        return app

    return open_page


def sections_of(opened, target, titles=tuple(PAGES), **parameters):
    """The app on each section of each of these pages in turn, with the names of both."""
    for title in titles:
        script, _ = PAGES[title]
        app = opened(target, script, **parameters)
        assert app.main.markdown or app.main.info or app.main.success
        switches = [group for group in app.get("button_group") if group.label == "Section"]
        if not switches:
            yield title, None, app
        for switch in switches:
            for section in switch.options:
                if app.session_state[switch.key] != section:
                    app.query_params[switch.key] = section
                    assert not app.run().exception, (script, section)
                    assert app.session_state[switch.key] == section
                yield title, section, app


def shown_text(app):
    """Sentences, tables, the labels in charts and the options of lists."""
    main = app.main
    texts = [element.value for element in (*main.markdown, *main.caption, *main.info, *main.success, *main.warning)]
    texts += [element.proto.body for element in app.get("html")]
    texts += [element.proto.spec for element in app.get("plotly_chart")]
    texts += [option for box in main.selectbox for option in box.options]
    return " ".join(texts).replace("\\", "").replace("\u2060", "")


def texts_of(opened, target, titles=tuple(PAGES), **parameters):
    """The `shown_text` by page and section."""
    return {
        (title, section): shown_text(app) for title, section, app in sections_of(opened, target, titles, **parameters)
    }
