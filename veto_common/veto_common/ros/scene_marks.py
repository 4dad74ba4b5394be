"""The scene's zones and goals, for nodes that need not read the whole of it."""

from dataclasses import replace
from typing import Any

from veto_common.places import Place, Zone
from veto_common.ros import topics
from veto_common.ros.convert import place_from, zone_from

SCENE_MARKS = replace(topics.SCENE, name="/veto/scene_marks")
"""A Scene with only its zones and places, published when those change."""


def marks_from(scene: Any) -> tuple[tuple[Place, ...], tuple[Zone, ...]]:
    return tuple(map(place_from, scene.places)), tuple(map(zone_from, scene.zones))
