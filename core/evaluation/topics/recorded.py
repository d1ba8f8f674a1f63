"""What was recorded of each person, as far as it shows in the images."""

from dataclasses import dataclass

import pandas as pd

from convolens.core.arrays import Array, divide
from convolens.core.features.intervals import WHOLE
from convolens.core.features.table import COLUMNS, FeatureTable


@dataclass(frozen=True)
class Recorded:
    """Each array has a value for every row of the recordings table.

    Attributes
    ----------
    face_end
        The second at which the face track ends, or 0 without one.
    face_seconds
        For how long the face was found.
    has_speech
        Whether anything says when the person speaks.
    """

    face_end: Array
    face_seconds: Array
    has_speech: Array

    def control(self, conversations: pd.Series) -> FeatureTable:
        """The network's default covariates, in the form of `FeatureDataset.control`.

        That table would not do, since it covers sound and words too, and only the intervals.
        """
        conversation = conversations.to_numpy()
        duration = pd.Series(self.face_end).groupby(conversation).transform("max").to_numpy()
        lost = 1 - divide(self.face_seconds, duration, 0)
        by_person = pd.DataFrame({"duration": duration, "face_lost": lost, "speech_missing": ~self.has_speech})
        # The network sees only the people's mean. The shares are whole percentages, as for the duration control.
        means = by_person.groupby(conversation).transform("mean").round(2)
        columns = pd.DataFrame([(WHOLE, "recording", "pair", name) for name in means], columns=COLUMNS)
        return FeatureTable(columns, means.to_numpy(float))
