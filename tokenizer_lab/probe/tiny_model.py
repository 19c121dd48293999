"""The probe's transformer, and how it is trained, scored and timed. Needs PyTorch."""

import math
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import nn
from torch.nn import functional

LAYERS = 2
WIDTH = 96
HEADS = 4
CONTEXT = 64
BATCH = 24
LEARNING_RATE = 3e-3
START = 0  # The class that opens every window.
HASHED_ROWS = 2**16
FULL_WIDTH_CLASSES = (2048, 12_000)  # Rarer classes get narrower output layers, to save time.


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.attention_in = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.attention_out = nn.Linear(WIDTH, WIDTH)
        # A fixed bias toward near tokens (ALiBi). With learned positions, seeds differ far more.
        distances = torch.arange(CONTEXT)[:, None] - torch.arange(CONTEXT)
        slopes = 0.25 ** torch.arange(HEADS).view(1, HEADS, 1, 1)
        bias = torch.where(distances < 0, -math.inf, -slopes * distances)
        self.register_buffer("distance_bias", bias)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        heads = self.attention_in(x).unflatten(2, (3, HEADS, -1))
        query, key, value = heads.permute(2, 0, 3, 1, 4)
        bias = self.distance_bias[..., : x.shape[1], : x.shape[1]]
        attended = functional.scaled_dot_product_attention(query, key, value, bias)
        x = x + self.attention_out(attended.transpose(1, 2).flatten(2))
        return x + self.feed_forward(x)


class Model(nn.Module):  # type: ignore[misc]
    """A tiny transformer over classes, numbered from the most frequent for the adaptive softmax.

    A class's first weights follow from its token's hash, not its number. So with one seed, two
    tokenizers that are nearly the same start from nearly the same model.
    """

    def __init__(self, hashes: np.ndarray, seed: int) -> None:
        super().__init__()
        classes = len(hashes)
        self.blocks = nn.Sequential(*(Block() for _ in range(LAYERS)), nn.LayerNorm(WIDTH))
        self.embedding = nn.Embedding(classes, WIDTH)
        cutoffs = [cut for cut in FULL_WIDTH_CLASSES if cut < classes - 1] or [classes - 1]
        self.output = nn.AdaptiveLogSoftmaxWithLoss(WIDTH, classes, cutoffs, div_value=2.0)
        generator = torch.Generator().manual_seed(seed)  # Its own, since seeds run side by side.
        rows = 0.02 * torch.randn(HASHED_ROWS, WIDTH, generator=generator)
        for name, weights in self.named_parameters():
            if weights.dim() > 1:
                nn.init.normal_(weights, std=0.02, generator=generator)
            elif name.endswith("bias"):
                nn.init.zeros_(weights)
        self.embedding.weight.data = rows[torch.from_numpy(hashes % HASHED_ROWS)]
        nn.init.zeros_(self.output.head.weight)
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.to(self.device)

    def hidden(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.blocks(self.embedding(inputs))

    def forward(self, windows: np.ndarray) -> torch.Tensor:
        """The log probability of every class in each window, the first included."""
        targets = torch.from_numpy(windows).to(self.device)
        inputs = functional.pad(targets[:, :-1], (1, 0), value=START)
        return self.output(self.hidden(inputs).flatten(0, 1), targets.flatten()).output


def window_places(text_bytes: int, steps: int, seed: int) -> np.ndarray:
    """The byte at which each window of each step starts, the same under every tokenizer."""
    generator = np.random.default_rng(seed)
    count = steps * BATCH
    evenly_spaced = (np.arange(count) + generator.random()) * text_bytes / count
    return generator.permutation(evenly_spaced).reshape(steps, BATCH, 1)


def train(
    model: Model, stream: np.ndarray, starts: np.ndarray, on_step: Callable[[], None]
) -> None:
    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE, (0.9, 0.95), fused=True)
    steps = len(starts)
    for step in range(steps):
        warm_up = (step + 1) / (0.05 * steps + 1)
        decay = 2 * (1 - step / steps)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(warm_up, 1, decay)
        optimiser.zero_grad()
        windows = stream.take(starts[step] + np.arange(CONTEXT), mode="wrap")
        loss = -model(windows).mean()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        on_step()


def bits(model: Model, stream: np.ndarray) -> float:
    with torch.no_grad():
        return sum(-float(model(batch).sum()) for batch in _windows(stream)) / math.log(2)


def milliseconds_per_token(model: Model) -> float:
    """The median time to generate one more token, alone, with a full context."""
    window = torch.full((1, CONTEXT), START, device=model.device)
    times = []
    with torch.no_grad():
        for _ in range(CONTEXT):
            began = time.perf_counter()
            chosen = int(model.output.log_prob(model.hidden(window)[:, -1]).argmax())
            window = functional.pad(window[:, 1:], (0, 1), value=chosen)
            times.append(time.perf_counter() - began)
    return 1000 * float(np.median(times))


def _windows(stream: np.ndarray) -> Iterator[np.ndarray]:
    whole = len(stream) // CONTEXT * CONTEXT
    for start in range(0, whole, BATCH * CONTEXT):
        yield stream[start : min(start + BATCH * CONTEXT, whole)].reshape(-1, CONTEXT)
    if whole < len(stream):
        yield stream[None, whole:]
