"""Which detections in a file are one and the same face, and what the recordings table may call that face."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.errors import InputError
from convolens.core.readers.faces import seats
from convolens.core.readers.faces.detections import Detections
from convolens.core.readers.report import FileReport

STRAY_SHARE = 0.1  # A face that is seen less than this, relative to the face that is seen most, is a stray.
SAME_FACE = 0.35  # Two detections this many face widths apart are one face, found twice.
OVERLAPPING = 0.6  # Faces that are fewer face widths apart cover each other, and may have changed places.
SIDE_BY_SIDE = 1.0  # Faces in one picture are usually at least this many face widths apart.
ONE_COLUMN = 0.5  # Faces that are no further apart from left to right are above one another.
SLANT = 0.38  # How much a face's height in the picture counts in its rank from the left.
SHORTEST_OVERLAP = 0.099  # Seconds. Less than a tenth of one is a slip of the detector.


@dataclass(frozen=True, eq=False)
class SeenFace:
    """`entries` index the detections. The first of the `names` is the one that messages use."""

    names: list[str]
    entries: Array
    is_stray: bool


def find_faces(detections: Detections, usable: Array, follow: str, report: FileReport) -> list[SeenFace]:
    """The faces among the `usable` detections."""
    entries = np.flatnonzero(usable)
    position = _known_positions(detections, entries)
    faces_in_frame = np.bincount(detections.frame[entries], minlength=1)
    if faces_in_frame.max() > limits.PEOPLE_IN_CONVERSATION:  # No picture, but many recordings in one table.
        position = None
    if position is None or detections.has_ids:
        _refuse_repeated_times(detections, entries)
    trust_ids = detections.ids_are_labels or (follow == "id" and (detections.has_ids or faces_in_frame.max() == 1))
    if position is None or trust_ids or _were_tracked_apart(detections, entries, position):
        return _faces_by_id(detections, entries)
    return _faces_by_place(detections, entries, position, report)


def _known_positions(detections: Detections, entries: Array) -> Array | None:
    """A detection without a position is taken to be where its id was last. None if most have no position."""
    position = detections.position[entries]
    unknown = np.isnan(position).any(axis=1)
    if not len(entries) or unknown.mean() > 0.5:
        return None
    if unknown.any():
        position = _carried_along_ids(pd.DataFrame(position), detections.id_index[entries])
    return None if np.isnan(position).any() else position


def _carried_along_ids(values: pd.DataFrame, id_index: Array) -> Array:
    """Each gap is filled from the last entry that has the same id, or else from the next."""
    return values.groupby(id_index).ffill().groupby(id_index).bfill().to_numpy()


def _refuse_repeated_times(detections: Detections, entries: Array) -> None:
    repeated = pd.Index(detections.frame[entries] * len(detections.ids) + detections.id_index[entries]).duplicated()
    if repeated.any():
        raise _time_twice(detections, entries[repeated][0])


def _time_twice(detections: Detections, entry: int) -> InputError:
    return InputError(
        f"{detections.file_name}, row {detections.row[entry]}: the time '{detections.time[entry]:g} s' occurs twice, "
        "with different values, which are never averaged. If the file holds several recordings, give each its own "
        "file. If a column tells faces or recordings apart, name it as 'face_id' under [face] in study.toml. If "
        "another column has times that run on, name it as 'time' there."
    )


def _were_tracked_apart(detections: Detections, entries: Array, position: Array) -> bool:
    """Ids that mostly share one spot come from separate pictures, such as two crops, so that places say nothing."""
    if not detections.has_ids:
        return False
    return bool(np.median(seats.nearest_neighbour(detections.time[entries], position)) < SIDE_BY_SIDE)


def _faces_by_id(detections: Detections, entries: Array) -> list[SeenFace]:
    if not detections.has_ids:
        return [SeenFace(["0"], entries, is_stray=False)]
    id_index = detections.id_index[entries]
    counts = np.bincount(id_index, minlength=len(detections.ids))
    groups = np.split(entries[np.argsort(id_index, kind="stable")], np.cumsum(counts)[:-1])
    fewest = 0 if detections.ids_are_labels else STRAY_SHARE * counts.max()
    return [
        SeenFace([name] if name else [], group, is_stray=not name or len(group) < fewest)
        for name, group in zip(detections.ids, groups, strict=True)
    ]


def _faces_by_place(detections: Detections, entries: Array, position: Array, report: FileReport) -> list[SeenFace]:
    doubles = _found_twice(detections, entries, position)
    report.leave_out_rows(detections.row[entries[doubles]], "the tracker found one face twice")
    entries, position = entries[~doubles], position[~doubles]
    time = detections.time[entries]
    label = detections.id_index[entries] if detections.has_ids else _rank_from_left(time, position)
    groups = seats.find_seats(seats.Sightings(time, position, label, detections.step))
    fewest = STRAY_SHARE * max(map(len, groups))
    lasting = [group for group in groups if len(group) >= fewest]
    if not detections.has_ids:
        _refuse_crossing(detections, time, position, lasting)
    centres = np.array([np.median(position[group], axis=0) for group in lasting])
    order = _order_of_places(centres)
    lasting_entries = [entries[lasting[index]] for index in order]
    numbers = _first_ids(detections, lasting_entries) if detections.has_ids else list(map(str, range(len(order))))
    faces = [
        SeenFace([name for name in names if name] or ["0"], group, is_stray=False)
        for group, *names in zip(lasting_entries, numbers, _place_names(centres[order]), strict=True)
    ]
    unclaimed_ids = set(detections.ids) - {"", *numbers} if all(numbers) else set()
    for group in groups:
        if len(group) < fewest:
            first_id = detections.ids[detections.id_index[entries[group[0]]]]
            faces.append(SeenFace([first_id] if first_id in unclaimed_ids else [], entries[group], is_stray=True))
            unclaimed_ids.discard(first_id)
    unseated = np.delete(entries, np.concatenate(groups))
    return [*faces, SeenFace([], unseated, is_stray=True)]


def _found_twice(detections: Detections, entries: Array, position: Array) -> Array:
    """Of two detections on one spot, the less confident."""
    doubles = np.zeros(len(entries), bool)
    row = detections.row[entries]
    frame = detections.frame[entries]
    confidence = detections.confidence[entries]
    rows_in_frame = np.bincount(detections.frame)
    for earlier, later, distance in seats.pairs_in_a_frame(detections.time[entries], position):
        close = distance < SAME_FACE
        earlier, later = earlier[close], later[close]
        # A tracker writes a frame's faces together. Rows that are far apart come from two recordings.
        far_apart = row[later] - row[earlier] > 2 * rows_in_frame[frame[later]]
        if far_apart.any() and not detections.has_ids:
            raise _time_twice(detections, entries[later[far_apart][0]])
        doubles[np.where(confidence[later] > confidence[earlier], earlier, later)] = True
    return doubles


def _rank_from_left(time: Array, position: Array) -> Array:
    """Along a slanted axis, so that faces above one another do not trade ranks whenever they sway."""
    return pd.Series(position[:, 0] + SLANT * position[:, 1]).groupby(time).rank(method="first").to_numpy(int)


def _refuse_crossing(detections: Detections, time: Array, position: Array, groups: list[Array]) -> None:
    members = np.sort(np.concatenate(groups))
    overlapping = seats.nearest_neighbour(time[members], position[members]) < OVERLAPPING
    moments = np.unique(time[members][overlapping])
    if len(moments) * detections.step >= SHORTEST_OVERLAP:
        raise InputError(
            f"{detections.file_name}: two faces overlap at '{moments[0]:g} s', so it cannot be told who is who after "
            "that. Add a 'face_id' column with each person's name to the file, or crop the video to one person and "
            "track each crop."
        )


def _order_of_places(centres: Array) -> Array:
    """From left to right. Faces above one another, as in a gallery, are taken from the top."""
    from_left = np.argsort(centres[:, 0])
    column = np.empty(len(centres), int)
    column[from_left] = np.r_[0, np.cumsum(np.diff(centres[from_left, 0]) > ONE_COLUMN)]
    return np.lexsort((centres[:, 1], column))


def _place_names(centres: Array) -> list[str]:
    if len(centres) == 1:
        return [""]
    if len(centres) == 2:
        return ["left", "right"] if centres[1, 0] - centres[0, 0] > ONE_COLUMN else ["top", "bottom"]
    return [f"seat {number}" for number in range(1, len(centres) + 1)]


def _first_ids(detections: Detections, faces: list[Array]) -> list[str]:
    """The id with which each face first appears; none if the user could well have meant another face by one of them."""
    names = []
    for entries in faces:
        id_index = detections.id_index[entries]
        frames_with_it = np.count_nonzero(id_index == id_index[0])
        is_fleeting = frames_with_it < STRAY_SHARE * len(entries) and frames_with_it * detections.step < 1
        names.append("" if is_fleeting and len(faces) > 1 else detections.ids[id_index[0]])
    return names if all(names) and len(set(names)) == len(names) else [""] * len(names)


def failed_entries(detections: Detections, usable: Array, entries: Array) -> Array:
    """The unusable entries that belong to the face with these `entries`: those under an id that it last had."""
    is_own = np.where(usable, 0.0, np.nan)
    is_own[entries] = 1
    carried = _carried_along_ids(pd.DataFrame(is_own), detections.id_index)[:, 0]
    return np.flatnonzero(~usable & (carried == 1))
