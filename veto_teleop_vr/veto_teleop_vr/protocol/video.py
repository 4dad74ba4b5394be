"""Cameras and their pictures. Tags 96 to 111."""

from veto_teleop_vr.protocol.basics import Coordinate, Name, Record


class PointCamera(Record, tag=96):
    robot: Name
    pan: Coordinate
    tilt: Coordinate


class Facing(Record, tag=104):
    robot: str
    pan: float
    tilt: float


class Picture(Record):
    """Every server message on `/video`."""

    robot: str
    jpeg: bytes


VideoMessage = PointCamera
VideoEvent = Facing
