"""Zones and named goals that a lab file, under `world`, and the scene add to a map."""

from dataclasses import replace
from pathlib import Path

from veto_common.config import Section, Value, load_yaml
from veto_common.places import HAZARD, KEEP_OUT, Place, Zone
from veto_mapping.maps.building import BuildingMap

ANNOTATION_KEYS = (KEEP_OUT, HAZARD, "goals")
MAX_CORNERS = 1000
FURTHEST = 1e6


def annotate(building: BuildingMap, world: Section) -> BuildingMap:
    def entries(key: str) -> list[Value]:
        return list(world[key].entries().values()) if key in world else []

    zones = [_zone(kind, entry) for kind in (KEEP_OUT, HAZARD) for entry in entries(kind)]
    goals = [_goal(entry) for entry in entries("goals")]
    return replace(building, zones=(*building.zones, *zones), places=(*building.places, *goals))


def annotate_from_lab(building: BuildingMap, lab_file: Path) -> BuildingMap:
    return annotate(
        building, load_yaml(lab_file, "the lab file").section(None)["world"].section(None)
    )


def with_marks(
    building: BuildingMap, goals: tuple[Place, ...], zones: tuple[Zone, ...]
) -> BuildingMap:
    """With the scene's goals and zones. Robots are sent to a goal by its name, so one of the
    scene's replaces the map's of that name. No zone is ever replaced."""
    names = {goal.name for goal in goals}
    places = [place for place in building.places if place.kind != "goal" or place.name not in names]
    return replace(building, zones=(*building.zones, *zones), places=(*places, *goals))


def _zone(kind: str, entry: Value) -> Zone:
    if not entry.is_list or not 2 <= len(entry.items()) <= MAX_CORNERS:
        raise entry.error(
            f"{entry.name} must list 2 to {MAX_CORNERS} corners, like [[0, 0], [1, 0], [1, 1]]."
        )
    return Zone(kind, entry.name, tuple(map(_corner, entry.items())))


def _corner(value: Value) -> tuple[float, float]:
    if not value.is_list or len(value.items()) != 2:
        raise value.error(f"each corner of {value.name} must be [x, y].")
    x, y = (item.number(-FURTHEST, FURTHEST) for item in value.items())
    return x, y


def _goal(entry: Value) -> Place:
    with_yaw = entry.is_list and len(entry.items()) == 3
    return Place("goal", entry.name, *entry.numbers("x", "y", *["yaw"] * with_yaw))
