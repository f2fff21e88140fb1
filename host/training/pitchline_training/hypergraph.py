"""HyperACE, which lets distant cells of all three scales inform each other, and the gates that spread its result."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .blocks import CrossStage, conv, doubled, ds_c3k, halved

WIDTH = 64
HYPEREDGES = 4


class HypergraphStep(nn.Module):
    """Gathers the cells into a few hyperedges and hands the result back to them."""

    def __init__(self) -> None:
        super().__init__()
        self.prototypes = nn.Parameter(nn.init.xavier_uniform_(torch.empty(HYPEREDGES, WIDTH)))
        self.from_context = nn.Linear(2 * WIDTH, HYPEREDGES * WIDTH)
        self.to_scores = nn.Linear(WIDTH, WIDTH)
        self.dropout = nn.Dropout(0.1)
        self.to_edges = nn.Linear(WIDTH, WIDTH)
        self.to_cells = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        tokens = x.flatten(2).transpose(1, 2)
        context = torch.cat([tokens.mean(1), tokens.amax(1)], 1)
        prototypes = self.prototypes + self.from_context(context).view(-1, HYPEREDGES, WIDTH)
        # The mean over four heads of width 16, each scaled by 1/4, is one dot product over 16.
        scores = self.dropout(self.to_scores(tokens) @ prototypes.transpose(1, 2) / 16)
        membership = scores.softmax(1)
        edges = functional.gelu(self.to_edges(membership.transpose(1, 2) @ tokens))
        tokens = tokens + functional.gelu(self.to_cells(membership @ edges))
        return tokens.transpose(1, 2).reshape(x.shape)


class HyperAce(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fuse = nn.Sequential(conv(512, 128), conv(128, 3 * WIDTH))
        self.first, self.second = (CrossStage(WIDTH, WIDTH, HypergraphStep()) for _ in range(2))
        self.local = ds_c3k(WIDTH, WIDTH // 2)
        self.join = conv(5 * WIDTH, 128)

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> Tensor:
        kept, distant, near = self.fuse(torch.cat([halved(fine), middle, doubled(coarse)], 1)).chunk(3, 1)
        return self.join(torch.cat([kept, self.first(distant), near, self.local(near), self.second(distant)], 1))


class Gate(nn.Module):
    """A FullPAD tunnel: adds a learned share of the second input to the first."""

    def __init__(self) -> None:
        super().__init__()
        self.share = nn.Parameter(torch.zeros(()))

    def forward(self, main: Tensor, extra: Tensor) -> Tensor:
        return main + self.share * extra
