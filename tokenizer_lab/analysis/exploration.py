"""A recipe against its baseline, and against its own size."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar, cast

from tokenizer_lab import limits
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.tokenizer.caution import Caution

T = TypeVar("T")
SLOW_TABLE_BYTES = 8 * limits.MB
PREVIEW_TABLE_BYTES = 2 * limits.MB


@dataclass(frozen=True)
class Exploration:
    recipe: Recipe
    size: int
    rows: list[Row]
    baseline_rows: list[Row]
    cautions: list[Caution]
    is_preview: bool = False
    stands_in_for: str | None = None  # The algorithm that was asked for, if this is of another.


def explore(
    engine: Engine, recipe: Recipe, baseline: Subject, on_preview: Callable[[Exploration], None]
) -> Exploration:
    """Where the retrain is slow, `on_preview` first gets a `preview`."""
    if rough := preview(engine, recipe, baseline):
        on_preview(rough)
    found = held_against(engine, recipe, baseline)
    return replace(found, cautions=cautions(engine, recipe, baseline))


def preview(engine: Engine, recipe: Recipe, baseline: Subject) -> Exploration | None:
    """None where the exact result is no long wait. For a slow algorithm, BPE stands in."""
    if engine.is_quick(recipe):
        is_due = _awaits_a_slow_run(engine, [recipe])
        return quickly(engine, [recipe], baseline)[0] if is_due else None
    if engine.has_scores(recipe) and engine.has_scores(baseline):
        return None
    is_alike = isinstance(baseline, Recipe) and baseline.algorithm == recipe.algorithm
    before = cast(Recipe, baseline).as_bpe() if is_alike else baseline
    [rough] = quickly(engine, [recipe.as_bpe()], before)
    return replace(rough, is_preview=True, stands_in_for=recipe.traits.label)


def previewed(
    engine: Engine,
    subjects: Iterable[Subject],
    work: Callable[[Engine], T],
    on_preview: Callable[[T], None],
) -> T:
    """`work(engine)`. Where training the subjects is slow, first the same on the frequent words."""
    if _awaits_a_slow_run(engine, [each for each in subjects if isinstance(each, Recipe)]):
        on_preview(work(Engine(engine.collection, PREVIEW_TABLE_BYTES)))
    return work(engine)


def held_against(engine: Engine, recipe: Recipe, baseline: Subject) -> Exploration:
    rows, size = engine.rows(recipe, baseline), engine.scores(recipe).vocab_size
    return Exploration(recipe, size, rows, engine.rows(baseline), [])


def quickly(engine: Engine, recipes: Sequence[Recipe], baseline: Subject) -> list[Exploration]:
    """Retrains side by side. Where a retrain is slow, these are previews from frequent words."""
    is_preview = is_slow(engine, recipes[0])
    if is_preview:
        # Both sides from the frequent words, so that what those miss largely cancels.
        baseline = baseline if engine.is_quick(baseline) else engine.tokenizer(baseline)
        engine = Engine(engine.collection, PREVIEW_TABLE_BYTES)
    engine.score_all([r for r in (*recipes, baseline) if isinstance(r, Recipe)], "Previewing")
    return [replace(held_against(engine, r, baseline), is_preview=is_preview) for r in recipes]


def is_slow(engine: Engine, recipe: Recipe) -> bool:
    """Whether there are so many distinct words that a retrain takes a second or more."""
    if sum(engine.collection.train_bytes.values()) < SLOW_TABLE_BYTES:
        return False
    return engine.trainer(recipe.as_bpe()).distinct_bytes >= SLOW_TABLE_BYTES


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


def _awaits_a_slow_run(engine: Engine, recipes: Sequence[Recipe]) -> bool:
    due = [recipe for recipe in recipes if not engine.has_scores(recipe)]
    return bool(due) and all(map(engine.is_quick, recipes)) and is_slow(engine, due[0])
