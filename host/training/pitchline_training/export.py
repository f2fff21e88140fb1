"""Writes a trained model as ONNX, with the inputs, outputs and metadata that YOLO tools expect."""

import copy
import io
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from .data import SIDE
from .model import STRIDES, Yolo13, cell_grid, decode_boxes, split

# From opset 13 on, tract spends a quarter of its time in Softmax.
OPSET = 12


class Decoded(nn.Module):
    """Rows of centre x, centre y, width, height and class scores."""

    def __init__(self, model: Yolo13) -> None:
        super().__init__()
        self.model = model
        self.centres, self.strides = cell_grid(SIDE)

    def forward(self, images: Tensor) -> Tensor:
        side_logits, class_logits = split(self.model(images))
        low, high = decode_boxes(side_logits, self.centres, self.strides).chunk(2, -1)
        return torch.cat([(low + high) / 2, high - low, class_logits.sigmoid()], -1).transpose(1, 2)


def export(model: Yolo13, names: Sequence[str], path: Path) -> None:
    decoded = Decoded(copy.deepcopy(model).cpu()).eval()
    buffer = io.BytesIO()
    torch.onnx.export(
        decoded,
        (torch.zeros(1, 3, SIDE, SIDE),),
        buffer,  # type: ignore[arg-type]
        input_names=["images"],
        output_names=["output0"],
        opset_version=OPSET,
        dynamo=False,
    )
    graph = onnx.load_from_string(buffer.getvalue())
    metadata = {
        "description": "Pitchline YOLOv13n",
        "license": "MIT OR Apache-2.0",
        "task": "detect",
        "stride": str(STRIDES[-1]),
        "batch": "1",
        "imgsz": str([SIDE, SIDE]),
        "names": str(dict(enumerate(names))),
    }
    onnx.helper.set_model_props(graph, metadata)
    onnx.save(graph, path)
