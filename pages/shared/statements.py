"""The findings' sentences on a page."""

from collections.abc import Sequence

import streamlit as st

from convolens.core.figures.finding_wording import Statement
from convolens.pages.shared.text import literal


def show_statements(statements: Sequence[Statement]) -> None:
    """Each in a box, which is green for a finding."""
    for statement in statements:
        text = literal(statement.text)
        if statement.companions:
            text += f"  \n:small[{literal(statement.companions)}]"
        show = st.success if statement.is_finding else st.info
        show(text)
