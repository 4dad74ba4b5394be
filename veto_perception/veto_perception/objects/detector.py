"""Runs a detector of the DETR family, which gives a class and a box for each of its queries."""

import os
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import cv2
import msgspec
import numpy as np
import onnxruntime
from safetensors.numpy import load_file
from scipy.special import expit, softmax

from veto_common.errors import InputError
from veto_common.files import MEGABYTE, read_text
from veto_perception.backend import Bytes
from veto_perception.objects.detr import detr_graph
from veto_perception.objects.hub import ModelFiles

SIZE = 448, 336
"""For a model that takes any. Smaller, it misses things across a room."""
LEAST_SCORE = 0.6
MOST_THREADS, MOST_DETECTIONS = 4, 30

Side = Annotated[int, msgspec.Meta(ge=32, le=1600)]
Settings = TypeVar("Settings")


class Detection(NamedTuple):
    label: str
    score: float
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, in pixels."""


class _Config(msgspec.Struct):
    id2label: dict[int, str]
    model_type: str = ""


class _Preparation(msgspec.Struct):
    do_normalize: bool = True
    image_mean: tuple[float, float, float] = (0.485, 0.456, 0.406)
    image_std: tuple[float, float, float] = (0.229, 0.224, 0.225)
    size: dict[str, Side] | int = 0


class Detector:
    def __init__(self, files: ModelFiles) -> None:
        """It raises InputError."""
        config = _read(files.config, _Config)
        self._labels = config.id2label
        self._preparation = preparation = _read(files.preparation, _Preparation)
        size = preparation.size if isinstance(preparation.size, dict) else {}
        self._size = size.get("width", SIZE[0]), size.get("height", SIZE[1])
        is_onnx = files.weights.suffix == ".onnx"
        if not is_onnx and config.model_type != "detr":
            cause = f"only DETR is read from safetensors, not '{config.model_type[:30]}'"
            raise InputError(files.weights, f"{cause}; use a model that is exported to ONNX.")
        try:
            model: str | bytes = str(files.weights)
            if not is_onnx:
                whole = _read(files.config, dict[str, Any])
                model = detr_graph(load_file(files.weights), whole, *self._size)
            self._session = onnxruntime.InferenceSession(model, _options(), _providers())
            self.detect(np.zeros((*self._size[::-1], 3), np.uint8))
        except Exception as error:
            # ONNX Runtime's errors have no class in common.
            cause = str(error).strip().partition("\n")[0][:160]
            raise InputError(
                files.weights, f"this is no detector that VETO runs ({cause})."
            ) from None

    def detect(self, picture: Bytes) -> list[Detection]:
        """Of a BGR picture, the likeliest first."""
        preparation = self._preparation
        pixels = cv2.resize(picture, self._size, interpolation=cv2.INTER_AREA)[..., ::-1] / 255
        if preparation.do_normalize:
            pixels = (pixels - preparation.image_mean) / preparation.image_std
        inputs = {"pixel_values": pixels.transpose(2, 0, 1)[None].astype(np.float32)}
        for each in self._session.get_inputs():
            if each.name == "pixel_mask":
                shape = [side if isinstance(side, int) else 64 for side in each.shape[1:]]
                inputs[each.name] = np.ones((1, *shape), np.int64)
        logits, boxes = self._session.run(["logits", "pred_boxes"], inputs)
        logits, boxes = logits.reshape(-1, logits.shape[-1]), boxes.reshape(-1, 4)
        # DETR has a last class for "nothing". Its successors judge each class by itself.
        has_nothing = logits.shape[1] > max(self._labels) + 1
        scores = softmax(logits, axis=1)[:, :-1] if has_nothing else expit(logits)
        best, middles, halves = scores.max(axis=1), boxes[:, :2], boxes[:, 2:] / 2
        corners = np.hstack((middles - halves, middles + halves)).clip(0, 1)
        corners = corners * (picture.shape[1::-1] * 2)
        return [
            Detection(
                self._labels.get(int(scores[row].argmax()), "").lower(),
                float(best[row]),
                tuple(corners[row].tolist()),
            )
            for row in np.argsort(-best)[:MOST_DETECTIONS]
            if best[row] >= LEAST_SCORE and np.isfinite(corners[row]).all()
        ]


def _read(path: Path, kind: type[Settings]) -> Settings:
    try:
        return msgspec.json.decode(read_text(path, 4 * MEGABYTE), type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(path, f"this is no detector's configuration ({error}).") from None


def _options() -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(max(len(os.sched_getaffinity(0)) // 2, 1), MOST_THREADS)
    # Idle threads would spin on the robots' cores.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    return options


def _providers() -> list[str]:
    wanted = "CUDAExecutionProvider", "CPUExecutionProvider"
    return [each for each in wanted if each in onnxruntime.get_available_providers()]
