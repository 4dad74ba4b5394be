"""The simulator's share of the process plan, and how simulated robots' drivers reach it."""

import os

from veto_bringup.lab.model import Lab, LabRobot
from veto_bringup.process import LOOPBACK, Process, ProcessList

POSES_FILE, HOUSE_FILE = "simulator.json", "house.json"
PAN_TILT_KIND = "dpptu"
"""What the simulator emulates."""


def add_simulator(lab: Lab, processes: ProcessList) -> None:
    """If the lab needs it. Simulated robots' drivers are told where to find it."""
    robots = [robot for robot in lab.robots if robot.simulated]
    if not (robots or lab.is_roomsworld or processes.needs_simulator):
        return
    camera_port = processes.reserve_port("cameras")
    ports = []
    pan_tilt_ports = []
    for robot in robots:
        ports.append(processes.reserve_port(f"{robot.name} firmware"))
        pan_tilt_ports.append(
            processes.reserve_port(f"{robot.name} pan-tilt") if _can_turn(robot) else 0
        )
        options = {
            "port": f"{LOOPBACK}:{ports[-1]}",
            "simulated_devices": "true",
            **_camera_options(robot, camera_port),
            **_pan_tilt_options(pan_tilt_ports[-1]),
        }
        processes.pass_to("robit", options, robot.name)
    parameters = {
        "map": str(lab.map),
        "robots": [robot.name for robot in robots],
        "models": [robot.model_source for robot in robots],
        "starts": [float(value) for robot in robots for value in robot.start],
        "ports": ports,
        "camera_port": camera_port,
        "pan_tilt_ports": pan_tilt_ports,
        "tables": list(lab.tables),
        "posters": [poster.text for poster in lab.posters],
        "poster_places": [number for poster in lab.posters for number in poster[1:]],
        "people": lab.people,
        "seed": lab.seed,
        "state_file": str(processes.folder / POSES_FILE),
        "real_robots": [robot.name for robot in lab.robots if not robot.simulated],
    }
    if lab.is_roomsworld:
        parameters["house_file"] = str(processes.folder / HOUSE_FILE)
    processes.add(Process("veto_sim", "simulator", parameters=parameters, is_beside_simulator=True))


def _can_turn(robot: LabRobot) -> bool:
    has_own_unit = robot.options.get("pan_tilt", "none").lower() != "none"
    return robot.model.likely_camera.turns or has_own_unit


def _camera_options(robot: LabRobot, port: int) -> dict[str, str]:
    """They replace the lab file's, so that no real device is opened. A video file still plays."""
    if os.path.isabs(own := robot.options.get("camera", "")) and os.path.isfile(own):
        return {}
    return {
        "camera": f"http://{LOOPBACK}:{port}/{robot.name}",
        "camera_stereo": str(robot.model.likely_camera.baseline > 0).lower(),
        "camera_inverted": "false",
    }


def _pan_tilt_options(port: int) -> dict[str, str]:
    """An empty option counts as not given."""
    if not port:
        return {"pan_tilt": "none", "pan_tilt_port": "", "pan_tilt_inverted": ""}
    return {
        "pan_tilt": PAN_TILT_KIND,
        "pan_tilt_port": f"{LOOPBACK}:{port}",
        "pan_tilt_inverted": "false",
    }
