"""A surface as binary glTF, in the frame of the poses that it was made with."""

import numpy as np

from veto_mapping.level.gltf import Material, Part, write_glb
from veto_mapping.level.mesh import Vertices
from veto_mapping.reconstruction.patch import Surface

UNTURN = np.array((1.0, -1.0, 1.0))
"""The level's writer turns z up into y up, and a camera's poses need have no up."""


def glb_of(surface: Surface) -> bytes:
    points, colours, triangles = surface
    a, b, c = points[triangles].transpose(1, 0, 2)
    faces, corners = np.repeat(np.cross(b - a, c - a), 3, axis=0), triangles.ravel()
    normals = np.column_stack([np.bincount(corners, part, len(points)) for part in faces.T]).astype(
        float
    )
    normals[~normals.any(axis=1)] = 0, 0, 1
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    points, normals = (vectors[:, (0, 2, 1)] * UNTURN for vectors in (points, normals))
    vertices = Vertices(
        positions=points,
        normals=normals,
        colours=(colours / 255) ** 2.2,
        uv=points[:, :2],
        triangles=triangles,
    )
    return write_glb([Part("surface", Material("surface"), vertices)])
