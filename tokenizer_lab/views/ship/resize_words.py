"""What `resize` did, in words."""

from typing import TYPE_CHECKING

from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.catalogue import Metric

if TYPE_CHECKING:
    from tokenizer_lab.adapting.resizing import Resized

RESIZED = {
    "same_split_rate": Metric(
        "Lines split as before", ".1%", "The model's outputs for these lines are unchanged."
    ),
    "bits_per_byte_before": Metric("Bits per byte before", ".3f", "The original model's."),
    "bits_per_byte_after": Metric("Bits per byte after", ".3f", "The resized model's."),
}


def about_resizing(resized: "Resized") -> list[str]:
    sentences = [
        f"The new model keeps {resized.kept:,} tokens, adds {resized.added:,} and drops "
        f"{resized.removed:,}, in an embedding table of {resized.table_rows:,} rows. The lab "
        "loaded it again to check it: its tokenizer gives the lab's ids, and for the kept tokens "
        "its network gives the same outputs as the original.",
    ]
    if resized.left_out:
        sentences.append(
            f"Files that hold the old vocabulary were left out: {listing(resized.left_out, 8)}. "
            "If you need them, make them again from the new model. All other files were copied."
        )
    sentences.append(
        "A line that is split as before gets exactly the outputs that it got before. For more "
        "such lines, keep more slots, or add text to your corpora and shrink again. Longer "
        "lines, and topics that your corpora don't cover, are less often split as before."
    )
    if any(row["bits_per_byte_after"] for row in resized.rows):
        sentences.append(
            "Bits per byte are from a few sentences of each corpus's held-out text, and fewer are "
            "better. Text with unknown tokens gets no figure."
        )
    sentences.append(
        "A LoRA adapter that has embedding rows no longer fits. Merge it before you resize."
    )
    if resized.is_on_samples:
        sentences.append(
            "The table is for the lab's samples, because this workspace lacks the text that the "
            "tokenizer was adapted on. To score that text, give its files or its --workspace."
        )
    if resized.added:
        sentences.append(
            "The model has yet to learn the new tokens. Train it on text that has them."
        )
    return sentences
