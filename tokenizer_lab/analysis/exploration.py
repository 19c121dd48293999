"""A recipe against its baseline, and against its own size."""

from collections.abc import Callable
from dataclasses import dataclass

from tokenizer_lab import limits
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.caution import Caution
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.recipe import Recipe

SLOW_TABLE_BYTES = 8 * limits.MB  # From here on, a retrain takes a second or more.
PREVIEW_TABLE_BYTES = 2 * limits.MB


@dataclass(frozen=True)
class Exploration:
    recipe: Recipe
    size: int
    rows: list[Row]
    baseline_rows: list[Row]
    cautions: list[Caution]
    is_preview: bool = False


def explore(
    engine: Engine, recipe: Recipe, baseline: Subject, on_preview: Callable[[Exploration], None]
) -> Exploration:
    """Where the retrain is slow, `on_preview` first gets a result from the frequent words."""
    if _is_slow(engine, recipe):
        quick = Engine(engine.collection, PREVIEW_TABLE_BYTES)
        # Both sides from the frequent words, so that what those miss largely cancels.
        before = baseline if engine.replay(baseline) else engine.tokenizer(baseline)
        quick.score_all(
            [each for each in (recipe, before) if isinstance(each, Recipe)], "Previewing"
        )
        size = quick.scores(recipe).vocab_size
        rows = quick.rows(recipe, before)
        on_preview(Exploration(recipe, size, rows, quick.rows(before), [], is_preview=True))
    rows, size = engine.rows(recipe, baseline), engine.scores(recipe).vocab_size
    return Exploration(
        recipe, size, rows, engine.rows(baseline), cautions(engine, recipe, baseline)
    )


def size_curves(engine: Engine, recipe: Recipe) -> tuple[list[int], dict[str, list[int]]]:
    """Sizes, and each corpus's held-out tokens at them."""
    now = engine.size_of(recipe)
    around = [now / 2, now * 2, now * 4]
    if recipe.sizes_are_free:
        around = [500 * 2 ** (step / 4) for step in range(37)]
    wanted = {
        round(size) for size in around if 1.5 * recipe.smallest_size < size < limits.VOCAB_SIZE
    }
    sizes = sorted({*wanted, now})
    return sizes, engine.token_curves(recipe, sizes)


def _is_slow(engine: Engine, recipe: Recipe) -> bool:
    if not engine.replay(recipe) or engine.has_scores(recipe):
        return False
    return (
        sum(len(each.data) for each in engine.trainer(recipe).tables.values()) >= SLOW_TABLE_BYTES
    )
