"""Trains YOLOv13n from scratch and writes model.onnx. Run it again to resume."""

import argparse
import math
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from .data import SIDE, list_pictures, read_batch
from .evaluate import evaluate
from .export import export
from .loss import detection_loss
from .model import Yolo13, cell_grid

NAMES = ("missing_tooth", "scratch", "corrosion")
BATCH = 8
PEAK_RATE = 1.5e-3
WARM_UP_STEPS = 300


def learning_rate(step: int, steps: int) -> float:
    return PEAK_RATE * min(1, (step + 1) / WARM_UP_STEPS) * (0.01 + 0.99 * math.cos(math.pi / 2 * step / steps) ** 2)


def train_epoch(
    model: Yolo13, optimiser: torch.optim.Optimizer, pictures: Sequence[Path], epoch: int, epochs: int
) -> None:
    model.train()
    device = next(model.parameters()).device
    centres, strides = (tensor.to(device) for tensor in cell_grid(SIDE))
    random = np.random.default_rng(epoch)
    batches = np.array_split(random.permutation(len(pictures)), math.ceil(len(pictures) / BATCH))
    started, losses = time.monotonic(), []
    for step, batch in enumerate(batches):
        for group in optimiser.param_groups:
            group["lr"] = learning_rate(epoch * len(batches) + step, epochs * len(batches))
        images, labels = read_batch([pictures[index] for index in batch], random)
        with torch.autocast(device.type, torch.bfloat16):
            raw = model(images.to(device))
        loss = detection_loss(raw, labels.to(device), centres, strides)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 10.0, foreach=True)
        optimiser.step()
        losses.append(loss.item())
        if step % 100 == 99:
            rate = (step + 1) * BATCH / (time.monotonic() - started)
            print(f"epoch {epoch + 1} step {step + 1}: loss {np.mean(losses[-100:]):.3f}, {rate:.0f}/s", flush=True)


def train(data: Path, out: Path, epochs: int) -> None:
    pictures, held_out = list_pictures(data, "train"), list_pictures(data, "val")
    torch.manual_seed(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = Yolo13(len(NAMES)).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    groups = [
        {"params": [weight for weight in model.parameters() if weight.ndim > 1], "weight_decay": 0.03},
        {"params": [weight for weight in model.parameters() if weight.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), foreach=True)
    out.mkdir(parents=True, exist_ok=True)
    checkpoint, done = out / "checkpoint.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["epochs"]
    for epoch in range(done, epochs):
        train_epoch(model, optimiser, pictures, epoch, epochs)
        state = {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "epochs": epoch + 1}
        torch.save(state, out / "checkpoint.partial")
        (out / "checkpoint.partial").replace(checkpoint)
        precisions = evaluate(model, held_out, len(NAMES))
        by_class = ", ".join(f"{name} {value:.3f}" for name, value in zip(NAMES, precisions, strict=True))
        print(f"epoch {epoch + 1}: mAP@0.5 {np.mean(precisions):.3f} ({by_class})", flush=True)
    export(model, NAMES, out / "model.onnx")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that pitchline-twin filled")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the checkpoint and the model")
    parser.add_argument("--epochs", type=int, default=8)
    options = parser.parse_args()
    train(options.data, options.out, options.epochs)
