"""Binary glTF 2.0. trimesh's exporter has no second set of texture coordinates for a light map."""

import json
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from veto_common.geometry import Floats
from veto_mapping.level.mesh import Vertices

COMPONENT_TYPES = {"uint16": 5123, "uint32": 5125, "float32": 5126}
VERTEX_BUFFER, INDEX_BUFFER = 34962, 34963
LINEAR, TRILINEAR, REPEAT, CLAMP = 9729, 9987, 10497, 33071
JPEG_QUALITY = 90


@dataclass(frozen=True, eq=False)
class Texture:
    pixels: NDArray[np.uint8]
    """Grey, RGB, or RGBA with a mask; row 0 is at v = 0."""
    repeats: tuple[bool, bool] = (True, True)


@dataclass(frozen=True, eq=False)
class LightMap:
    texture: Texture
    project: Callable[[Floats, Floats], Floats]
    """From positions and normals to texture coordinates."""


@dataclass(frozen=True, eq=False)
class Material:
    name: str
    texture: Texture | None = None
    light_map: LightMap | None = None
    brightness: float = 1.0
    glow: tuple[float, float, float] | None = None
    is_unlit: bool = False
    is_two_sided: bool = False
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Part:
    """One draw call of a node."""

    node: str
    material: Material
    vertices: Vertices


@dataclass(frozen=True, eq=False)
class Scan:
    """Ready-made parts that stand for some of the building."""

    parts: list[Part]
    cover: BaseGeometry
    """In the map: where they take the place of what is generated."""
    fit: float


def write_glb(parts: Sequence[Part]) -> bytes:
    writer = _Writer()
    for part in parts:
        writer.add(part)
    return writer.finish()


def _encoded(pixels: NDArray[np.uint8]) -> tuple[str, bytes]:
    if pixels.shape[2:] == (4,):
        return "image/png", cv2.imencode(".png", pixels[..., (2, 1, 0, 3)])[1].tobytes()
    pixels = pixels if pixels.ndim == 2 else pixels[..., ::-1]
    quality = cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY
    return "image/jpeg", cv2.imencode(".jpg", pixels, quality)[1].tobytes()


def _y_up(vectors: Floats) -> NDArray[np.float32]:
    return np.asarray(vectors[:, (0, 2, 1)] * (1, 1, -1), dtype=np.float32)


class _Writer:
    def __init__(self) -> None:
        self._binary = bytearray()
        self._tables: dict[str, list[dict[str, Any]]] = {}
        self._extensions: dict[str, Any] = {}
        self._textures: dict[Texture, int] = {}
        self._nodes: dict[str, tuple[list[dict[str, Any]], Floats]] = {}

    def add(self, part: Part) -> None:
        vertices, material = part.vertices, part.material
        if part.node not in self._nodes:
            # Far from the origin, as in UTM, 32-bit positions must be relative to something near.
            self._nodes[part.node] = ([], np.round(vertices.positions[:1], -4))
        primitives, anchor = self._nodes[part.node]
        opaque = np.column_stack((vertices.colours.clip(0, 1), np.ones(len(vertices.colours))))
        attributes = {
            "POSITION": self._accessor(_y_up(vertices.positions - anchor), bounded=True),
            "NORMAL": self._accessor(_y_up(vertices.normals)),
            "COLOR_0": self._accessor((opaque * 65535).astype(np.uint16), normalized=True),
        }
        if material.texture or material.light_map:
            uv = vertices.uv - np.round(vertices.uv[0], -3)
            attributes["TEXCOORD_0"] = self._accessor(uv.astype(np.float32))
        if material.light_map:
            uv = material.light_map.project(vertices.positions, vertices.normals)
            attributes["TEXCOORD_1"] = self._accessor(uv.astype(np.float32))
        index_type = np.uint16 if len(vertices.positions) < 65535 else np.uint32
        indices = self._accessor(vertices.triangles.reshape(-1, 1).astype(index_type))
        primitives.append(
            {"attributes": attributes, "indices": indices, "material": self._material(material)}
        )

    def finish(self) -> bytes:
        for name, (primitives, anchor) in self._nodes.items():
            node = {"name": name, "mesh": self._append("meshes", primitives=primitives)}
            if anchor.any():
                node["translation"] = _y_up(anchor)[0].tolist()
            self._append("nodes", **node)
        document = {
            "asset": {"version": "2.0", "generator": "VETO"},
            "scene": 0,
            "scenes": [{"nodes": list(range(len(self._nodes)))}],
            "buffers": [{"byteLength": len(self._binary)}],
            **self._tables,
            **({"extensionsUsed": list(self._extensions)} if self._extensions else {}),
        }
        text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        chunks = b"".join(
            struct.pack("<I4s", len(data), kind) + data
            for kind, data in ((b"JSON", text), (b"BIN\0", bytes(self._binary)))
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def _append(self, table: str, /, **entry: Any) -> int:
        self._tables.setdefault(table, []).append(entry)
        return len(self._tables[table]) - 1

    def _view(self, data: bytes, **more: int) -> int:
        offset = len(self._binary)
        self._binary += data + bytes(-len(data) % 4)
        return self._append(
            "bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **more
        )

    def _accessor(self, rows: NDArray[Any], bounded: bool = False, **more: Any) -> int:
        columns = rows.shape[1]
        if bounded:
            more |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        target = VERTEX_BUFFER if columns > 1 else INDEX_BUFFER
        return self._append(
            "accessors",
            bufferView=self._view(rows.tobytes(), target=target),
            componentType=COMPONENT_TYPES[rows.dtype.name],
            count=len(rows),
            type=f"VEC{columns}" if columns > 1 else "SCALAR",
            **more,
        )

    def _material(self, material: Material) -> int:
        surface: dict[str, Any] = {
            "baseColorFactor": [material.brightness] * 3 + [material.opacity],
            "metallicFactor": 0.0,
            "roughnessFactor": 0.9,
        }
        entry: dict[str, Any] = {"name": material.name, "pbrMetallicRoughness": surface}
        if material.texture:
            surface["baseColorTexture"] = {"index": self._texture(material.texture)}
            if material.texture.pixels.shape[2:] == (4,):
                entry["alphaMode"] = "MASK"
        if material.opacity < 1:
            entry["alphaMode"] = "BLEND"
        if material.is_two_sided:
            entry["doubleSided"] = True
        if material.is_unlit:
            entry["extensions"] = self._extensions = {"KHR_materials_unlit": {}}
        if material.light_map:
            index = self._texture(material.light_map.texture)
            entry["occlusionTexture"] = {"index": index, "texCoord": 1}
        if material.glow:
            entry["emissiveFactor"] = material.glow
            if material.texture:
                entry["emissiveTexture"] = surface["baseColorTexture"]
        return self._append("materials", **entry)

    def _texture(self, texture: Texture) -> int:
        if texture not in self._textures:
            kind, encoded = _encoded(texture.pixels)
            view = self._view(encoded)
            across, down = (REPEAT if repeats else CLAMP for repeats in texture.repeats)
            self._textures[texture] = self._append(
                "textures",
                source=self._append("images", bufferView=view, mimeType=kind),
                sampler=self._append(
                    "samplers", magFilter=LINEAR, minFilter=TRILINEAR, wrapS=across, wrapT=down
                ),
            )
        return self._textures[texture]
