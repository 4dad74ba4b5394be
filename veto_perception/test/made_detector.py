"""A detector in ONNX that boxes whatever is red, for tests that must not need the hub."""

import json

import numpy as np
import onnx
import onnx.parser

WIDTH, HEIGHT = 160, 120
GRAPH = """
<ir_version: 9, opset_import: ["" : 17]>
red (float[1, 3, 120, 160] pixel_values) => (float[1, 1, 2] logits, float[1, 1, 4] pred_boxes) {
    redness = Conv(pixel_values, weights)
    is_red = Greater(redness, least)
    lows = Where(is_red, places, one)
    highs = Where(is_red, places, zero)
    low = ReduceMin<axes = [2, 3], keepdims = 0>(lows)
    high = ReduceMax<axes = [2, 3], keepdims = 0>(highs)
    middle = Mean(low, high)
    size = Sub(high, low)
    box = Concat<axis = 1>(middle, size)
    pred_boxes = Unsqueeze(box, first)
    most = ReduceMax<keepdims = 0>(redness)
    above = Sub(most, least)
    logits = Mul(above, sureness)
}
"""


def write_detector(folder, label="laptop"):
    rows, columns = np.indices((HEIGHT, WIDTH)) + 0.5
    constants = {
        "weights": np.reshape([1, -1, 0], (1, 3, 1, 1)),
        "places": [[columns / WIDTH, rows / HEIGHT]],
        "sureness": [[[100, 0]]],
        "least": 0.1,
        "one": 1,
        "zero": 0,
    }
    arrays = {name: np.array(value, np.float32) for name, value in constants.items()}
    model = onnx.parser.parse_model(GRAPH)
    for name, array in {**arrays, "first": np.array([0])}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    folder.mkdir(exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    (folder / "config.json").write_text(json.dumps({"id2label": {"0": label}}))
    preparation = {"do_normalize": False, "size": {"width": WIDTH, "height": HEIGHT}}
    (folder / "preprocessor_config.json").write_text(json.dumps(preparation))
    return folder
