"""The convolution and attention blocks of YOLOv13n."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def batch_norm(channels: int) -> nn.BatchNorm2d:
    return nn.BatchNorm2d(channels, eps=1e-3, momentum=0.03)


def conv(
    inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, linear: bool = False
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        batch_norm(outputs),
        nn.Identity() if linear else nn.SiLU(),
    )


def separable(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    depthwise = nn.Conv2d(inputs, inputs, kernel, stride, kernel // 2, groups=inputs, bias=False)
    return nn.Sequential(depthwise, conv(inputs, outputs))


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


def bottleneck(channels: int) -> Residual:
    return Residual(separable(channels, channels, 3), separable(channels, channels, 7))


class CrossStage(nn.Module):
    """Sends one projection of the input through `unit` and another around it."""

    def __init__(self, channels: int, hidden: int, unit: nn.Module) -> None:
        super().__init__()
        self.through = nn.Sequential(conv(channels, hidden), unit)
        self.around = conv(channels, hidden)
        self.join = conv(2 * hidden, channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.join(torch.cat([self.through(x), self.around(x)], 1))


def ds_c3k(channels: int, hidden: int) -> CrossStage:
    return CrossStage(channels, hidden, nn.Sequential(bottleneck(hidden), bottleneck(hidden)))


class DsC3k2(nn.Module):
    def __init__(self, inputs: int, outputs: int, in_neck: bool) -> None:
        super().__init__()
        hidden = outputs // (2 if in_neck else 4)
        self.split = conv(inputs, 2 * hidden)
        self.unit = ds_c3k(hidden, hidden) if in_neck else bottleneck(hidden)
        self.join = conv(3 * hidden, outputs)

    def forward(self, x: Tensor) -> Tensor:
        halves = self.split(x)
        return self.join(torch.cat([halves, self.unit(halves.chunk(2, 1)[1])], 1))


class AreaAttention(nn.Module):
    """Self-attention within each of `areas` horizontal bands."""

    HEAD_WIDTH = 32

    def __init__(self, channels: int, areas: int) -> None:
        super().__init__()
        self.areas = areas
        self.query_key = conv(channels, 2 * channels, linear=True)
        self.value = conv(channels, channels, linear=True)
        self.position = conv(channels, channels, 5, groups=channels, linear=True)
        self.project = conv(channels, channels, linear=True)

    def forward(self, x: Tensor) -> Tensor:
        batch, channels, height, width = x.shape

        def by_head(features: Tensor) -> Tensor:
            shape = (batch * self.areas, -1, channels // self.HEAD_WIDTH, self.HEAD_WIDTH)
            return features.permute(0, 2, 3, 1).reshape(shape).transpose(1, 2)

        query, key = map(by_head, self.query_key(x).chunk(2, 1))
        value = self.value(x)
        weights = (query * self.HEAD_WIDTH**-0.5 @ key.transpose(2, 3)).softmax(-1)
        mixed = (weights @ by_head(value)).transpose(1, 2).reshape(batch, height, width, channels)
        return self.project(mixed.permute(0, 3, 1, 2) + self.position(value))


def attention_block(channels: int, areas: int) -> nn.Sequential:
    block = nn.Sequential(
        Residual(AreaAttention(channels, areas)),
        Residual(conv(channels, 2 * channels), conv(2 * channels, channels, linear=True)),
    )
    for layer in block.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.trunc_normal_(layer.weight, std=0.02)
    return block


class A2C2f(nn.Module):
    def __init__(self, channels: int, areas: int) -> None:
        super().__init__()
        hidden = channels // 2
        self.stem = conv(channels, hidden)
        self.first, self.second = (
            nn.Sequential(attention_block(hidden, areas), attention_block(hidden, areas)) for _ in range(2)
        )
        self.join = conv(3 * hidden, channels)

    def forward(self, x: Tensor) -> Tensor:
        stem = self.stem(x)
        first = self.first(stem)
        return self.join(torch.cat([stem, first, self.second(first)], 1))


def doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


def halved(x: Tensor) -> Tensor:
    return functional.avg_pool2d(x, 2)
