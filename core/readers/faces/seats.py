"""Following faces by where they are. All distances are in face widths.

Detections that follow on from one another make a tracklet. Tracklets are given seats, the longest first. Seats that are
never taken at once and whose places overlap are then joined, since they are one person who moved while out of sight.
"""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from math import dist, inf

import numpy as np

from convolens.core.arrays import Array

LEAN = 1.5  # How far someone who stays seated can move.
JITTER = 0.75  # How far a face can seem to move in no time.
SPEED = 1.5  # Face widths a second.
BRIEFLY = 2.0  # Seconds. Someone who is lost for no longer is looked for where they were last seen.
MOST_SEATS = 100

Point = tuple[float, float]


@dataclass(frozen=True)
class Sightings:
    """Detections in order of time. `label` is the tracker's guess at who is who, and is unique within a frame."""

    time: Array
    position: Array
    label: Array
    step: float


@dataclass(frozen=True)
class Tracklet:
    """One face through consecutive frames. `members` index the sightings."""

    members: Array
    start: float
    end: float
    first_place: Point
    last_place: Point
    centre: Point


@dataclass
class Seat:
    """Tracklets that never overlap, in order of time."""

    centre: Point
    tracklets: list[Tracklet] = field(default_factory=list)
    starts: list[float] = field(default_factory=list)

    def add(self, tracklet: Tracklet) -> None:
        index = bisect(self.starts, tracklet.start)
        self.starts.insert(index, tracklet.start)
        self.tracklets.insert(index, tracklet)

    def distance_to(self, tracklet: Tracklet) -> float:
        """Infinite if the seat is taken during the tracklet."""
        index = bisect(self.starts, tracklet.start)
        neighbours = []  # The seconds and the distance to each.
        if index > 0:
            before = self.tracklets[index - 1]
            neighbours.append((tracklet.start - before.end, dist(before.last_place, tracklet.first_place)))
        if index < len(self.tracklets):
            after = self.tracklets[index]
            neighbours.append((after.start - tracklet.end, dist(tracklet.last_place, after.first_place)))
        seconds, distance = min(neighbours)
        if seconds <= 0:
            return inf
        return distance if seconds <= BRIEFLY else min(distance, dist(self.centre, tracklet.centre))


@dataclass(frozen=True)
class Place:
    """The sightings in one seat, and the area that they cover."""

    members: Array
    sightings: Sightings

    @cached_property
    def centre(self) -> Array:
        return np.median(self.sightings.position[self.members], axis=0)

    @cached_property
    def radius(self) -> float:
        return float(np.quantile(np.linalg.norm(self.sightings.position[self.members] - self.centre, axis=1), 0.9))


def pairs_in_a_frame(time: Array, position: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Every two detections that share a frame, in batches: the earlier indices, the later ones, and the distances."""
    earlier = np.arange(len(time))
    for offset in range(1, len(time)):
        earlier = earlier[earlier + offset < len(time)]
        earlier = earlier[time[earlier] == time[earlier + offset]]
        if not len(earlier):
            return
        yield earlier, earlier + offset, np.linalg.norm(position[earlier] - position[earlier + offset], axis=1)


def nearest_neighbour(time: Array, position: Array) -> Array:
    """How far each detection is from the nearest other one in its frame; infinite if it is alone."""
    nearest = np.full(len(time), np.inf)
    for earlier, later, distance in pairs_in_a_frame(time, position):
        for side in (earlier, later):
            nearest[side] = np.minimum(nearest[side], distance)
    return nearest


def find_seats(sightings: Sightings) -> list[Array]:
    """The indices of the sightings in each seat, in order of time. Once there are `MOST_SEATS`, the rest have none."""
    reach = min(JITTER + SPEED * sightings.step, LEAN)
    apart = nearest_neighbour(sightings.time, sightings.position)
    if np.isfinite(apart).mean() > 0.1:  # No one may reach over to where a neighbour sits.
        reach = min(reach, float(np.quantile(apart[np.isfinite(apart)], 0.25)) / 2)
    seats: list[Seat] = []
    for tracklet in sorted(_tracklets(sightings, reach), key=lambda tracklet: (-len(tracklet.members), tracklet.start)):
        distances = [seat.distance_to(tracklet) for seat in seats]
        if min(distances, default=inf) <= reach:
            seats[distances.index(min(distances))].add(tracklet)
        elif len(seats) < MOST_SEATS:
            seats.append(Seat(tracklet.centre))
            seats[-1].add(tracklet)
    places = [Place(np.concatenate([tracklet.members for tracklet in seat.tracklets]), sightings) for seat in seats]
    return [place.members for place in _join_moved(places, reach)]


def _tracklets(sightings: Sightings, reach: float) -> list[Tracklet]:
    order = np.argsort(sightings.label, kind="stable")
    time, position = sightings.time[order], sightings.position[order]
    breaks = np.diff(sightings.label[order]) != 0
    breaks |= np.diff(time) > 1.5 * sightings.step
    breaks |= np.linalg.norm(np.diff(position, axis=0), axis=1) > reach
    bounds = np.r_[0, np.flatnonzero(breaks) + 1, len(order)]
    centres = np.add.reduceat(position, bounds[:-1]) / np.diff(bounds)[:, None]
    return [
        Tracklet(
            order[first:beyond],
            float(time[first]),
            float(time[beyond - 1]),
            position[first].tolist(),
            position[beyond - 1].tolist(),
            centre,
        )
        for (first, beyond), centre in zip(pairwise(bounds.tolist()), centres.tolist(), strict=True)
    ]


def _join_moved(places: list[Place], reach: float) -> list[Place]:
    while True:
        kept: list[Place] = []
        for place in sorted(places, key=lambda place: -len(place.members)):
            nearest_first = sorted(range(len(kept)), key=lambda index: dist(kept[index].centre, place.centre))
            index = next((index for index in nearest_first if _is_one_person(kept[index], place, reach)), None)
            if index is None:
                kept.append(place)
            else:
                kept[index] = Place(np.union1d(kept[index].members, place.members), place.sightings)
        if len(kept) == len(places):
            return kept
        places = kept


def _is_one_person(first: Place, second: Place, reach: float) -> bool:
    space_between = dist(first.centre, second.centre) - first.radius - second.radius
    if space_between > LEAN:
        return False
    members = np.union1d(first.members, second.members)
    seconds = np.diff(first.sightings.time[members])
    if (seconds == 0).any():
        return False
    moved = np.linalg.norm(np.diff(first.sightings.position[members], axis=0), axis=1)
    jumps = moved > JITTER + SPEED * seconds
    return space_between <= reach or not jumps.any()
