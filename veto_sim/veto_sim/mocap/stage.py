"""The simulator's motion capture system."""

import math
import time
from collections.abc import Mapping

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_sim.body import Body
from veto_sim.mocap.cameras import Cameras
from veto_sim.mocap.servers import open_server
from veto_sim.mocap.walker import Walker
from veto_sim.world import World
from veto_vicon.cast import Cast
from veto_vicon.protocols.frame import Frame
from veto_vicon.rigid import from_planar, standing_at

RATE = 100.0
CLOCK_AHEAD_S = 3600.0
"""A Tracker PC's clock is seldom right."""
CARRIED = Pose(0.05, -0.18), -0.42
"""From the right hand."""


class Stage:
    """Each person walks, and the first one carries the first prop."""

    def __init__(
        self,
        world: World,
        robots: Mapping[str, Body],
        cast: Cast,
        origin: Pose,
        up: str,
        ports: Mapping[str, int],
        seed: int,
    ) -> None:
        self._robots, self._cast, self._origin = robots, cast, origin
        self._walkers = {
            name: Walker(world, origin, seed + n) for n, name in enumerate(cast.people)
        }
        self._names, self._earlier = tuple(self._truth()), self._rows()
        self._cameras = Cameras(
            len(self._names), standing_at(origin, up), standing_at(Pose(), up), seed
        )
        self._servers = [open_server(protocol, port, RATE) for protocol, port in ports.items()]
        self._frames = 0.0
        self._began = time.time() + CLOCK_AHEAD_S

    def step(self, seconds: float) -> None:
        for walker in self._walkers.values():
            walker.step(seconds)
        before, self._frames = self._frames, self._frames + seconds * RATE
        earlier, self._earlier = self._earlier, self._rows()
        # The quaternion of a heading changes its sign at half a turn.
        earlier[:, 3:] *= np.sign(
            np.einsum("ij,ij->i", earlier[:, 3:], self._earlier[:, 3:]) + 1e-9
        )[:, None]
        for number in range(math.floor(before) + 1, math.floor(self._frames) + 1):
            share = (number - before) / (self._frames - before)
            poses = (
                self._cameras.see(earlier + (self._earlier - earlier) * share, 1 / RATE)
                if self._names
                else earlier
            )
            for server in self._servers:
                server.send(Frame(self._names, poses, number, self._began + number / RATE))

    def close(self) -> None:
        for server in self._servers:
            server.close()

    def _rows(self) -> Floats:
        return np.array([from_planar(*each) for each in self._truth().values()]).reshape(-1, 7)

    def _truth(self) -> dict[str, tuple[Pose, float]]:
        truth = {
            subject: (self._robots[name].pose.compose(markers), self._robots[name].model.height)
            for name, (subject, markers) in self._cast.robots.items()
            if name in self._robots
        }
        hands = []
        for name, walker in self._walkers.items():
            truth |= {self._cast.people[name][part]: at for part, at in walker.parts.items()}
            hands.append(walker.parts["right_hand"])
        for number, subject in enumerate(self._cast.props.values()):
            truth[subject] = self._origin.compose(Pose(0.8 * number)), 0.0
            if hands and not number:
                truth[subject] = hands[0][0].compose(CARRIED[0]), hands[0][1] + CARRIED[1]
        return truth
