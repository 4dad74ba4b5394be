"""Makes the relay's updates from robots' telemetry, with the proximity filter on the way."""

from collections.abc import Container
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message, serialize_message

from veto_common.geometry import Floats, Pose
from veto_common.ros import convert, topics
from veto_common.ros.fleet_cdr import FleetWriter, Telemetry, read_telemetry
from veto_common.ros.map_reader import MapReader
from veto_common.ros.node import VetoNode
from veto_msgs import msg
from veto_server.proximity import KnownWalls, Nearby, ProximityFilter, warm_up

OCCUPIED = 65
READINGS_LIFE_S = 0.5
"""A robot that has sent no readings for this long has its old ones withdrawn."""


class UpdateMaker:
    def __init__(self, node: VetoNode) -> None:
        self._node = node
        self._filter = ProximityFilter(
            node.setting("proximity.threshold", 1.2, "Readings nearer than this are shown, m"),
            node.setting("proximity.spacing", 0.2, "The points are thinned to one in this much, m"),
        )
        self._nearby: dict[str, tuple[float, Nearby]] = {}
        self._cloud = node.publisher(topics.PROXIMITY)
        self._overhang_news = node.inbox(topics.OVERHANGS)
        self._overhangs: dict[str, Floats] = {}
        warm_up()
        MapReader(node, self._on_map)

    def update(self, telemetry: Any, with_readings: bool, now: float) -> Any:
        """As `add`, but from a message to a message."""
        fleet = FleetWriter()
        self.add(fleet, read_telemetry(serialize_message(telemetry)), with_readings, now)
        return deserialize_message(fleet.finish(), msg.Fleet).robots[0]

    def add(
        self, fleet: FleetWriter, telemetry: Telemetry, with_readings: bool, now: float
    ) -> None:
        state = telemetry.state
        if telemetry.lasers or telemetry.sonar:
            fans = [convert.fan_from(laser) for laser in telemetry.lasers]
            pose = Pose(state.x, state.y, state.yaw)
            sonar, overhangs = convert.sonar_from(telemetry.sonar), self._overhangs.get(state.name)
            nearby = self._filter.nearby(pose, fans, sonar, overhangs)
            self._nearby[state.name] = (now, nearby)
            near = [points.astype("<f4").tobytes() for points in nearby]
            fleet.add(telemetry, with_readings, near)
        elif self._is_fresh(state.name, now):
            fleet.add(telemetry, False, None)
        else:
            fleet.add(telemetry, with_readings, (b"", b""))

    def hear_overhangs(self, robots: Container[str]) -> None:
        for news in self._overhang_news.drain():
            self._overhangs[news.robot] = convert.rows_from(news.points, 3)
        self._overhangs = {name: own for name, own in self._overhangs.items() if name in robots}
        self._nearby = {name: own for name, own in self._nearby.items() if name in robots}

    def publish_cloud(self, now: float) -> None:
        """Everyone's points for rviz, with intensity 1 for an unknown obstacle."""
        if not self._cloud.get_subscription_count():
            return
        parts = [
            np.column_stack((points, np.full(len(points), intensity)))
            for name, (_, nearby) in self._nearby.items()
            if self._is_fresh(name, now)
            for intensity, points in enumerate(nearby)
        ]
        rows = np.concatenate([np.empty((0, 4)), *parts])
        fields = ("x", "y", "z", "intensity")
        self._cloud.publish(convert.point_cloud(self._node.stamp(), "map", rows, fields))

    def _is_fresh(self, robot: str, now: float) -> bool:
        return robot in self._nearby and now - self._nearby[robot][0] < READINGS_LIFE_S

    def _on_map(self, grid: Any) -> None:
        info = grid.info
        if info.resolution > 0 and 0 < len(grid.data) == info.height * info.width:
            cells = np.frombuffer(grid.data, dtype=np.int8).reshape(info.height, info.width)
            origin = convert.pose_from(info.origin)
            self._filter.walls = KnownWalls(cells >= OCCUPIED, info.resolution, origin)
