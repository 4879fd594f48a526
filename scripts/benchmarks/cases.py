"""What is measured, and on which data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = list[NDArray[Any]]


@dataclass(frozen=True)
class Case:
    model: str
    shape: tuple[int, ...]

    @property
    def label(self) -> str:
        return f"{self.model} {'x'.join(map(str, self.shape))}"

    def inputs(self) -> Arrays:
        """Tokens and their mask, or waves with a little noise: a trained network's sparsity depends on its input."""
        rng = np.random.default_rng(0)
        if len(self.shape) == 2:
            return [rng.integers(2000, 25000, self.shape), np.ones(self.shape, np.int64)]
        grid = np.indices(self.shape)
        waves = sum(np.sin(np.tensordot(rng.normal(0, 0.08, len(self.shape)), grid, 1) + turn) for turn in range(6))
        return [(0.5 * waves + rng.normal(0, 0.1, self.shape)).astype(np.float32)]


# Each model at the size that it is exported with.
USUAL = [
    Case("resnet18", (1, 3, 224, 224)),
    Case("resnet50", (1, 3, 224, 224)),
    Case("mobilenetv2", (1, 3, 224, 224)),
    Case("minilm", (1, 128)),
    Case("dinov2", (1, 3, 224, 224)),
    Case("whisper-encoder", (1, 80, 3000)),
]
OTHER = [
    Case("resnet18", (8, 3, 224, 224)),
    Case("resnet50", (1, 3, 199, 301)),
    Case("mobilenetv2", (1, 3, 131, 97)),
    Case("minilm", (1, 16)),
    Case("minilm", (1, 512)),
    Case("minilm", (8, 64)),
]
