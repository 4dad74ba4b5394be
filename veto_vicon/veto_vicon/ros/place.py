"""Where Vicon's frame is in the map, and the calibrations that are kept with that."""

from pathlib import Path

from veto_common.errors import VetoError
from veto_common.geometry import Floats, Pose
from veto_common.ros.node import VetoNode
from veto_vicon.calibration import store
from veto_vicon.rigid import UP_AXES, standing_at


class Place:
    def __init__(self, node: VetoNode) -> None:
        up = node.setting("up", "z", "Which of Vicon's axes points up")
        origin = node.list_setting("origin", [0.0], "x, y and yaw of Vicon's frame in the map")
        map_name = node.setting("map", "", "Names the map that an alignment holds for")
        file = node.setting("file", "", "Keeps the calibrations between runs")
        if up not in UP_AXES:
            raise VetoError("parameter up must be x, y or z.")
        self._file = Path(file) if file else None
        self.kept = store.load(self._file) if self._file else store.Kept()
        self.upright = standing_at(Pose(), up)
        given = standing_at(Pose(*origin), up) if len(origin) == len(Pose._fields) else None
        # Changing the lab file's origin must not be overruled by an older measurement.
        self._key = map_name if given is None else f"{map_name} {origin} {up}"
        self.map_from_vicon: Floats | None = self.kept.alignments.get(self._key, given)

    def align(self, map_from_vicon: Floats) -> None:
        self.map_from_vicon = self.kept.alignments[self._key] = map_from_vicon

    def save(self) -> str:
        """Returns a sentence if it cannot."""
        try:
            if self._file:
                store.save(self._file, self.kept)
        except VetoError as error:
            return f" It holds only for this run: {error}"
        return ""
