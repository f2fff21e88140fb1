"""Task-aligned assignment of labels to cells, and the box, class and distribution losses."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from .model import BINS, decode_boxes, split

BOX_GAIN, CLASS_GAIN, DISTRIBUTION_GAIN = 7.5, 0.5, 1.5
CELLS_PER_LABEL, SCORE_POWER, OVERLAP_POWER = 10, 0.5, 6.0
EPSILON = 1e-9


def iou(a: Tensor, b: Tensor) -> Tensor:
    shared = (torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])).clamp(min=0).prod(-1)
    areas = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1)
    return shared / (areas - shared + EPSILON)


def complete_iou(a: Tensor, b: Tensor) -> Tensor:
    """IoU less penalties for the centres' distance and the shapes' mismatch (Zheng et al. 2020)."""
    overlap = iou(a, b)
    hull = torch.maximum(a[..., 2:], b[..., 2:]) - torch.minimum(a[..., :2], b[..., :2])
    apart = (a[..., :2] + a[..., 2:] - b[..., :2] - b[..., 2:]) / 2
    slant_a, slant_b = (torch.atan2(box[..., 2] - box[..., 0], box[..., 3] - box[..., 1] + 1e-6) for box in (a, b))
    mismatch = (2 / math.pi * (slant_a - slant_b)) ** 2
    weight = (mismatch / (1 - overlap + mismatch + 1e-6)).detach()
    return overlap - apart.square().sum(-1) / (hull.square().sum(-1) + EPSILON) - weight * mismatch


@torch.no_grad()
def assign(scores: Tensor, boxes: Tensor, centres: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Each cell's label and its weight, which is zero for background.

    `labels` is [batch, labels, 5]: class, left, top, right, bottom. Padding rows have an empty box.
    """
    true = labels[:, :, None, 1:]
    # A box thinner than the finest stride could miss every cell centre.
    middle, half = (true[..., :2] + true[..., 2:]) / 2, (true[..., 2:] - true[..., :2]) / 2
    inside = ((centres - middle).abs() < half.clamp(min=4.01)).all(-1) & (half > 0).all(-1)
    overlap = iou(boxes[:, None], true) * inside
    own_class = labels[..., :1].long().expand(-1, -1, scores.shape[1])
    alignment = scores.transpose(1, 2).gather(1, own_class) ** SCORE_POWER * overlap**OVERLAP_POWER
    best = alignment.topk(CELLS_PER_LABEL, -1).indices
    chosen = torch.zeros_like(inside).scatter(-1, best, True) & inside
    owner = (overlap * chosen).argmax(1, keepdim=True)
    chosen &= torch.zeros_like(inside).scatter(1, owner, True)
    alignment, overlap = alignment * chosen, overlap * chosen
    weight = alignment / alignment.amax(-1, keepdim=True).clamp(min=1e-30) * overlap.amax(-1, keepdim=True)
    return labels.gather(1, owner.transpose(1, 2).expand(-1, -1, 5)), weight.amax(1)


def detection_loss(raw: Tensor, labels: Tensor, centres: Tensor, strides: Tensor) -> Tensor:
    side_logits, class_logits = split(raw.float())
    boxes = decode_boxes(side_logits, centres, strides)
    target, weight = assign(class_logits.sigmoid(), boxes, centres, labels)
    wanted = functional.one_hot(target[..., 0].long(), class_logits.shape[-1]) * weight[..., None]
    class_loss = functional.binary_cross_entropy_with_logits(class_logits, wanted, reduction="sum")

    used = weight > 0
    box_loss = ((1 - complete_iou(boxes[used], target[used][:, 1:])) * weight[used]).sum()
    distances = (torch.cat([centres - target[..., 1:3], target[..., 3:] - centres], -1) / strides)[used]
    # Each distance is shared between the two bins around it.
    bins = torch.arange(BINS, device=raw.device)
    shares = (1 - (distances.clamp(0, BINS - 1)[..., None] - bins).abs()).clamp(min=0)
    distribution_loss = (-(shares * side_logits[used].log_softmax(-1)).sum(-1).mean(-1) * weight[used]).sum()
    total = BOX_GAIN * box_loss + CLASS_GAIN * class_loss + DISTRIBUTION_GAIN * distribution_loss
    return total / weight.sum().clamp(min=1)
