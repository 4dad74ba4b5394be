"""The simulator as a node: each robot's firmware on its own TCP port, and the world around them."""

import contextlib
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Bool, UInt32
from std_srvs.srv import SetBool

from veto_common.errors import VetoError
from veto_common.fleet_file import ABOUT, FleetFile, Member
from veto_common.geometry import Pose
from veto_common.health import Health, Level
from veto_common.places import HAZARD
from veto_common.ros import convert, topics
from veto_common.ros.node import VetoNode, run_node
from veto_mapping.maps.load import load_map
from veto_mapping.maps.roomsworld.config import is_config
from veto_mapping.maps.roomsworld.world_file import load_world
from veto_robit.model import load_model
from veto_sim import tables
from veto_sim.cameras.moment import Poster, Target
from veto_sim.cameras.render_client import RenderClient
from veto_sim.cameras.rigs import CameraRigs
from veto_sim.cameras.ros_topics import CameraTopics
from veto_sim.firmware.reports import WATCHDOG_MS
from veto_sim.mocap.parameters import mocap_of
from veto_sim.roomsworld.house import House
from veto_sim.roomsworld.ros.house_server import HouseServer
from veto_sim.roomsworld.snapshot import restore
from veto_sim.roomsworld.solids import Solids, furnished
from veto_sim.server import FirmwareServer
from veto_sim.simulation import Simulation
from veto_sim.state_file import PoseSaver, read_poses
from veto_sim.usarsim.arena import Vehicles
from veto_sim.usarsim.ros import UsarsimServer
from veto_sim.world import BlockedError, warm_up

STEP_S = 0.02
TRUTH_S = 0.1
FLEET_S = 0.25
LONGEST_CATCH_UP_S = 0.2
"""After a longer pause the world skips ahead, because nobody could steer during it."""


