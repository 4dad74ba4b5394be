"""The scene: operators' edits go to the scene node, and what it publishes goes to everyone."""

from veto_teleop_vr.model_desk import ModelDesk
from veto_teleop_vr.scene_desk import SceneDesk
from veto_teleop_vr.viewer import Viewer


def install(viewer: Viewer) -> None:
    ModelDesk(viewer, SceneDesk(viewer))
