"""The stored form of a scene: JSON, with a line for each node, so that it reads and diffs well."""

import functools
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from veto_common.errors import InputError, suggest
from veto_common.files import MEGABYTE, read_text
from veto_common.scene import MAX_NAME
from veto_server.scene.nodes import CATALOGUE, ID, Asset, Node, SceneError, check_name
from veto_server.scene.tree import MAX_NODES, Tree

FORMAT_VERSION = 1
MAX_BYTES = 8 * MEGABYTE
MAX_NESTING = 16
MAX_UPLOADS = 100
MAX_REVISION = 2**52
LARGEST_ASSET_M = 100.0
TOP_KEYS = ("version", "revision", "assets", "nodes")
BLANK = Node("", "")
BRACKETS = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|([][{}\n])')


class Contents(NamedTuple):
    revision: int
    uploads: Mapping[str, Asset]
    tree: Tree


EMPTY = Contents(0, {}, Tree({}, ()))


def scene_text(contents: Contents) -> bytes:
    def listing(lines: list[bytes]) -> bytes:
        return b"[\n    %b\n  ]" % b",\n    ".join(lines) if lines else b"[]"

    return b'{\n  "version": %d,\n  "revision": %d,\n  "assets": %b,\n  "nodes": %b\n}\n' % (
        FORMAT_VERSION,
        contents.revision,
        listing([_line(asset) for asset in contents.uploads.values()]),
        listing([_node_line(placed.node) for placed in contents.tree.placed.values()]),
    )


@functools.lru_cache(2 * MAX_NODES)
def _node_line(node: Node) -> bytes:
    values = msgspec.structs.asdict(node).items()
    return _line({key: value for key, value in values if value != getattr(BLANK, key)})


def _line(record: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=0)


def read_scene(path: Path) -> Contents:
    return parse_scene(read_text(path, MAX_BYTES), path)


def parse_scene(text: str, path: Path) -> Contents:
    top = _parse(text, path)
    version = top.whole("version", None)
    if version != FORMAT_VERSION:
        advice = "; upgrade VETO" if version > FORMAT_VERSION else ""
        raise top.error(
            f"this scene has version {version}, and VETO reads {FORMAT_VERSION}{advice}.", "version"
        )
    top.allow(TOP_KEYS)
    uploads: dict[str, Asset] = {}
    for record in top.records("assets", []):
        asset = _asset(record)
        if asset.id in uploads or asset.id in CATALOGUE:
            raise record.error(f"there is an asset with the id '{asset.id}' already.")
        if len(uploads) == MAX_UPLOADS:
            raise record.error(f"a scene holds at most {MAX_UPLOADS} assets of its own.")
        uploads[asset.id] = asset
    nodes = {}
    lines = dict[str, int]()
    for record in top.records("nodes", None):
        node = _node(record)
        if node.id in nodes:
            raise record.error(f"this id was already used on line {lines[node.id]}.")
        nodes[node.id], lines[node.id] = node, record.line
    try:
        tree = Tree(nodes, CATALOGUE | uploads)
    except SceneError as error:
        raise InputError(path, _in_passing(error), lines.get(error.node_id, top.line)) from None
    return Contents(top.whole("revision", 0), uploads, tree)


