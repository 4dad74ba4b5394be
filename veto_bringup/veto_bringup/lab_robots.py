"""The `robots` of a lab file."""

import re

from veto_bringup.lab import LabRobot, Machine, is_simulated
from veto_bringup.lab_roomsworld import read_agent
from veto_bringup.lab_starts import read_start
from veto_bringup.lab_values import blame, existing_file, read_safety
from veto_common.config import Value
from veto_robit.driver import DriverSetup, driver_class, driver_names
from veto_robit.model import MODEL_SUFFIXES, load_model
from veto_robit.ros_driver.wiring import read_wiring
from veto_robit.safety.settings import SafetySettings
from veto_sim.sensors.catalogue import sensors_of

MAX_ROBOTS = 200
ROBOT_KEYS = ("model", "driver", "start", "safety", "agent")
ROBOT_NAME = re.compile(r"(?!.*__)[A-Za-z]\w{0,31}", re.ASCII)
RESERVED_NAMES = {"veto", "map"}


def robot_entries(robots: Value) -> list[Value]:
    entries = list(robots.entries().values())
    if not 1 <= len(entries) <= MAX_ROBOTS:
        raise robots.error(f"a lab has 1 to {MAX_ROBOTS} robots, not {len(entries)}.")
    for entry in entries:
        if not ROBOT_NAME.fullmatch(entry.name) or entry.name.lower() in RESERVED_NAMES:
            raise entry.error(
                f"'{entry.name}' cannot name a robot; use up to 32 letters, digits and single "
                "underscores, starting with a letter, and not 'veto' or 'map'."
            )
    return entries


def read_robot(entry: Value, safety: SafetySettings) -> LabRobot:
    loose = entry.section(None)
    if "driver" not in loose:
        # A misspelt `driver` deserves its suggestion, whichever driver was meant.
        entry.section({*ROBOT_KEYS, *(k for n in driver_names() for k in driver_class(n).OPTIONS)})
    driver = loose["driver"].choice(driver_names())
    kind = driver_class(driver)
    section = entry.section((*ROBOT_KEYS, *kind.OPTIONS))
    source = section["model"].text()
    if source.lower().endswith(MODEL_SUFFIXES):
        source = str(existing_file(section["model"]))
    with blame(section["model"]):
        sensors_of(model := load_model(source))
    options = {
        key: str(existing_file(section[key])) if key in kind.FILE_OPTIONS else section[key].text()
        for key in kind.OPTIONS
        if key in section
    }
    # A simulated robot gets its real port when the lab starts.
    stand_in = {"port": "127.0.0.1:8101"} if is_simulated(driver, options) else {}
    with blame(entry):
        kind(DriverSetup(entry.name, model, options | stand_in))
    start, is_placed = read_start(section)
    safety = read_safety(section, safety)
    if not safety.braking and not stand_in:
        raise entry.error(
            f"braking can be switched off only for simulated robots, not {entry.name}."
        )
    agent = read_agent(section["agent"]) if "agent" in section else None
    return LabRobot(entry.name, model, source, driver, options, start, safety, is_placed, agent)


def check_ports_differ(
    robots: list[LabRobot], entries: list[Value], machines: tuple[Machine, ...]
) -> None:
    users: dict[str, str] = {}
    homes = {robot: machine.name for machine in machines for robot in machine.robots}
    for robot, entry in zip(robots, entries, strict=True):
        port = "" if robot.simulated else robot.options.get("port", "")
        if port.startswith(("/", "127.", "localhost")):
            port = f"{homes.get(robot.name)} {port}"
        if port and users.setdefault(port, robot.name) != robot.name:
            raise entry.error(f"{robot.name} has the same port as {users[port]}.")


def check_topics_differ(robots: list[LabRobot], entries: list[Value]) -> None:
    """Otherwise two gates, and two operators, would drive one base."""
    users: dict[str, str] = {}
    for robot, entry in zip(robots, entries, strict=True):
        if robot.driver != "ros":
            continue
        wiring = read_wiring(robot.name, robot.options)
        if (first := users.setdefault(wiring.cmd_vel, robot.name)) != robot.name:
            raise entry.error(
                f"{robot.name} and {first} both drive {wiring.cmd_vel}; give each its namespace."
            )
        for other in robots:
            if taken := wiring.topics_taken_by(other.name):
                raise entry.error(
                    f"{robot.name}'s {taken[0]} is also VETO's topic for {other.name}; "
                    f"rename {other.name}."
                )
