"""Average precision at an overlap of one half."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from .data import SIDE, read_batch
from .loss import iou
from .model import Yolo13, cell_grid, decode_boxes, split


def match(boxes: Tensor, scores: Tensor, true: Tensor) -> list[tuple[float, bool]]:
    """The score of each box that survives suppression, and whether it is the first to find a label."""
    order = scores.argsort(descending=True)[:100]
    order = order[scores[order] > 0.005]
    between, with_true = iou(boxes[order, None], boxes[order]), iou(boxes[order, None], true)
    kept: list[int] = []
    results = []
    for rank in range(len(order)):
        if kept and between[rank, kept].max() > 0.5:
            continue
        kept.append(rank)
        hit = len(true) > 0 and bool(with_true[rank].max() >= 0.5)
        if hit:
            with_true[:, with_true[rank].argmax()] = 0
        results.append((float(scores[order[rank]]), hit))
    return results


def average_precision(results: list[tuple[float, bool]], labels: int) -> float:
    if not results or not labels:
        return 0.0
    hits = torch.tensor([hit for _, hit in sorted(results, key=lambda result: -result[0])], dtype=torch.float64)
    precision = hits.cumsum(0) / torch.arange(1, len(hits) + 1)
    return float((precision.flip(0).cummax(0).values.flip(0) * hits).sum() / labels)


@torch.no_grad()
def evaluate(model: Yolo13, pictures: Sequence[Path], classes: int) -> list[float]:
    """Each class's average precision."""
    model.eval()
    device = next(model.parameters()).device
    results: list[list[tuple[float, bool]]] = [[] for _ in range(classes)]
    counts = [0] * classes
    for start in range(0, len(pictures), 8):
        images, batch_labels = read_batch(pictures[start : start + 8])
        side_logits, class_logits = split(model(images.to(device)).cpu())
        batch_boxes = decode_boxes(side_logits, *cell_grid(SIDE))
        for boxes, scores, labels in zip(batch_boxes, class_logits.sigmoid(), batch_labels, strict=True):
            for kind in range(classes):
                true = labels[(labels[:, 0] == kind) & (labels[:, 3] > labels[:, 1]), 1:]
                counts[kind] += len(true)
                results[kind] += match(boxes, scores[:, kind], true)
    return [average_precision(found, count) for found, count in zip(results, counts, strict=True)]
