"""The `reconstruction` of a lab file."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from veto_bringup.lab.model import Lab, LabRobot, OptionalSection
from veto_bringup.lab.scene import seen_folder
from veto_bringup.lab.values import REQUIRED, Key, existing_file
from veto_bringup.process import Process, ProcessList
from veto_common.config import Section, Value
from veto_common.errors import suggest
from veto_perception import camera_setup
from veto_perception.camera_setup import DRIVER_DELAY_S, CameraSetup
from veto_perception.devices import CHOICES
from veto_perception.objects.hub import DEFAULT_DETECTOR, HUB_NAME

CAMERA_KEYS = {
    "depth": Key("The topic of a depth camera, in 16UC1 or 32FC1"),
    "colour": Key(
        "The topic of its colour, or by itself that of an ordinary camera. Colour from another "
        "lens or place is registered to the depth, by its own CameraInfo and tf"
    ),
    "left": Key(
        "The left eye of a stereo pair, raw or compressed. Raw pairs can crowd a "
        "robot's telemetry out of DDS's buffers",
        "the robot's JPEG topic",
    ),
    "right": Key("The right eye", "the robot's JPEG topic"),
    "calibration": Key(
        "A `camera_calibration` YAML file, or `[left, right]`", "the CameraInfo beside each topic"
    ),
    "delay": Key(
        "The time from exposure to the picture's stamp, s", "0; 0.08 for the driver's pictures"
    ),
}
DEPTH_KEYS = ("depth", "colour")
STEREO_KEYS = ("left", "right")
DEFAULT_TOPICS = {
    # Raw pairs would crowd the robot's own telemetry out of DDS's buffers.
    "stereo": ("camera/image_raw/compressed", "camera/right/image_raw/compressed"),
    "depth": ("camera/depth/image_raw", "camera/depth/colour"),
    "colour": ("", "camera/image_raw/compressed"),
}
TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


@dataclass(frozen=True)
class Reconstruction(OptionalSection):
    """Cameras add what the laser cannot see: surfaces, pictures on the walls, and objects."""

    NAME = "reconstruction"
    KEYS: ClassVar[Mapping[str, Key]] = {
        "cameras": Key(
            "For each robot, `stereo`, `depth` or `colour` for its usual topics, or the keys of "
            "a camera",
            REQUIRED,
        ),
        "pictures": Key("Photos are painted on the walls and the floor, and kept", "true"),
        "detector": Key(
            "A model that [recognises objects](objects.md): its name on the Hugging Face hub, its "
            f"folder, or `default` for `{DEFAULT_DETECTOR}`",
            "none",
        ),
        "voxel": Key("The size of a voxel, m", "0.04"),
        "memory": Key(
            "MB for all cameras together. Past it, the surface that was seen longest ago goes",
            "400",
        ),
        "backend": Key("`cpu` or `cuda`. `/diagnostics` names the one in use", "auto"),
        "carry": Key(
            "Visual odometry stands in for failed wheels or a failed laser. Otherwise their "
            "failure holds the robot",
            "false",
        ),
    }

    cameras: tuple[CameraSetup, ...]
    voxel: float
    memory: int
    backend: str
    carry: bool
    pictures: bool = True
    detector: str = ""

    @classmethod
    def read(cls, value: Value, lab: Lab) -> Self:
        section = value.section(cls.KEYS)
        by_name = {robot.name: robot for robot in lab.robots}
        if not (entries := list(section["cameras"].entries().values())):
            raise section["cameras"].error(
                "name a robot's camera, as in `cameras: {piper: stereo}`."
            )
        for entry in entries:
            if entry.name not in by_name:
                raise entry.error(
                    f"the lab has no robot '{entry.name}'; {suggest(entry.name, by_name)}"
                )
        return cls(
            tuple(_camera(entry, by_name[entry.name]) for entry in entries),
            section.number("voxel", camera_setup.DEFAULT_VOXEL_M, *camera_setup.VOXELS_M),
            section.integer("memory", camera_setup.DEFAULT_MEGABYTES, *camera_setup.MEGABYTES),
            section["backend"].choice(CHOICES) if "backend" in section else "auto",
            section.flag("carry", False),
            section.flag("pictures", True),
            detector_named(section["detector"].text(), section["detector"].path())
            if "detector" in section
            else "",
        )

    def add_processes(self, lab: Lab, processes: ProcessList) -> None:
        parameters = {
            "cameras": camera_setup.to_json(self.cameras),
            "voxel": self.voxel,
            "memory": self.memory,
            "backend": self.backend,
            "live_map": lab.live is not None,
            "folder": (folder := str(seen_folder(lab))),
        }
        processes.takes_photos = self.pictures
        # What it added to the scene in one trial of a study would be there in the next.
        if self.detector and not lab.seen_elsewhere:
            settings = {"detector": self.detector, "folder": folder}
            processes.add(Process("veto_perception", "recogniser", parameters=settings))
        processes.add(Process("veto_perception", "reconstructor", parameters=parameters))
        for robot in lab.robots:
            processes.pass_to("robit", {"overhangs": True}, robot.name)
        deep = [camera for camera in self.cameras if camera.has_depth]
        for camera in deep:
            processes.pass_to("robit", {"await_depth": True, "carry": self.carry}, camera.robot)
        cameras = {
            "stereo_cameras": [camera.robot for camera in deep if camera.is_stereo],
            "depth_cameras": [camera.robot for camera in deep if not camera.is_stereo],
        }
        processes.pass_to("simulator", cameras)


def detector_named(name: str, as_path: Path) -> str:
    """A name on the hub, or else a folder's path. The recogniser says if it is neither."""
    if name.lower() in ("default", "none"):
        return DEFAULT_DETECTOR if name.lower() == "default" else ""
    is_on_hub = HUB_NAME.fullmatch(name) and not os.path.isdir(as_path)
    return name if is_on_hub else str(as_path.absolute())


