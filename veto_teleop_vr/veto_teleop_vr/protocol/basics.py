"""What all messages are made of."""

from typing import Annotated, Literal

import msgspec

Name = Annotated[str, msgspec.Meta(max_length=64)]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
# The bounds also refuse NaN and infinity.
Speed = Annotated[float, msgspec.Meta(ge=-100, le=100)]
Beacon = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
Coordinate = Annotated[float, msgspec.Meta(ge=-1e7, le=1e7)]
Role = Literal["observer", "operator", "admin"]
"""Each may do all that the one before it may."""


class Record(msgspec.Struct, array_like=True):
    pass
