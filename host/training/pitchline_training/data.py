"""Square pictures and their boxes in the YOLO layout, in batches."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

SIDE = 256


def list_pictures(folder: Path, split: str) -> list[Path]:
    pictures = sorted((folder / "images" / split).glob("*.jpg"))
    if not pictures:
        raise SystemExit(f"{folder / 'images' / split} holds no .jpg files: render them with pitchline-twin")
    return pictures


def read_example(picture: Path) -> tuple[Tensor, Tensor]:
    """RGB from 0 to 1, and rows of class, left, top, right, bottom."""
    pixels = torch.from_numpy(np.array(Image.open(picture).convert("RGB").resize((SIDE, SIDE))))
    text = (picture.parents[2] / "labels" / picture.parent.name / f"{picture.stem}.txt").read_text()
    rows = torch.tensor([float(word) for word in text.split()]).view(-1, 5)
    centre, half = rows[:, 1:3] * SIDE, rows[:, 3:] * SIDE / 2
    return pixels.permute(2, 0, 1) / 255, torch.cat([rows[:, :1], centre - half, centre + half], 1)


def augment(pixels: Tensor, labels: Tensor, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Mirrors the example, and changes its tone curve, exposure, contrast and white balance."""
    for axis, low, high in ((2, 1, 3), (1, 2, 4)):
        if random.random() < 0.5:
            pixels = pixels.flip(axis)
            labels[:, [low, high]] = SIDE - labels[:, [high, low]]
    if random.random() < 0.35:
        # Industrial cameras often write linear values, in which all but the highlights is dark.
        power = random.uniform(1.3, 3.0)
        pixels = pixels**power * float(pixels.flatten()[::37].quantile(0.97).clamp(min=0.2)) ** (1 - power)
    gain = torch.tensor(np.exp(random.normal(0, 0.15) + random.normal(0, 0.03, 3)), dtype=torch.float32)
    contrast, mean = float(np.exp(random.normal(0.05, 0.2))), pixels.mean()
    return (((pixels - mean) * contrast + mean) * gain[:, None, None]).clamp(0, 1), labels


def read_batch(pictures: Sequence[Path], random: np.random.Generator | None = None) -> tuple[Tensor, Tensor]:
    """Pictures, and labels padded with empty boxes. With `random`, each example is augmented."""
    examples = [read_example(picture) for picture in pictures]
    if random is not None:
        examples = [augment(pixels, labels, random) for pixels, labels in examples]
    padded = torch.zeros(len(examples), max(1, *(len(labels) for _, labels in examples)), 5)
    for row, (_, labels) in zip(padded, examples, strict=True):
        row[: len(labels)] = labels
    return torch.stack([pixels for pixels, _ in examples]).contiguous(memory_format=torch.channels_last), padded
