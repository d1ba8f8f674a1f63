"""How complete the recordings are, and what was left out."""

import streamlit as st

from convolens.core.errors import counted
from convolens.core.figures import tables
from convolens.core.figures import time as figures
from convolens.core.figures.wording import plain
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared.controls import choose, show_section
from convolens.pages.shared.output import show_chart, show_table, show_text, stop
from convolens.pages.shared.page import open_page
from convolens.pages.shared.text import literal

MOST_NOTES_LISTED = 40
LEAST_COMPLETE_SHOWN = 25

view = open_page("Data quality")
coverage = view.filtered(view.source.ask(ResultsFile.coverage_by_interval, view.run_id))
notes = view.of_run("notes")


def show_lead() -> None:
    sentence = f"The run left {counted(len(notes), 'note')} on what was odd or left out."
    if len(coverage):
        shares = coverage.groupby("modality")["share"].mean()
        usable = ", ".join(f"{plain(modality)} {share:.0%}" for modality, share in shares.items())
        sentence = f"The usable share of the analysed time is: {usable}. {sentence}"
    show_text(sentence)
    sources = view.of_run("recordings")["transcript_source"].value_counts()
    if set(sources.index) - {"provided"}:
        show_text(f"Transcripts: {', '.join(f'{count} {source}' for source, count in sources.items())}.")


def show_coverage() -> None:
    if coverage.empty:
        stop("Coverage is known for face tracks, audio and transcripts, and there are none within these filters.")
    show_chart(figures.coverage_bars(coverage, view.timeline), "coverage")
    modalities = coverage["modality"].unique().tolist()
    modality = choose("The least complete recordings of", "covered", modalities, plain, default="visual")
    poorest = view.source.ask(ResultsFile.poorest_coverage, view.run_id, modality, LEAST_COMPLETE_SHOWN)
    show_chart(figures.coverage_heatmap(view.in_intervals(poorest), view.timeline), "least-complete")


def show_notes() -> None:
    table = (
        notes[["step", "outcome", "decision_group", "message"]]
        .astype("str")
        .rename(columns={"decision_group": "group"})
    )
    if len(table) > MOST_NOTES_LISTED:
        show_table(table.rename(columns=str.capitalize), "notes")
        return
    for step, rows in table.fillna("").groupby("step", sort=False):
        st.subheader(step.capitalize(), anchor=False)
        bullets = []
        for note in rows.itertuples():
            subject = ", ".join(filter(None, [note.outcome, note.group if note.group != "all" else ""]))
            lead = f"**{literal(subject)}:** " if subject else ""
            bullets.append(f"- {lead}{literal(note.message)}")
        st.markdown("\n".join(bullets))


def left_out() -> None:
    exclusions = view.of_run("exclusions")
    if exclusions.empty and notes.empty:
        stop("Nothing was left out.")
    show_notes()
    if len(exclusions):
        st.subheader("Left out, by reason", anchor=False)
        caption = "An entry is a row of the list below. It can be a range of a file's rows."
        show_table(tables.exclusion_summary(exclusions), "left-out-by-reason", caption)
        st.subheader("Every entry", anchor=False)
        caption = "A column without a file was left out of every file that has it."
        show_table(tables.exclusion_list(exclusions), "left-out", caption)


show_lead()
show_section("quality", {"Coverage": show_coverage, "Left out": left_out})
