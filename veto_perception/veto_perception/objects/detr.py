"""DETR's published weights as an ONNX graph, so that running them needs no PyTorch.

The network is that of Carion et al., "End-to-End Object Detection with Transformers", ECCV 2020:
a ResNet, and a transformer whose every query ends as a class and a box.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

BACKBONE = "model.backbone.conv_encoder.model."
STRIDE = 32
OPSET, IR_VERSION = 17, 8


def detr_graph(
    weights: Mapping[str, NDArray[Any]], config: Mapping[str, Any], width: int, height: int
) -> bytes:
    """For pictures of that size. It raises KeyError if a weight is missing."""
    net = _Network(weights, config["d_model"], config["encoder_attention_heads"])
    features = net.convolved(net.backbone("pixel_values"), "model.input_projection")
    tokens = net.add("Transpose", net.shaped(features, net.size, -1), perm=(1, 0))
    places = net.constant(_places(-(-height // STRIDE), -(-width // STRIDE), net.size))
    for layer in range(config["encoder_layers"]):
        name = f"model.encoder.layers.{layer}."
        placed = net.add("Add", tokens, places)
        tokens = net.attended(tokens, placed, placed, tokens, name + "self_attn")
        tokens = net.fed_forward(tokens, name)
    keys = net.add("Add", tokens, places)
    queries = net.constant(embedded := weights["model.query_position_embeddings.weight"])
    found = net.constant(np.zeros_like(embedded))
    for layer in range(config["decoder_layers"]):
        name = f"model.decoder.layers.{layer}."
        placed = net.add("Add", found, queries)
        found = net.attended(found, placed, placed, found, name + "self_attn")
        placed = net.add("Add", found, queries)
        found = net.attended(found, placed, keys, tokens, name + "encoder_attn")
        found = net.fed_forward(found, name)
    boxes = found = net.normalised(found, "model.decoder.layernorm")
    for layer, activation in enumerate(("Relu", "Relu", "Sigmoid")):
        boxes = net.add(activation, net.linear(boxes, f"bbox_predictor.layers.{layer}"))
    outputs = {"logits": net.linear(found, "class_labels_classifier"), "pred_boxes": boxes}
    return net.finished({"pixel_values": (1, 3, height, width)}, outputs)


def _places(rows: int, columns: int, size: int) -> NDArray[Any]:
    """Sines and cosines of each token's row, and then of its column."""
    periods = 10_000 ** (np.arange(size // 2) // 2 * 4 / size)
    phases = np.arange(size // 2) % 2 * math.pi / 2
    down, across = np.indices((rows, columns)).reshape(2, -1, 1) + 1
    waves = (
        np.sin(turns * math.tau / periods + phases) for turns in (down / rows, across / columns)
    )
    return np.hstack(list(waves))


class _Network:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], size: int, heads: int) -> None:
        self.size, self._heads, self._weights = size, heads, weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, values: NDArray[Any], kind: type = np.float32) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values.astype(kind), name))
        return name

    def shaped(self, source: str, *shape: int) -> str:
        return self.add("Reshape", source, self.constant(np.array(shape), np.int64))

    def finished(self, inputs: Mapping[str, tuple[int, ...]], outputs: Mapping[str, str]) -> bytes:
        self._nodes += [
            helper.make_node("Identity", [own], [name]) for name, own in outputs.items()
        ]
        ends = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in each]
            for each in (inputs.items(), dict.fromkeys(outputs).items())
        )
        graph = helper.make_graph(self._nodes, "detr", next(ends), next(ends), self._constants)
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())

    def backbone(self, pixels: str) -> str:
        features = self.add("Relu", self.convolved(pixels, BACKBONE + "conv1", BACKBONE + "bn1", 2))
        features = self.add("MaxPool", features, kernel_shape=(3, 3), strides=(2, 2), pads=[1] * 4)
        for stage in range(1, 5):
            block = 0
            while f"{(name := f'{BACKBONE}layer{stage}.{block}.')}conv1.weight" in self._weights:
                features = self._bottleneck(features, name, 2 if stage > 1 and not block else 1)
                block += 1
        return features

    def convolved(self, source: str, name: str, norm: str = "", stride: int = 1) -> str:
        """The batch normalisation that follows is folded into its weights."""
        kernel = self._weights[f"{name}.weight"]
        if norm:
            parts = ("weight", "bias", "running_mean", "running_var")
            gain, shift, mean, variance = (self._weights[f"{norm}.{part}"] for part in parts)
            scale = gain / np.sqrt(variance + 1e-5)
            kernel, bias = kernel * scale[:, None, None, None], shift - mean * scale
        else:
            bias = self._weights[f"{name}.bias"]
        inputs = source, self.constant(kernel), self.constant(bias)
        return self.add("Conv", *inputs, strides=[stride] * 2, pads=[kernel.shape[2] // 2] * 4)

    def linear(self, source: str, name: str) -> str:
        return self.add("Gemm", source, *self._weight_and_bias(name), transB=1)

    def normalised(self, source: str, name: str) -> str:
        return self.add("LayerNormalization", source, *self._weight_and_bias(name))

    def attended(self, source: str, queries: str, keys: str, values: str, name: str) -> str:
        def in_heads(tokens: str, part: str, order: tuple[int, ...]) -> str:
            projected = self.linear(tokens, f"{name}.{part}_proj")
            split = self.shaped(projected, -1, self._heads, self.size // self._heads)
            return self.add("Transpose", split, perm=order)

        likeness = self.add(
            "MatMul", in_heads(queries, "q", (1, 0, 2)), in_heads(keys, "k", (1, 2, 0))
        )
        scale = self.constant(np.array(math.sqrt(self._heads / self.size)))
        shares = self.add("Softmax", self.add("Mul", likeness, scale))
        mixed = self.add("MatMul", shares, in_heads(values, "v", (1, 0, 2)))
        joined = self.shaped(self.add("Transpose", mixed, perm=(1, 0, 2)), -1, self.size)
        added = self.add("Add", source, self.linear(joined, f"{name}.out_proj"))
        return self.normalised(added, f"{name}_layer_norm")

    def fed_forward(self, source: str, name: str) -> str:
        hidden = self.add("Relu", self.linear(source, name + "fc1"))
        added = self.add("Add", source, self.linear(hidden, name + "fc2"))
        return self.normalised(added, name + "final_layer_norm")

    def _bottleneck(self, source: str, name: str, stride: int) -> str:
        inner = self.add("Relu", self.convolved(source, name + "conv1", name + "bn1"))
        inner = self.add("Relu", self.convolved(inner, name + "conv2", name + "bn2", stride))
        inner = self.convolved(inner, name + "conv3", name + "bn3")
        if f"{name}downsample.0.weight" in self._weights:
            source = self.convolved(source, name + "downsample.0", name + "downsample.1", stride)
        return self.add("Relu", self.add("Add", inner, source))

    def _weight_and_bias(self, name: str) -> list[str]:
        return [self.constant(self._weights[f"{name}.{part}"]) for part in ("weight", "bias")]
