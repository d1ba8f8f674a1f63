"""The faces in one file, and the track of whichever is asked for."""

from collections.abc import Collection

import numpy as np

from convolens.core.arrays import Array
from convolens.core.errors import InputError
from convolens.core.readers.faces.detections import Detections
from convolens.core.readers.faces.identity import SeenFace, failed_entries, find_faces
from convolens.core.readers.faces.settings import Face
from convolens.core.readers.ranges import stretch
from convolens.core.readers.text import normalize_text
from convolens.core.signals.face_track import FaceTrack

JOIN = "+"  # In `face_id`, between faces that are one person.
MOST_LISTED = 8


class FaceFile:
    """The faces of one file. `lasting` are those that are not strays, such as a passer-by or a false detection."""

    def __init__(self, detections: Detections, settings: Face) -> None:
        self.detections = detections
        self.name = detections.file_name
        self.report = detections.report.model_copy(deep=True)
        unsure = detections.tracked & (detections.confidence < settings.min_confidence)
        self.report.leave_out_rows(detections.row[unsure], "their confidence is under min_confidence")
        self.usable = detections.tracked & ~unsure
        self.faces = find_faces(detections, self.usable, settings.follow, self.report)
        self.lasting = [face for face in self.faces if not face.is_stray]

    def choose(self, face_id: str | None) -> list[SeenFace]:
        """The face that the recordings table means. There are several where `face_id` joins them."""
        if face_id is None:
            if len(self.lasting) != 1:
                raise self._several_faces()
            return self.lasting
        named = {name: face for face in self.faces for name in face.names}
        wanted = normalize_text(face_id)
        names = [wanted] if wanted in named else [name.strip() for name in wanted.split(JOIN)]
        if not all(name in named for name in names):
            raise self._no_such_face(face_id)
        return list(dict.fromkeys(named[name] for name in names))

    def track(self, faces: list[SeenFace]) -> FaceTrack:
        """One person's track, from the faces that `choose` gave."""
        detections = self.detections
        face_entries = np.sort(np.concatenate([face.entries for face in faces]))
        if (np.diff(detections.frame[face_entries]) == 0).any():
            raise InputError(
                f"{self.name}: the faces {self._listed(faces)} are seen at the same time, so they are not one person. "
                "Name only one of them as 'face_id'."
            )
        candidates = np.r_[face_entries, self._lost_entries(faces, face_entries)]
        _, first_in_frame = np.unique(detections.frame[candidates], return_index=True)
        entries = candidates[first_in_frame]
        tracked = np.isin(entries, face_entries)
        values = detections.values[entries]
        values[self.usable[entries] & ~tracked] = np.nan  # These are a stray's.
        time = detections.time[entries]
        confidence = detections.confidence[entries]
        return FaceTrack(detections.tracker, time, detections.signals, values, tracked, confidence)

    def _lost_entries(self, faces: list[SeenFace], face_entries: Array) -> Array:
        """Entries that stand for frames in which this face may not have been found, the likeliest first."""
        detections = self.detections
        if all(face in faces for face in self.lasting):  # Every frame of the file is this person's.
            return np.argsort(self.usable, kind="stable")
        if not detections.has_ids:
            return face_entries
        if not len(face_entries):
            return np.flatnonzero(detections.id_index == detections.ids.index(faces[0].names[0]))
        return failed_entries(detections, self.usable, face_entries)

    def refuse_unclaimed_successor(self, faces: list[SeenFace], claimed: Collection[SeenFace], end: float) -> None:
        """A face that appears once another is gone for good, and before `end`, may well be the same person."""
        time = self.detections.time
        last_seen = max((time[face.entries[-1]] for face in faces if len(face.entries)), default=np.inf)
        for other in self.lasting:
            if self.detections.ids_are_labels or other in claimed or not len(other.entries):
                continue
            if last_seen < time[other.entries[0]] < end:
                joined = JOIN.join(face.names[0] for face in [*faces, other])
                raise InputError(
                    f"{self.name}: the face {self._listed(faces)} is followed by {self._listed([other])}, which is "
                    f"nobody's. If they are one person, write '{joined}' as their 'face_id' in the recordings table. "
                    "If not, give the other person a row, or let the conversation 'end' before they appear."
                )

    def describe(self, face: SeenFace) -> str:
        """Where and when a face is seen."""
        if not len(face.entries):
            return "never tracked"
        time = self.detections.time[face.entries]
        share = len(time) / (self.detections.frame[-1] + 1)
        when = stretch(time[0], time[-1] + self.detections.step)
        return ", ".join([*face.names[1:], when, f"{share:.0%} of the frames"])

    def _listed(self, faces: list[SeenFace]) -> str:
        names = ", ".join(f"'{face.names[0]}'" for face in faces[:MOST_LISTED])
        details = "; ".join(self.describe(face) for face in faces[:MOST_LISTED])
        more = f" and {len(faces) - MOST_LISTED} more" if len(faces) > MOST_LISTED else ""
        return f"{names}{more} ('{details}')" if faces else "none"

    def _several_faces(self) -> InputError:
        remedies = ["Name this person's face in the 'face_id' column of the recordings table."]
        frames = self.detections.frame[np.concatenate([face.entries for face in self.lasting] or [np.arange(0)])]
        if len(np.unique(frames)) == len(frames) and not self.detections.ids_are_labels:
            joined = JOIN.join(face.names[0] for face in self.lasting[:MOST_LISTED])
            remedies.append(f"They are never seen together: if they are one person, write '{joined}' there.")
        elif (self.detections.confidence[self.usable] < 0.9).any():
            remedies.append("If one is no real face, raise 'min_confidence' under [face] in study.toml.")
        return InputError(f"{self.name}: the file holds the faces {self._listed(self.lasting)}. {' '.join(remedies)}")

    def _no_such_face(self, face_id: str) -> InputError:
        remedy = "Correct it in the recordings table"
        if len(self.lasting) == 1:
            remedy = "Leave it empty in the recordings table if this one face is that person's"
        if normalize_text(face_id) in self.detections.ids:
            remedy += (
                ". Faces are followed by their place, because a tracker's ids pass from face to face. To go by the "
                'ids as they are written, add follow = "id" under [face] in study.toml'
            )
        elif not self.detections.has_ids:
            remedy += ". If a column of the file holds ids, name it as 'face_id' under [face] in study.toml"
        faces = "the faces" if len(self.lasting) > 1 else "only the face"
        return InputError(
            f"{self.name}: 'face_id' is '{face_id}', but the file holds {faces} {self._listed(self.lasting)}. {remedy}."
        )
