"""The things that can be placed."""

import msgspec


class Asset(msgspec.Struct, frozen=True):
    """It stands on z = 0, centred on the origin, with its front to +x."""

    id: str
    name: str
    size: tuple[float, float, float]
    """Depth, width and height, m."""


CATALOGUE = {
    asset.id: asset
    for asset in (
        Asset("bench", "Bench", (0.55, 1.5, 0.85)),
        Asset("chair", "Chair", (0.5, 0.48, 0.88)),
        Asset("table", "Table", (0.9, 1.6, 0.74)),
        Asset("desk", "Desk", (0.7, 1.4, 0.74)),
        Asset("sofa", "Sofa", (0.88, 2.0, 0.82)),
        Asset("shelf", "Shelf", (0.35, 0.9, 1.85)),
        Asset("cabinet", "Cabinet", (0.5, 0.8, 1.2)),
        Asset("plant", "Plant", (0.55, 0.55, 1.25)),
        Asset("bin", "Bin", (0.36, 0.36, 0.6)),
        Asset("box", "Box", (0.4, 0.6, 0.4)),
        Asset("cone", "Cone", (0.36, 0.36, 0.7)),
        Asset("barrier", "Barrier", (0.45, 1.5, 1.0)),
        Asset("rabbit", "Rabbit", (0.46, 0.26, 0.52)),
        Asset("carrot", "Carrot", (0.12, 0.12, 0.42)),
        Asset("ball", "Loose ball", (0.3, 0.3, 0.3)),
        Asset("block", "Loose block", (0.2, 0.2, 0.2)),
        Asset("bag", "Punching bag", (0.4, 0.4, 2.7)),
    )
}
