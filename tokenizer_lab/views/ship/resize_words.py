"""What `resize` did, in words."""

from typing import TYPE_CHECKING

from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.catalogue import Metric

if TYPE_CHECKING:
    from tokenizer_lab.adapting.resizing import Resized

RESIZED = {
    "same_split_rate": Metric("Lines split as before", ".1%", "These get the same outputs."),
    "bits_per_byte_before": Metric("Bits per byte before", ".3f", "The original model's."),
    "bits_per_byte_after": Metric("Bits per byte after", ".3f", "The resized model's."),
}


def about_resizing(done: "Resized") -> list[str]:
    said = [
        f"It keeps {done.kept:,} tokens, adds {done.added:,} and drops {done.removed:,}, in a "
        f"table of {done.table_rows:,} rows. Loaded again, its tokenizer gives the lab's ids, and "
        "for the kept tokens its network gives what the original's gives.",
    ]
    if done.left_out:
        said.append(
            f"Left out, since they hold the old vocabulary: {listing(done.left_out, 8)}. Convert "
            "the new model again if you need them. All its other files were copied."
        )
    said.append(
        "A line that is split as before gets exactly the outputs that it got before. To keep more "
        "lines so, shrink to a larger size, or for more text."
    )
    if any(row["bits_per_byte_after"] for row in done.rows):
        said.append(
            "Bits per byte are from a few sentences of each corpus's held-out text, and fewer are "
            "better. Text with unknown tokens has none."
        )
    said.append(
        "A LoRA adapter that has embedding rows no longer fits. Merge it before you resize."
    )
    if done.is_on_samples:
        said.append(
            "These corpora are the lab's samples. Give your own text as CORPUS to score that."
        )
    if done.added:
        said.append("The model has yet to learn the new tokens. Train it on text that has them.")
    return said
