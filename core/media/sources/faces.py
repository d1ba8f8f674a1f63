"""The face tracks of one conversation."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from convolens.core.errors import InputError, Problems
from convolens.core.execution import Memo
from convolens.core.media.sources.common import LATEST_START, FileSettings, outside, read_each, sharing
from convolens.core.readers.faces.copies import are_copies
from convolens.core.readers.faces.detections import read_detections
from convolens.core.readers.faces.file import FaceFile
from convolens.core.readers.faces.identity import SeenFace
from convolens.core.readers.faces.timing import FROM_FIRST_FRAME
from convolens.core.readers.ranges import stretch, stretches
from convolens.core.readers.report import FileReport
from convolens.core.signals.face_track import FaceTrack
from convolens.core.study.recordings import Recording


@dataclass(frozen=True)
class FaceFiles:
    """A track per person, timed from the conversation's start, and a report per file."""

    tracks: list[FaceTrack | None]
    reports: dict[Path, FileReport]


@dataclass(frozen=True)
class PersonsFace:
    """`whole` is timed as the file is, and `track` is its part in the conversation."""

    recording: Recording
    file: FaceFile
    faces: list[SeenFace]
    whole: FaceTrack
    track: FaceTrack


def read_faces(cache: Memo, settings: FileSettings, people: list[Recording]) -> FaceFiles:
    """Each person's face in one conversation. Two people who would have the same one are refused."""
    files: dict[Path, FaceFile] = {}

    def read(row: Recording, path: Path) -> PersonsFace:
        if sharing(row, people, "face", "face_id"):
            raise _same_face(path.name)
        if path not in files:
            parsing = settings.face.for_parsing(_frame_rate(path, people))
            detections = cache.call(read_detections, path, parsing, settings.encodings, settings.face_formats)
            files[path] = FaceFile(detections, settings.face)
        file = files[path]
        faces = file.choose(row.face_id)
        whole = file.track(faces)
        return PersonsFace(row, file, faces, whole, _in_conversation(whole, file, path, row))

    everyone = read_each(people, "face", read)
    with_faces = [person for person in everyone if person]
    _require_different_people(with_faces)
    for file in files.values():
        _account_for(file, [person for person in with_faces if person.file is file])
    tracks = [person.track if person else None for person in everyone]
    return FaceFiles(tracks, {path: file.report for path, file in files.items()})


def _frame_rate(path: Path, people: list[Recording]) -> float | None:
    rates = {row.frame_rate for row in people if row.face == path and row.frame_rate}
    if len(rates) > 1:
        raise InputError(f"{path.name}: the recordings table gives it more than one 'frame_rate'. Give it one.")
    return rates.pop() if rates else None


def _same_face(name: str) -> InputError:
    return InputError(f"{name}: two people have the same face. Give each their own file or 'face_id'.")


def _in_conversation(whole: FaceTrack, file: FaceFile, path: Path, row: Recording) -> FaceTrack:
    offset = row.offset("face")
    first, last = file.detections.time[[0, -1]]
    if first - offset > max(LATEST_START, last - first):
        late = f"{path.name}: it would start '{(first - offset) / 3600:,.1f} hours' into the conversation"
        if offset:
            column = "start" if row.face_start is None else "face_start"
            raise InputError(
                f"{late}, because '{column}' is '{offset:.12g}' in the recordings table. That column is the time in "
                "the file, in seconds, at which the conversation starts."
            )
        raise InputError(
            f"{late}, as if its times were times of day. Give the conversation's start on that clock as 'face_start' "
            f"in the recordings table. {FROM_FIRST_FRAME}"
        )
    track = whole.window(offset, row.duration)
    if not len(track.time):
        raise outside(path, whole.time[0], whole.time[-1], row, "face")
    return track


def _require_different_people(people: list[PersonsFace]) -> None:
    problems = Problems()
    for first, second in combinations(people, 2):
        if set(first.faces) & set(second.faces):
            raise _same_face(first.file.name)
        if are_copies(first.whole, second.whole):
            problems.errors.append(
                f"{first.file.name}: the face of '{first.recording.participant}' moves exactly as that of "
                f"'{second.recording.participant}' in '{second.file.name}', so one track is a copy of the other. "
                "Name each person's own file, or track each person again."
            )
        if {first.file.detections.pitch_direction, second.file.detections.pitch_direction} == {"up", "down"}:
            problems.errors.append(
                f"{first.file.name}: its pitch has the opposite sign to that in '{second.file.name}', as from another "
                'version of py-feat. Track both with one version, or write pitch = "" under [face.signals] in '
                "study.toml."
            )
    claimed = {face for person in people for face in person.faces}
    for person in people:
        with problems.collect():
            end = person.recording.offset("face") + person.recording.duration
            person.file.refuse_unclaimed_successor(person.faces, claimed, end)
    problems.raise_errors()


def _account_for(file: FaceFile, people: list[PersonsFace]) -> None:
    """Add to the file's report whose faces it gave, and which faces and times were not used."""
    report = file.report
    detections = file.detections
    for person in people:
        if sum(len(face.entries) > 0 for face in file.faces) > 1:
            for face in person.faces:
                report.use("face", face.names[0], f"{person.recording.participant} ({file.describe(face)})")
        _account_for_time(person, report)
    claimed = [face for person in people for face in person.faces]
    unclaimed = [face for face in file.lasting if face not in claimed]
    seconds = sum(len(face.entries) for face in unclaimed) * detections.step
    report.leave_out("face", [face.names[0] for face in unclaimed], "nobody in the conversation has it", seconds)
    stray_rows = [detections.row[face.entries] for face in file.faces if face.is_stray and face not in claimed]
    if stray_rows:
        report.leave_out_rows(np.concatenate(stray_rows), "they are stray faces, which are seldom seen")


def _account_for_time(person: PersonsFace, report: FileReport) -> None:
    """Stretches are timed as the file is."""
    whole = person.whole
    track = person.track
    offset = person.recording.offset("face")
    time = track.time + offset
    step = track.mean_step
    lost = ~track.tracked
    report.leave_out("stretch", stretches(time, lost, step), "the face was not tracked", lost.sum() * step)
    gaps = np.flatnonzero(track.missing_after)
    missing = [stretch(time[index] + step, time[index + 1]) for index in gaps]
    report.leave_out("stretch", missing, "the file has no frames of the face", track.dropped * step)
    beyond = (whole.time < time[0] - 1e-5) | (whole.time > time[-1] + 1e-5)
    seconds = beyond.sum() * whole.mean_step
    report.leave_out("stretch", stretches(whole.time, beyond, whole.mean_step), "outside the conversation", seconds)
