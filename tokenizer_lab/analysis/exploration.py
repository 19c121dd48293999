"""A recipe against its baseline, and against its own size."""

from collections.abc import Callable
from dataclasses import dataclass

from tokenizer_lab import limits
from tokenizer_lab.engine import Engine, Subject, is_bpe
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.recipe import Recipe


@dataclass(frozen=True)
class Exploration:
    recipe: Recipe
    size: int
    rows: list[Row]
    baseline_rows: list[Row]
    cautions: list[str]
    is_preview: bool = False


def explore(
    engine: Engine, recipe: Recipe, baseline: Subject, on_preview: Callable[[Exploration], None]
) -> Exploration:
    """Where the retrain is slow, `on_preview` first gets a result from the frequent words."""
    if quick := engine.preview(recipe):
        # Both sides from the frequent words, so that what those miss largely cancels.
        before = baseline if is_bpe(baseline) else engine.tokenizer(baseline)
        size = quick.scores_of_many([recipe, *filter(is_bpe, [before])], "Previewing")[0].vocab_size
        rows = quick.rows(recipe, before)
        on_preview(Exploration(recipe, size, rows, quick.rows(before), [], is_preview=True))
    rows, size = engine.rows(recipe, baseline), engine.scores(recipe).vocab_size
    return Exploration(recipe, size, rows, engine.rows(baseline), engine.cautions(recipe, baseline))


def size_curves(engine: Engine, recipe: Recipe) -> tuple[list[int], dict[str, list[int]]]:
    """Sizes, and each corpus's held-out tokens at them. Only BPE gets them without retraining."""
    now = engine.size_of(recipe)
    around = (
        [500 * 2 ** (step / 4) for step in range(37)]
        if is_bpe(recipe)
        else [now / 2, now * 2, now * 4]
    )
    wanted = {
        round(size) for size in around if 1.5 * recipe.smallest_size < size < limits.VOCAB_SIZE
    }
    sizes = sorted({*wanted, now})
    return sizes, engine.token_curves(recipe, sizes)
