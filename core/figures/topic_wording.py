"""What a verdict of the topic image model does and does not show. A `model` is a row of `ResultsFile.models`."""

import pandas as pd

from convolens.core.figures.wording import joined, listed_in

RIVALS = {"speech_timing": "speech timing alone", "shuffled": "shuffled frames", "levels": "overall levels alone"}
NOT_COMPARED = (
    "It was not tested against speech timing or shuffled frames, so the reason could be speech timing or the faces' "
    "overall levels."
)
RIVALS_CAPTION = "The last p is one-sided, for whether the main model beats the control. It allows for refitting."
SPEECH_UNKNOWN = "Speech times are unknown, so this may include the movements of speaking."


def has_other_explanation(model: pd.Series) -> bool:
    """Whether this is an image model above chance that was not shown to beat every rival."""
    if not _is_image_model_above_chance(model):
        return False
    return bool(listed_in(model, "controls_not_beaten") or not listed_in(model, "controls_beaten"))


def reason_sentences(model: pd.Series) -> list[str]:
    """What lies behind an image model that is above chance. Any other model has none."""
    if not _is_image_model_above_chance(model):
        return []
    beaten = listed_in(model, "controls_beaten")
    not_beaten = listed_in(model, "controls_not_beaten")
    speech_is_known = "speech_timing" in beaten + not_beaten
    if not_beaten:
        rivals = [RIVALS[name] for name in not_beaten]
        reasons = _other_reasons(not_beaten, speech_is_known)
        sentences = [f"It was not shown to beat {joined(rivals, 'or')}, so the reason could be {reasons}."]
    elif beaten:
        rivals = [RIVALS[name] for name in beaten]
        sentences = [f"It beats {joined(rivals)}, which points to facial dynamics."]
    else:
        return [NOT_COMPARED]
    if not speech_is_known:
        sentences.append(SPEECH_UNKNOWN)
    return sentences


def _other_reasons(not_beaten: list[str], speech_is_known: bool) -> str:
    """Shuffled frames keep both, so they stand for both unless one of the plainer rivals is unbeaten too."""
    only_shuffled = not_beaten == ["shuffled"]
    reasons = []
    if "speech_timing" in not_beaten or (only_shuffled and speech_is_known):
        reasons.append("speech timing")
    if "levels" in not_beaten or only_shuffled:
        reasons.append("the faces' overall levels")
    return " or ".join(reasons)


def _is_image_model_above_chance(model: pd.Series) -> bool:
    return model["analysis"] == "topics" and model["verdict"] == "above_chance"