def _camera(entry: Value, robot: LabRobot) -> CameraSetup:
    if not entry.is_section:
        is_stereo = (kind := entry.choice(DEFAULT_TOPICS)) == "stereo"
        if is_stereo and robot.simulated and not robot.model.likely_camera.baseline:
            raise entry.error(f"the model {robot.model.id} has no stereo camera; write depth.")
        first, second = (topic and f"/{robot.name}/{topic}" for topic in DEFAULT_TOPICS[kind])
        return CameraSetup(
            robot.name, first, second, is_stereo, (), 0.0 if kind == "depth" else DRIVER_DELAY_S
        )
    section = entry.section(CAMERA_KEYS)
    is_stereo = not any(key in section for key in DEPTH_KEYS)
    keys = STEREO_KEYS if is_stereo else DEPTH_KEYS
    others = DEPTH_KEYS if is_stereo else STEREO_KEYS
    if any(key in section for key in others):
        raise entry.error("a camera has `depth`, `colour` or both, or else `left` and `right`.")
    usual = DEFAULT_TOPICS["stereo"] if is_stereo else ("", "")
    first, second = (
        _topic(section, key, own, robot.name) for key, own in zip(keys, usual, strict=True)
    )
    files = (
        _calibration(section["calibration"], 2 if is_stereo else 1)
        if "calibration" in section
        else ()
    )
    is_from_driver = is_stereo and "left" not in section
    delay = section.number("delay", DRIVER_DELAY_S if is_from_driver else 0.0, -1, 2)
    return CameraSetup(robot.name, first, second, is_stereo, files, delay)


def _topic(section: Section, key: str, usual: str, robot: str) -> str:
    if (name := section.text(key, usual)) and not TOPIC.fullmatch(name):
        raise section[key].error(f"'{name}' is no ROS topic's name.")
    return name if name[:1] in ("", "/") else f"/{robot}/{name}"


def _calibration(value: Value, count: int) -> tuple[str, ...]:
    # Only here, since it loads OpenCV's calibration.
    from veto_perception.lens import read_lens

    if len(items := value.items() if value.is_list else [value]) != count:
        raise value.error(
            "calibration is one file for a single camera, and [left, right] for a pair."
        )
    files = [existing_file(item).absolute() for item in items]
    for file in files:
        read_lens(file)
    return tuple(map(str, files))
