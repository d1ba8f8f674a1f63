"""The settings of a study that another study's models are tested on."""

from typing import Any

from convolens.core.readers.text import column_key
from convolens.core.study.covariates import IN_ROWS
from convolens.core.study.outcome_settings import OutcomeSettings, YesNoCoding
from convolens.core.study.outcomes import DECISION, TOPIC
from convolens.core.study.settings import Settings
from convolens.core.study.study import Study


def with_columns_of(training: Study, other: Study) -> Settings:
    """`other`'s settings, with the outcomes and covariates of `training` that it has columns for and does not name."""
    ours, theirs = training.settings, other.settings
    unread = {key for table in other.unread for key in table.keys}
    changes: dict[str, Any] = {"outcomes": dict(theirs.outcomes) | _outcomes_to_add(training, other, unread)}

    available = unread | {key for key in IN_ROWS if other.rows[key].nunique() > 1}
    available -= {column_key(name) for name in theirs.covariates}
    for setting in ("covariates", "categorical", "continuous"):
        added = [name for name in getattr(ours, setting) if column_key(name) in available]
        changes[setting] = [*getattr(theirs, setting), *added]
    return theirs.model_copy(update=changes)


def _outcomes_to_add(training: Study, other: Study, unread: set[str]) -> dict[str, OutcomeSettings]:
    """The training study's outcomes that `other` has only as one of its `unread` columns, to be read alike."""
    ours = training.settings
    known = {column_key(name) for name in [*other.settings.outcomes, *(outcome.name for outcome in other.outcomes)]}
    built_in_titles = {DECISION.name: ours.decisions.column, TOPIC.name: ours.topics.column}
    added = {}
    for outcome in training.outcomes:
        declared = ours.outcomes.get(outcome.name, OutcomeSettings())
        our_title = declared.column or built_in_titles.get(outcome.name, outcome.name)
        titles = [title for title in (our_title, outcome.name) if column_key(title) in unread]
        if column_key(outcome.name) in known or not titles:
            continue
        if outcome.name == DECISION.name and outcome.kind == DECISION.kind and not declared.model_fields_set:
            declared = OutcomeSettings(**ours.decisions.model_dump(include=set(YesNoCoding.model_fields)))
        as_learnt = {"column": titles[0], "kind": outcome.kind, "level": outcome.level}
        added[outcome.name] = declared.model_copy(update=as_learnt)
    return added


def with_features_of(training: Study, theirs: Settings) -> Settings:
    """`theirs` for how files are laid out and outcomes coded, and `training`'s for all that defines a feature."""
    ours = training.settings
    model_folder = training.folder.locate(ours.text.model)
    return theirs.model_copy(
        update={
            "intervals": ours.intervals,
            "face": theirs.face.model_copy(
                update=ours.face.model_dump(include={"min_confidence", "correlate_failed_frames"})
            ),
            "speech": ours.speech.model_copy(
                update=theirs.speech.model_dump(include={"transcript_times", "from_video"})
            ),
            "audio": ours.audio,
            "text": ours.text.model_copy(update={"model": str(model_folder)}) if model_folder.is_dir() else ours.text,
            "ratings": None,
        }
    )
