"""The scene."""

from veto_teleop_vr.viewer import Viewer


def install(viewer: Viewer) -> None:
    pass
