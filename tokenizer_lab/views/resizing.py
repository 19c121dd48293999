"""What `resize` did, in words."""

from typing import TYPE_CHECKING

from tokenizer_lab.metrics.catalogue import Metric

if TYPE_CHECKING:
    from tokenizer_lab.adapting.resizing import Resized

RESIZED = {
    "bits_per_byte_before": Metric("Bits per byte before", ".3f", "The original model's."),
    "bits_per_byte_after": Metric("Bits per byte after", ".3f", "The resized model's."),
}


def about_resizing(done: "Resized") -> list[str]:
    said = [
        f"It keeps {done.kept:,} tokens, adds {done.added:,} and drops {done.removed:,}. It was "
        "loaded again, and for the kept tokens it gives what the original gives.",
        "Bits per byte are from a few sentences of each corpus's held-out text, and fewer are "
        "better. Text with unknown tokens has none, and nor has a model that predicts no tokens.",
    ]
    training = "Where they rose, the model has yet to learn the new tokens: train it on such text."
    return said + [training] * bool(done.added)
