"""Reads a generated level back from its .glb. It knows only what `write_glb` writes."""

import json
import struct
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.level.gltf import COMPONENT_TYPES, REPEAT, LightMap, Material, Part, Texture
from veto_mapping.level.mesh import Vertices

TEXT_AT, CHUNK_HEADER_BYTES = 20, 8
_TYPES = {code: name for name, code in COMPONENT_TYPES.items()}


def read_parts(glb: bytes) -> list[Part]:
    reader = _Reader(glb)
    return [
        reader.part(node, primitive)
        for node in reader.document["nodes"]
        for primitive in reader.document["meshes"][node["mesh"]]["primitives"]
    ]


def _z_up(vectors: NDArray[Any]) -> Floats:
    return np.asarray(vectors[:, (0, 2, 1)] * (1.0, -1.0, 1.0), dtype=float)


class _Reader:
    def __init__(self, glb: bytes) -> None:
        (length,) = struct.unpack_from("<I", glb, TEXT_AT - CHUNK_HEADER_BYTES)
        self.document = json.loads(glb[TEXT_AT : TEXT_AT + length])
        self._binary = memoryview(glb)[TEXT_AT + length + CHUNK_HEADER_BYTES :]
        self._textures = [self._texture(entry) for entry in self.document.get("textures", [])]

    def part(self, node: Any, primitive: Any) -> Part:
        columns = {name: self._rows(index) for name, index in primitive["attributes"].items()}
        positions = _z_up(columns["POSITION"] + np.array(node.get("translation", 0.0)))
        vertices = Vertices(
            positions,
            _z_up(columns["NORMAL"]),
            columns["COLOR_0"][:, :3] / 65535,
            columns.get("TEXCOORD_0", np.zeros((len(positions), 2))),
            self._rows(primitive["indices"]).reshape(-1, 3).astype(np.intp),
        )
        entry = self.document["materials"][primitive["material"]]
        surface = entry["pbrMetallicRoughness"]
        paint, light = surface.get("baseColorTexture"), entry.get("occlusionTexture")
        material = Material(
            entry["name"],
            paint and self._textures[paint["index"]],
            light and LightMap(self._textures[light["index"]], lambda *_: columns["TEXCOORD_1"]),
            surface["baseColorFactor"][0],
            entry.get("emissiveFactor"),
        )
        return Part(node["name"], material, vertices)

    def _view(self, index: int) -> memoryview:
        view = self.document["bufferViews"][index]
        return self._binary[view["byteOffset"] : view["byteOffset"] + view["byteLength"]]

    def _rows(self, index: int) -> NDArray[Any]:
        accessor = self.document["accessors"][index]
        values = np.frombuffer(
            self._view(accessor["bufferView"]), _TYPES[accessor["componentType"]]
        )
        return values.reshape(accessor["count"], -1)

    def _texture(self, entry: Any) -> Texture:
        image = self._view(self.document["images"][entry["source"]]["bufferView"])
        bgr = np.asarray(cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR), np.uint8)
        sampler = self.document["samplers"][entry["sampler"]]
        return Texture(bgr[..., ::-1], (sampler["wrapS"] == REPEAT, sampler["wrapT"] == REPEAT))
