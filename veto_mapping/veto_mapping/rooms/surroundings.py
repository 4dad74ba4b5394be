"""The shape of the floor on either side of a line. Results are (N, 2): left, then right."""

import numpy as np

from veto_common.geometry import Floats
from veto_mapping.maps.building import Mask
from veto_mapping.rooms.evidence import Indices
from veto_mapping.rooms.lines import Lines
from veto_mapping.rooms.sight import Sight

PAST_THE_WALL_M = (0.45, 0.8)
WIDENING = 0.2
WIDENING_M = (0.35, 0.8)
"""The floor widens if it gains that share of the line's width, kept within these bounds."""
PASSAGE_AHEAD_M = np.arange(0.8, 3.4, 0.1)
PASSAGE_SAMPLES = 5
PASSAGE_SLACK_M = 0.15
SPACE = 2.0
"""A space is about this many times as wide and as deep as a passage that opens into it."""


class Surroundings:
    def __init__(self, sight: Sight, lines: Lines, ranks: Indices | None = None) -> None:
        """With `ranks`, the closed doors of an earlier rank count as walls."""
        self._sight = sight
        self._middles = lines.ends.mean(axis=1).repeat(2, axis=0)
        self._along = lines.along.repeat(2, axis=0)
        self._ahead = self._along[:, ::-1] * np.tile([(-1, 1), (1, -1)], (len(lines.ends), 1))
        self._widths = lines.widths.repeat(2)
        self._ranks = np.zeros(len(self._widths), np.intp) if ranks is None else ranks.repeat(2)

    def widens(self) -> Mask:
        """Whether the floor is wider than the line, as it is on both sides of a door."""
        needed = self._widths + np.clip(WIDENING * self._widths, *WIDENING_M)
        found = np.zeros(len(needed), dtype=bool)
        for depth in PAST_THE_WALL_M:
            rest = np.flatnonzero(~found)
            found[rest] = self._spans(rest, np.full(len(rest), depth), needed[rest])
        return found.reshape(-1, 2)

    def depths(self) -> Floats:
        """How far one can go straight on, in widths of the line, up to SPACE."""
        return (self._straight_on(SPACE * self._widths) / self._widths).reshape(-1, 2)

    def opens_out(self) -> Mask:
        """Whether there is a space far wider and deeper than the line."""
        found = self.depths().ravel() >= 0.9 * SPACE
        for share in (0.4, 0.75):
            rest = np.flatnonzero(found)
            size = SPACE * self._widths[rest]
            found[rest] = self._spans(rest, share * size, size)
        return found.reshape(-1, 2)

    def goes_on(self) -> Mask:
        """Whether a passage of the line's own width resumes soon, as a corridor does past doors."""
        margin = PAST_THE_WALL_M[0]
        reached = PASSAGE_AHEAD_M + margin < self._straight_on(PASSAGE_AHEAD_M[-1] + 1)[:, None]
        flanked = np.ones(len(reached), dtype=bool)
        for way in (self._along, -self._along):
            edges = self._middles + way * self._widths[:, None] / 2
            near, far = (
                self._sight.walled(edges + way * slack, self._ahead, PASSAGE_AHEAD_M)
                for slack in (0.0, PASSAGE_SLACK_M)
            )
            flanked &= np.count_nonzero((near | far) & reached, axis=1) >= PASSAGE_SAMPLES
        return flanked.reshape(-1, 2)

    def _straight_on(self, limits: Floats | float) -> Floats:
        return self._sight.cast(self._middles, self._ahead, limits, ranks=self._ranks)

    def _spans(self, which: Indices, depths: Floats, needed: Floats) -> Mask:
        """Whether the floor at `depths`, measured parallel to the line, is as wide as needed."""
        origins = self._middles[which] + self._ahead[which] * depths[:, None]
        along, ranks = self._along[which], self._ranks[which]
        rest = needed - self._sight.cast(origins, along, needed, ranks=ranks)
        return self._sight.cast(origins, -along, rest, ranks=ranks) >= rest
