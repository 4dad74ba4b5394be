"""Lines of sight across a floor, many at a time."""

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.maps import raster
from veto_mapping.maps.building import Mask
from veto_mapping.rooms.floor import Floor

BATCH = 32
MAX_RAYS = 30_000
"""OpenCV samples no more rows than this at once."""
WALL, DOOR, CLEAR = 0, 1, 65_535


class Sight:
    def __init__(self, floor: Floor) -> None:
        self.cell = floor.cell
        self.skip = 3 * floor.cell
        """A ray from a wall is clear of it after this distance."""
        # A cell's margin keeps rays from slipping through diagonal walls.
        clear = cv2.erode(raster.as_image(floor.mask), np.ones((3, 3), dtype=np.uint8))
        self._image = clear.astype(np.uint16) * np.uint16(CLEAR)

    def close(self, lines: Floats) -> None:
        """Put doors across (N, 2, 2) lines, ranked from 0. Each stops only rays of a later rank."""
        doors = self._image.copy()
        ends = np.rint(lines[: CLEAR - DOOR] / self.cell).astype(int).tolist()
        for value, (start, end) in reversed(list(enumerate(ends, DOOR))):
            cv2.line(doors, start, end, (value,), 2)
        np.minimum(self._image, doors, out=self._image)

    def cast(
        self,
        origins: Floats,
        directions: Floats,
        limits: Floats | float,
        skip: float = 0.0,
        ranks: NDArray[np.intp] | int = 0,
    ) -> Floats:
        """How far each ray runs until it touches a wall beyond `skip`; at most its limit."""
        lengths = np.full(len(origins), limits, dtype=float)
        stops = np.full(len(origins), np.minimum(ranks, CLEAR - 1), dtype=np.uint16)[:, None]
        steps = np.arange(skip, lengths.max(initial=0.0), self.cell)
        running = np.arange(len(origins))
        for first in range(0, len(steps), BATCH):
            running = running[lengths[running] > steps[first]]
            if not len(running):
                break
            batch = steps[first : first + BATCH]
            blocked = self._sample(origins[running], directions[running], batch) <= stops[running]
            nearest = blocked.argmax(axis=1)
            ended = (nearest > 0) | blocked[:, 0]
            stopped = running[ended]
            lengths[stopped] = np.minimum(lengths[stopped], batch[nearest[ended]])
        return lengths

    def leave(
        self, origins: Floats, directions: Floats, limits: Floats | float
    ) -> tuple[Mask, Floats]:
        """Which rays from points on walls reach another wall within their limits, and where."""
        lengths = self.cast(origins, directions, limits, self.skip)
        hit = (lengths < limits) & (lengths > self.skip)
        return hit, origins[hit] + directions[hit] * lengths[hit, None]

    def walled(self, origins: Floats, directions: Floats, steps: Floats) -> Mask:
        """(N, steps): whether each ray is at a wall after each distance."""
        return np.asarray(self._sample(origins, directions, steps) == WALL)

    def _sample(self, origins: Floats, directions: Floats, steps: Floats) -> NDArray[np.uint16]:
        rays = np.empty((2, len(origins), 2), dtype=np.float32)
        rays[..., 0], rays[..., 1] = origins.T, directions.T
        moves = np.full((2, len(steps)), 1 / self.cell, dtype=np.float32)
        moves[1] *= steps
        found = np.empty((len(origins), len(steps)), dtype=np.uint16)
        for start in range(0, len(origins), MAX_RAYS):
            x, y = rays[:, start : start + MAX_RAYS] @ moves
            found[start : start + MAX_RAYS] = cv2.remap(self._image, x, y, cv2.INTER_NEAREST)
        return found
