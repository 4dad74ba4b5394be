"""The mesh and the pictures that the robots' cameras make. Tags 160 to 175."""

from veto_teleop_vr.messages.base import FromServer, Record

SURFACE_COLUMN_BLOCKS = 8
"""Blocks are sent, nearest first, in upright columns of this many a side."""


class Surfaces(FromServer, tag=168):
    """This lab has such a mesh, on the socket `/surfaces`."""

    voxel: float


class Pictures(FromServer, tag=170):
    """This lab has pictures for its walls and floor, on the socket `/pictures`."""

    voxel: float
    """An eighth of the side of the blocks by which they are named."""


class SurfaceBatch(Record):
    """Every server message on `/surfaces` and `/pictures`. It answers a WantTiles, with news."""

    voxel: float
    afresh: bool
    """Drop every block first."""
    blocks: bytes
    waiting: int
    """Columns that did not fit in this batch."""
