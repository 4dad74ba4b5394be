"""What a detector's labels mean in a building."""

from typing import NamedTuple


class Kind(NamedTuple):
    name: str
    asset: str
    """The scene's model for it."""
    heights: tuple[float, float]
    """The least and the most that are believable, m."""
    depth: float = 1.0
    """Its usual depth over its width, since a camera sees only its front."""
    stands: bool = False
    """It is always on the floor."""


PERSON = Kind("Person", "", (1.0, 2.3), stands=True)
TABLE = Kind("Table", "table", (0.35, 1.2), 0.5, True)
SOFA = Kind("Sofa", "sofa", (0.5, 1.4), 0.42, True)
PLANT = Kind("Plant", "plant", (0.2, 2.6))
SCREEN = Kind("Screen", "screen", (0.2, 1.5), 0.15)
KINDS = {
    "person": PERSON,
    "chair": Kind("Chair", "chair", (0.55, 1.45), 1.0, True),
    "bench": Kind("Bench", "bench", (0.3, 1.2), 0.35, True),
    "bed": Kind("Bed", "bed", (0.3, 1.3), 0.6, True),
    "desk": TABLE._replace(name="Desk", asset="desk"),
    "refrigerator": Kind("Fridge", "fridge", (0.75, 2.3), 0.9, True),
    "microwave": Kind("Microwave", "appliance", (0.2, 0.55), 0.7),
    "oven": Kind("Oven", "appliance", (0.3, 1.2), 0.9),
    "laptop": Kind("Laptop", "screen", (0.12, 0.4), 0.6),
    "suitcase": Kind("Suitcase", "box", (0.25, 1.1), 0.6),
    "backpack": Kind("Backpack", "box", (0.25, 0.8), 0.7),
    **dict.fromkeys(("dining table", "diningtable", "table"), TABLE),
    **dict.fromkeys(("couch", "sofa"), SOFA),
    **dict.fromkeys(("potted plant", "pottedplant", "plant"), PLANT),
    **dict.fromkeys(("tv", "tvmonitor", "monitor"), SCREEN),
}
NOT_FURNISHINGS = frozenset(
    [
        "n/a",
        "car",
        "bus",
        "train",
        "truck",
        "boat",
        "airplane",
        "aeroplane",
        "motorcycle",
        "motorbike",
        "traffic light",
        "stop sign",
        "street sign",
        "parking meter",
        "fire hydrant",
        "bird",
        "cat",
        "dog",
        "horse",
        "sheep",
        "cow",
        "elephant",
        "bear",
        "zebra",
        "giraffe",
        "kite",
        "skis",
        "snowboard",
        "surfboard",
        "frisbee",
        "tie",
        "book",
        "vase",
        "sink",
        "clock",
    ]
)
"""COCO's labels that are mistakes indoors, walk away, or are part of something else."""
OTHER_HEIGHTS_M = 0.3, 2.5


def kind_of(label: str) -> Kind | None:
    """Anything else that is large enough stands as a box with its name."""
    if label in NOT_FURNISHINGS or not label.strip() or not label.isprintable():
        return None
    return KINDS.get(label) or Kind(label.strip()[:40].capitalize(), "box", OTHER_HEIGHTS_M)
