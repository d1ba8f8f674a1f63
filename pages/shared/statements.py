"""The findings' sentences on a page."""

from collections.abc import Sequence

import streamlit as st

from convolens.core.figures.finding_wording import Statement, in_brief, scope_sentences, statements
from convolens.core.results.effect_queries import OutcomeEffects
from convolens.pages.shared.text import literal


def show_statements(shown: Sequence[Statement]) -> None:
    """Each in a box, which is green for a finding."""
    for statement in shown:
        text = literal(statement.text)
        if statement.companions:
            text += f"  \n:small[{literal(statement.companions)}]"
        show = st.success if statement.is_finding else st.info
        show(text)


def show_in_brief(several: Sequence[OutcomeEffects]) -> None:
    """The leading statements of each outcome and group, above what was tested."""
    for effects in several:
        first, rest = in_brief(statements(effects))
        show_statements(first)
        st.caption(literal(f"{scope_sentences(effects)} {rest}"))