class SimulatorNode(VetoNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        map_path = self.setting("map", "", "The map file that the world is made from")
        names: list[str] = self.list_setting("robots", [], "The robots' names")
        models: list[str] = self.list_setting("models", [], "Each robot's model, by id or path")
        starts: list[float] = self.list_setting(
            "starts", [], "Each robot's x, y and yaw (m, m, rad)"
        )
        ports: list[int] = self.list_setting("ports", [], "Each robot's TCP port on 127.0.0.1")
        camera_port = self.setting("camera_port", 0, "Serves /ROBOT as Motion JPEG; 0 is any port")
        unit_ports: list[int] = self.list_setting(
            "pan_tilt_ports", [0] * len(names), "The port of each robot's pan-tilt unit; 0 for none"
        )
        seed = self.setting("seed", 0, "Seeds all sensor noise and odometry drift")
        state_file = self.setting("state_file", "", "Where to keep true poses over a restart")
        watchdog_ms = self.setting("watchdog_ms", WATCHDOG_MS, "Silence that stops a robot")
        others = self.list_setting("real_robots", [""], "The lab's robots that are not simulated")
        house_file = self.setting("house_file", "", "Where to keep a RoomsWorld over a restart")
        usarsim_port = self.setting("usarsim.port", -1, "Serves GameBots; 0 is any, -1 is none")
        corners: list[float] = self.list_setting("tables", [], "Two opposite corners of each, m")
        people = self.setting("people", 0, "How many scripted people walk about")
        _check_list("tables", corners, len(corners) // 4 * 4, (int, float), "numbers, four a table")
        texts: list[str] = self.list_setting("posters", [], "The words on each poster")
        spots: list[float] = self.list_setting("poster_places", [], "The x and y of each, m")
        _check_list("poster_places", spots, 2 * len(texts), (int, float), "numbers, two a poster")
        posters = tuple(map(Poster, texts, spots[::2], spots[1::2]))
        furniture = tables.blocks_of(corners)
        if not map_path:
            raise VetoError("the simulator needs the parameter map.")
        _check_list("robots", names, len(names), (str,), "names")
        _check_list("models", models, len(names), (str,), "ids or paths, one for each robot")
        _check_list("starts", starts, 3 * len(names), (int, float), "numbers, three for each robot")
        _check_list("ports", ports, len(names), (int,), "whole numbers, one for each robot")
        _check_list("pan_tilt_ports", unit_ports, len(names), (int,), "ports, one for each robot")

        building = load_map(Path(map_path))
        loaded = {model: load_model(model) for model in set(models)}
        first = {name: Pose(*starts[3 * i : 3 * i + 3]) for i, name in enumerate(names)}

        house = House(load_world(Path(map_path))) if is_config(Path(map_path)) else None
        if house and house_file:
            restore(house, Path(house_file))

        def populate(poses: dict[str, Pose]) -> tuple[Simulation, Solids | None]:
            simulation = Simulation(building, seed)
            tables.set_up(simulation.world, furniture)
            solids = Solids(house, simulation.world) if house else None
            for name, model in zip(names, models, strict=True):
                simulation.add_robot(name, loaded[model], poses[name], watchdog_ms)
            return simulation, solids

        warm_up()
        kept = read_poses(Path(state_file), building.name) if state_file else {}
        try:
            self._simulation, solids = populate(first | kept)
        except BlockedError:
            self._simulation, solids = populate(first)
            self.log.warning(f"The poses in {state_file} do not fit; using the starts.")
        if people:
            self._add_people(people, list(first.values()))
        robots = self._simulation.robots
        self._saver = (
            PoseSaver(Path(state_file), building.name, self._poses()) if state_file else None
        )
        self._truth = {name: self.publisher(topics.GROUND_TRUTH.of(name)) for name in names}
        self._contacts = {name: self.publisher(topics.CONTACTS.of(name)) for name in names}
        self._servers = {
            name: FirmwareServer(robots[name], port)
            for name, port in zip(names, ports, strict=True)
        }
        render_client = RenderClient(camera_port, map_path, dict(zip(names, models, strict=True)))
        self._cameras = CameraRigs(
            self._simulation,
            render_client,
            {name: port for name, port in zip(names, unit_ports, strict=True) if port},
        )
        self._usarsim = self._house_server = None
        real = [name for name in others if name]
        if usarsim_port >= 0:
            floor = furnished(building, house) if house else building
            world = self._simulation.world
            residents = Vehicles([*names, *real], list(first.values()))
            self._usarsim = UsarsimServer(
                self, usarsim_port, floor, world, residents, render_client.port
            )
            self._cameras.dressers.append(self._usarsim.spawner.dress)
        if house and solids:
            kept_in = Path(house_file) if house_file else None
            self._house_server = HouseServer(self, house, solids, kept_in, bool(real))
            self._cameras.dressers.append(self._house_server.dress)
        self._cameras.dressers.append(
            lambda seen: seen._replace(blocks=seen.blocks + furniture, posters=posters)
        )
        mounts = {name: robot.body.model.likely_camera for name, robot in robots.items()}
        self._camera_topics = CameraTopics(self, render_client.port, mounts)
        self._mocap = mocap_of(self, self._simulation, seed)
        self._lights = self.publisher(topics.LIGHTS)
        self._lights.publish(Bool(data=self._cameras.lights))
        self.create_service(SetBool, topics.LIGHTS_SERVICE, self._switch_lights)
        self.subscribe(topics.WORLD, self._on_world)
        self.subscribe(topics.TRIAL, self._on_trial)
        self._stepped_at = self._truth_at = time.monotonic()
        self._fleet_file = FleetFile(self.setting("fleet_file", "", ABOUT))
        self._render_client, self._watchdog_ms = render_client, watchdog_ms
        self._kept_poses = kept
        self._joining: dict[str, Member] = {}
        self._follow_fleet()
        self.every(STEP_S, self._step)
        self.every(FLEET_S, self._follow_fleet)

    def health(self) -> Health:
        values: dict[str, object] = {}
        for name, robot in self._simulation.robots.items():
            values[f"{name}.connected"] = self._servers[name].has_client
            values[f"{name}.contacts"] = robot.body.contacts
            values[f"{name}.watchdog_stops"] = robot.watchdog_stops
        if crowd := self._simulation.crowd:
            values["people"] = len(crowd.people)
            for name, touches in self._simulation.person_touches.items():
                values[f"{name}.person_touches"] = touches.count
        if self._usarsim:
            values["usarsim.port"] = self._usarsim.server.port
            values["usarsim.robots"] = " ".join(self._usarsim.bodies)
        for keeper in (self._saver, self._house_server and self._house_server.keeper):
            if keeper and keeper.trouble:
                return Health(Level.WARN, keeper.trouble, values)
        connected = sum(server.has_client for server in self._servers.values())
        return Health(Level.OK, f"{connected} of {len(self._servers)} robots connected.", values)

    def close(self) -> None:
        for server in self._servers.values():
            server.close()
        for part in (
            self._usarsim,
            self._house_server,
            self._mocap,
            self._camera_topics,
            self._cameras,
        ):
            if part:
                part.close()
        if self._saver:
            self._saver.close(self._poses())

    def _add_people(self, wanted: int, starts: list[Pose]) -> None:
        placed = len(self._simulation.add_people(wanted, starts).people)
        if placed < wanted:
            self.log.warning(f"This map has room for only {placed} of {wanted} scripted people.")

    def _follow_fleet(self) -> None:
        if (fleet := self._fleet_file.news()) is not None:
            wanted = {member.name: member for member in fleet if member.port}
            for name in self._servers.keys() - wanted.keys():
                self._remove_robot(name)
            self._joining = {name: wanted[name] for name in wanted.keys() - self._servers.keys()}
        for member in list(self._joining.values()):
            # It waits while someone stands on its start.
            with contextlib.suppress(BlockedError):
                self._add_robot(member)
                del self._joining[member.name]

    def _add_robot(self, member: Member) -> None:
        name = member.name
        pose = self._kept_poses.get(name) or Pose(*member.start)
        robot = self._simulation.add_robot(name, load_model(member.model), pose, self._watchdog_ms)
        self._servers[name] = FirmwareServer(robot, member.port)
        self._truth[name] = self.publisher(topics.GROUND_TRUTH.of(name))
        self._contacts[name] = self.publisher(topics.CONTACTS.of(name))
        self._render_client.add_robot(name, member.model)
        if member.pan_tilt_port:
            self._cameras.add_unit(name, member.pan_tilt_port)

    def _remove_robot(self, name: str) -> None:
        self._servers.pop(name).close()
        self._cameras.remove_unit(name)
        # As a real one would, it comes back where it was left.
        self._kept_poses[name] = self._simulation.robots[name].body.pose
        self._simulation.remove_robot(name)
        for publishers in (self._truth, self._contacts):
            self.destroy_publisher(publishers.pop(name))

    def _step(self) -> None:
        now = time.monotonic()
        for server in self._servers.values():
            server.receive(self._simulation.now)
        self._simulation.step(seconds := min(now - self._stepped_at, LONGEST_CATCH_UP_S))
        self._stepped_at = now
        for server in self._servers.values():
            server.send()
        if self._usarsim:
            self._usarsim.step(seconds, self._house_server.house if self._house_server else None)
        if self._house_server:
            bodies = {name: robot.body for name, robot in self._simulation.robots.items()}
            self._house_server.step(
                bodies | (self._usarsim.bodies if self._usarsim else {}), seconds
            )
        if self._mocap:
            self._mocap.step(seconds)
        self._cameras.step()
        if now >= self._truth_at:
            self._truth_at = max(self._truth_at + TRUTH_S, now)
            self._tell_truth()

    def _switch_lights(self, request: Any, response: Any) -> Any:
        self._cameras.lights = request.data
        self._lights.publish(Bool(data=request.data))
        response.success = True
        return response

    def _on_world(self, world: Any) -> None:
        zones = map(convert.zone_from, world.zones)
        self._cameras.hazards = tuple(zone.points for zone in zones if zone.kind == HAZARD)

    def _on_trial(self, trial: Any) -> None:
        self._cameras.targets = tuple(Target(t.name, t.x, t.y) for t in trial.targets)

    def _tell_truth(self) -> None:
        poses, stamp = self._poses(), self.stamp()
        for name, publisher in self._truth.items():
            message = PoseStamped(pose=convert.pose_message(poses[name]))
            message.header.stamp, message.header.frame_id = stamp, "map"
            publisher.publish(message)
            if (counter := self._contacts[name]).get_subscription_count():
                counter.publish(UInt32(data=self._simulation.robots[name].body.contacts))
        if self._saver:
            self._saver.keep(poses)

    def _poses(self) -> dict[str, Pose]:
        return {name: robot.body.pose for name, robot in self._simulation.robots.items()}


def _check_list(
    name: str, values: Sequence[object], count: int, kinds: tuple[type, ...], what: str
) -> None:
    if len(values) != count or not all(type(value) in kinds for value in values):
        raise VetoError(f"parameter {name} must be a list of {count} {what}.")


def main() -> int:
    return run_node(SimulatorNode)


if __name__ == "__main__":
    sys.exit(main())
