"""The input link as Soar's working memory."""

from collections.abc import Mapping
from typing import Any, Union

from veto_sim.roomsworld.link import inputs

Key = str | tuple[object, ...]
"""An attribute; or, where it has several values, a tuple that starts with it."""
Tree = Mapping[Key, Union[inputs.Word, "Tree"]]
NIL = "nil"


class Mirror:
    """Makes an identifier look like a tree. It leaves alone what has not changed, since every
    change wakes the rules that test it."""

    def __init__(self, agent: Any, identifier: Any) -> None:
        self._agent = agent
        self._identifier = identifier
        self._shown: dict[Key, tuple[Any, Any, Mirror | None]] = {}

    def show(self, tree: Tree) -> None:
        shown = self._shown
        for key in [key for key in shown if type(tree.get(key)) is not type(shown[key][0])]:
            self._agent.DestroyWME(shown.pop(key)[1])
        for key, value in tree.items():
            if key not in shown:
                shown[key] = self._create(key if isinstance(key, str) else str(key[0]), value)
                continue
            old, element, mirror = shown[key]
            if mirror and isinstance(value, dict):
                mirror.show(value)
            elif old != value:
                self._agent.Update(element, value)
                shown[key] = value, element, None

    def _create(self, attribute: str, value: Any) -> tuple[Any, Any, "Mirror | None"]:
        if isinstance(value, dict):
            element = self._identifier.CreateIdWME(attribute)
            (mirror := Mirror(self._agent, element)).show(value)
            return value, element, mirror
        kind = {int: "Int", float: "Float", str: "String"}[type(value)]
        return value, getattr(self._identifier, f"Create{kind}WME")(attribute, value), None


def tree_of(seen: inputs.Input) -> Tree:
    seconds, microseconds = divmod(round(seen.time * 1e6), 1_000_000)
    robot = seen.robot
    return {
        "time": {"seconds": seconds, "microseconds": microseconds},
        "self": {
            "name": robot.name,
            "area": robot.area,
            "headlight": "on" if robot.headlight else "off",
            "battery": robot.battery,
            "pose": _plain(robot.pose),
            **({} if robot.carry is None else {"carry": robot.carry}),
        },
        "configuration": _configuration(seen.configuration),
        "waypoints": {("waypoint", each.id): _plain(each) for each in seen.waypoints},
        "received-messages": {("message", each.id): _message(each) for each in seen.messages},
        "area-description": _area(seen.area) if seen.area else {},
        "objects": {("object", each.id): _object(each) for each in seen.objects},
        "lidar": {("range", each.id): _plain(each) for each in seen.lidar},
    }


def _plain(record: Any) -> dict[Key, Any]:
    return {name.replace("_", "-"): value for name, value in record._asdict().items()}


def _flag(value: bool) -> str:
    return "true" if value else "false"


def _placed(record: inputs.Gateway | inputs.Wall | inputs.SeenObject) -> dict[Key, Any]:
    return {name: getattr(record, name) for name in ("id", "x", "y", "z", "distance")}


def _side(record: inputs.Gateway | inputs.Wall) -> dict[Key, Any]:
    return {**_placed(record), "direction": record.direction, **{("to", n): n for n in record.to}}


def _area(area: inputs.Area) -> Tree:
    tree: dict[Key, Any] = {"id": area.id, "type": area.type, "light": _flag(area.light)}
    # The area is in the keys, so that a gateway which two areas share is made anew for each.
    for gateway in area.gateways:
        door = _plain(gateway.door) if gateway.door else NIL
        tree["gateway", area.id, gateway.id] = {**_side(gateway), "door": door}
    for wall in area.walls:
        tree["wall", wall.id] = {**_side(wall), "open": _flag(wall.open)}
    return tree


def _object(seen: inputs.SeenObject) -> Tree:
    return {**dict(seen.properties.items()), **_placed(seen), "visible": _flag(seen.visible)}


def _message(message: inputs.Message) -> Tree:
    words: Any = NIL
    for word in reversed(message.words):
        words = {"word": word, "next": words}
    return {"id": message.id, "from": message.sender, "first": words}


def _configuration(configuration: inputs.Configuration) -> Tree:
    settings, tree = configuration.settings, _plain(configuration)
    units = {key.replace("_", "-"): v for key, v in vars(settings).items() if isinstance(v, str)}
    gains: dict[Key, Any] = {
        loop: _plain(getattr(settings, loop)) for loop in ("heading", "angular", "linear")
    }
    tops = {kind: tree.pop(f"top-{kind}") for kind in ("linear", "angular")}
    geometry: dict[Key, Any] = {
        key: tree.pop(key) for key in ("length", "width", "height", "wheelbase")
    }
    del tree["settings"]
    translation = _plain(configuration.pose_translation)
    return {
        **tree,
        **dict(units.items()),
        "limits": {"velocity": {k: {"maximum": top, "minimum": -top} for k, top in tops.items()}},
        "geometry": geometry,
        "visible-time": settings.visible_time,
        # Each as the document has it, and then as the original does.
        "pose-translation": translation,
        "pose_translation": translation,
        "pid-gains": gains,
        **dict(gains.items()),
    }
