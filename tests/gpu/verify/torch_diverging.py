"""A model whose runs part from a plain one: torch_diverging.py plain|weight|tf32|small|train."""

import sys

import torch
from torch import nn

WIDTH = 1024
DEVICE = "cuda"


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        # A bias takes the product to cuBLASLt.
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH, bias=False)

    def forward(self, x):
        return x + self.down(self.up(x).relu())


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList(Block() for _ in range(4))

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return x


def main(mode):
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = mode == "tf32"
    model, x = Net().to(DEVICE), torch.randn(1024, WIDTH).to(DEVICE)
    if mode == "weight":
        model.blocks[2].up.weight.data *= 1.5
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(3):
        with torch.set_grad_enabled(mode == "train"):
            loss = model(x[:2] if mode == "small" else x).square().mean()
        if mode == "train":
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(loss.item())


if __name__ == "__main__":
    main(sys.argv[1])
