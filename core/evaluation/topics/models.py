"""The topic models of a study: the main one, its controls and its segments."""

from dataclasses import replace

from convolens.core.evaluation.spec import ALL_FEATURES, COVARIATES_CONTROL, DURATION_CONTROL, ModelSpec, Role
from convolens.core.features.gadf.views import POSITIONS, Content, View
from convolens.core.study.settings import Settings, Topics

OUTCOME = "topic"
LENGTH_TOLERANCE = 0.5  # A conversation may fall short of a length by this many seconds.

MAIN_MODEL = ModelSpec(OUTCOME, None, ALL_FEATURES, "gadf_cnn")
DURATION_MODEL = replace(MAIN_MODEL, learner="logistic").in_role(Role.CONTROL, control=DURATION_CONTROL)
COVARIATES_MODEL = DURATION_MODEL.in_role(Role.CONTROL, control=COVARIATES_CONTROL)
LEVELS_MODEL = DURATION_MODEL.in_role(Role.CONTROL, control="levels")

# The controls that the main model has to beat. Shuffling leaves the zeros of speech in place, so that control has both
# the speech timing and the faces' levels. But averaging and scaling its frames can hide a difference in level that the
# main model still sees, so the levels are also a rival of their own.
RIVALS = {
    "speech_timing": MAIN_MODEL.in_role(Role.CONTROL, control="speech_timing"),
    "shuffled": MAIN_MODEL.in_role(Role.CONTROL, control="shuffled"),
    "levels": LEVELS_MODEL,
}


def network_models(
    settings: Settings, seconds: float | None, shortest: float, has_speech: bool
) -> dict[ModelSpec, View]:
    """The models that use the image network, the main one first, each with what the network is shown.

    Parameters
    ----------
    seconds
        The length that is analysed, or None for whole conversations.
    shortest
        The length of the shortest conversation, which no segment may exceed.
    has_speech
        Whether anything says when people speak.
    """
    topics = settings.topics
    as_published = settings.statistics.as_published
    main_view = View(seconds, average_first=topics.average_first, whole_frames=not as_published)
    views = {MAIN_MODEL: main_view}

    controls = topics.controls if as_published else [*topics.controls, *RIVALS]
    contents: list[Content] = ["unmasked", "speech_timing", "shuffled"] if has_speech else ["shuffled"]
    for content in contents:
        if content in controls:
            views[MAIN_MODEL.in_role(Role.CONTROL, control=content)] = replace(main_view, content=content)

    if "each_unit" in controls and len(topics.action_units) > 1:
        for index, unit in enumerate(topics.action_units):
            spec = MAIN_MODEL.in_role(Role.CONTROL, control="without_unit", unit=unit)
            views[spec] = replace(main_view, blank_unit=index)

    for minutes in topics.segment_minutes:
        if 60 * minutes > shortest + LENGTH_TOLERANCE:
            continue
        plain_minutes = int(minutes) if minutes == int(minutes) else minutes
        for position in POSITIONS:
            spec = MAIN_MODEL.in_role(Role.SEGMENT, position=position, minutes=plain_minutes)
            views[spec] = replace(main_view, seconds=60 * minutes, position=position)
    return views


def static_models(settings: Topics) -> list[ModelSpec]:
    """The controls that are fitted to the paper's descriptors."""
    if "static" not in settings.controls:
        return []
    control = MAIN_MODEL.in_role(Role.CONTROL, control="static")
    return [replace(control, learner=learner) for learner in ("logistic", "forest")]