class _Record:
    """A JSON object that knows its line. Keys may be in any case."""

    def __init__(self, pairs: list[tuple[str, Any]], path: Path, line: int, text: str) -> None:
        self.line, self._path, self._text = line, path, text
        self._values: dict[str, Any] = {}
        for key, value in pairs:
            if key.lower() in self._values:
                raise self.error(f"{key[:MAX_NAME]!r} is set twice.")
            self._values[key.lower()] = value

    def error(self, cause: str, key: str = "") -> InputError:
        """With `key`, on that key's own line."""
        rest = self._text.split("\n", self.line - 1)[-1]
        found = re.search(rf'"{re.escape(key)}"\s*:', rest, re.IGNORECASE) if key else None
        below = rest.count("\n", 0, found.start()) if found and key in self._values else 0
        return InputError(self._path, cause, self.line + below)

    def allow(self, keys: tuple[str, ...]) -> None:
        for key in self._values:
            if key not in keys:
                shown = key[:MAX_NAME]
                raise self.error(f"unknown key {shown!r}; {suggest(shown, keys)}", key)

    def get(self, key: str, kind: Any, meaning: str, default: Any) -> Any:
        """With None for `default`, the key is required."""
        if key not in self._values:
            if default is None:
                raise self.error(f"'{key}' is missing.")
            return default
        try:
            return msgspec.convert(self._values[key], kind)
        except (msgspec.ValidationError, UnicodeError):
            raise self.error(f"{key} must be {meaning}.", key) from None

    def text(self, key: str, default: str | None = "") -> str:
        return str(self.get(key, str, "text in quotes", default))

    def number(self, key: str, default: float | None = 0.0) -> float:
        return float(self.get(key, float, "a number, without quotes", default))

    def whole(self, key: str, default: int | None) -> int:
        number = self.number(key, default)
        if not (0 <= number <= MAX_REVISION and number.is_integer()):
            raise self.error(f"{key} must be a whole number, not {number:g}.", key)
        return int(number)

    def records(self, key: str, default: list["_Record"] | None) -> list["_Record"]:
        return list(self.get(key, list[_Record], "a list, like [{...}, {...}]", default))


def _parse(text: str, path: Path) -> _Record:
    if not text.strip():
        raise InputError(path, "the file is empty; restore it, or delete it for a new scene.", 1)
    lines = iter(_object_lines(text, path))
    try:
        top = json.loads(
            text,
            object_pairs_hook=lambda pairs: _Record(pairs, path, next(lines), text),
            parse_int=float,
        )
    except json.JSONDecodeError as error:
        raise InputError(path, f"this is not valid JSON: {_fault(error)}.", error.lineno) from None
    if not isinstance(top, _Record):
        raise InputError(path, 'a scene is like {"version": 1, "nodes": []}.', 1)
    return top


def _fault(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not rest or error.msg.startswith("Unterminated"):
        return "it ends too soon"
    if rest.startswith(("//", "/*", "#")):
        return "it cannot hold comments"
    if rest.startswith(("]", "}")) and before.endswith(","):
        return f"the comma before this {rest[0]} must go"
    return error.msg.lower().removesuffix(" at")


def _object_lines(text: str, path: Path) -> list[int]:
    """The line on which each object opens, in the order in which they close."""
    line, opened, closed = 1, [], []
    for mark in BRACKETS.findall(text):
        if mark == "\n":
            line += 1
        elif mark in ("{", "["):
            opened.append(line)
            if len(opened) > MAX_NESTING:
                raise InputError(path, f"values nest more than {MAX_NESTING} deep.", line)
        elif mark and opened:
            opened_on = opened.pop()
            if mark == "}":
                closed.append(opened_on)
    return closed


def _node(record: _Record) -> Node:
    record.allow(Node.__struct_fields__)
    corners = tuple[tuple[float, float], ...]
    return Node(
        id=record.text("id", None),
        kind=record.text("kind", None).lower(),
        name=record.text("name"),
        parent=record.text("parent"),
        asset=record.text("asset").lower(),
        x=record.number("x"),
        y=record.number("y"),
        z=record.number("z"),
        yaw=record.number("yaw"),
        scale=record.number("scale", 1.0),
        points=record.get("points", corners, "corners, like [[0, 0], [1, 0], [1, 1]]", ()),
        status=record.text("status").lower(),
        size=record.get("size", tuple[float, ...], "[depth, width, height]", ()),
    )


def _asset(record: _Record) -> Asset:
    record.allow(Asset.__struct_fields__)
    size = record.get("size", tuple[float, float, float], "[depth, width, height]", None)
    asset = Asset(record.text("id", None).lower(), record.text("name", None), size)
    if not ID.fullmatch(asset.id):
        raise record.error("an id has 1 to 64 letters, digits, - and _.")
    if not all(0 < side <= LARGEST_ASSET_M for side in size):
        raise record.error(f"each side must be over 0 and at most {LARGEST_ASSET_M:g} m.", "size")
    try:
        check_name(asset.name)
    except SceneError as error:
        raise record.error(_in_passing(error), "name") from None
    return asset


def _in_passing(error: SceneError) -> str:
    return str(error)[0].lower() + str(error)[1:]
