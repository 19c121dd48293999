"""One share moved from 0 to 100%, with a real retrain at each step."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from tokenizer_lab import limits, mix
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.caution import Caution
from tokenizer_lab.decision.policy import Policy, Trial, trials
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.recipe import Recipe

STEP_PERCENT = 5
MAP_PERCENTS = range(0, 101, 10)


@dataclass(frozen=True)
class Sweep:
    points: dict[float, Trial]  # By percentage, in order.
    step: float
    cautions: list[Caution]

    @property
    def largest_passing(self) -> float | None:
        return max(
            (percent for percent, point in self.points.items() if point.passes), default=None
        )

    def records(self) -> list[dict[str, object]]:
        """One a step and corpus. `varied_share` is a fraction, as `share` is."""
        return [
            {
                "varied_share": percent / 100,
                **row,
                "traffic_change": point.traffic_change,
                "passes": point.passes,
            }
            for percent, point in self.points.items()
            for row in point.rows
        ]


def groups(engine: Engine) -> dict[str, list[str]]:
    """What can be swept: all the code together, then each corpus that has training text."""
    corpora = engine.collection.corpora
    names = engine.collection.trainable
    code = [name for name in names if corpora[name].kind == "code"]
    found = {"all code": code} if len(code) > 1 else {}
    found |= {name: [name] for name in sorted(names, key=lambda name: name not in code)}
    return {what: group for what, group in found.items() if len(group) < len(names)}


def usual_step(recipe: Recipe) -> int:
    return STEP_PERCENT if recipe.traits.every_size_from_one_run else 20  # Others train slowly.


def sweep(
    engine: Engine,
    policy: Policy,
    recipe: Recipe,
    group: Collection[str],
    step: float = STEP_PERCENT,
) -> Sweep:
    """The corpora outside `group` keep their proportions. The edge is found to a whole percent."""
    _check(engine, group)
    if not 1 <= step <= 100:
        raise LabError(f"A step of {step:g}% is impossible. Choose from 1 to 100.")
    points: dict[float, Trial] = {}

    def visit(percents: Sequence[float], doing: str) -> Sweep:
        recipes = [at_share(engine, recipe, group, percent) for percent in percents]
        points.update(
            zip(percents, trials(engine, _for_sweeps(policy), recipes, doing), strict=True)
        )
        middle = points[equal].subject
        warnings = cautions(engine, middle, policy.baseline(engine, middle))
        return Sweep(dict(sorted(points.items())), step, warnings)

    equal = 100 * sum(engine.shares(Recipe())[name] for name in group)
    grid = sorted({*(step * index for index in range(int(100 / step) + 1)), 100, equal})
    found = visit(grid, "Retraining at each share")
    if (edge := found.largest_passing) is None or edge == 100:
        return found
    after = min(percent for percent in grid if percent > edge)
    return visit([p for p in range(int(edge) + 1, 100) if p < after][:9], "Finding the edge")


def gate_map(
    engine: Engine, policy: Policy, recipe: Recipe, group: Collection[str]
) -> dict[tuple[int, int], Trial]:
    """A trial for each (percentage, vocabulary size)."""
    _check(engine, group)
    size = engine.size_of(recipe)
    around = {round(size * factor) for factor in (0.25, 0.5, 1, 2, 4)}
    sizes = sorted(
        s for s in around if 2 * recipe.smallest_size <= s <= limits.VOCAB_SIZE or s == size
    )
    cells = [(percent, size) for percent in MAP_PERCENTS for size in sizes]
    recipes = [replace(at_share(engine, recipe, group, p), vocab_size=size) for p, size in cells]
    found = trials(engine, _for_sweeps(policy), recipes, "Retraining for the map")
    return dict(zip(cells, found, strict=True))


def at_share(engine: Engine, recipe: Recipe, group: Collection[str], percent: float) -> Recipe:
    shares = engine.shares(recipe)
    trainable = {name: shares[name] for name in engine.collection.trainable}
    return replace(
        recipe, mix=mix.percentages(mix.with_group_share(trainable, group, percent / 100))
    )


def pareto_front(points: Sequence[tuple[float, float]]) -> list[int]:
    """The indices of points that no other beats on both counts, from the lowest first count."""
    front: list[int] = []
    for index in sorted(range(len(points)), key=points.__getitem__):
        if not front or points[index][1] < points[front[-1]][1]:
            front.append(index)
    return front


def _for_sweeps(policy: Policy) -> Policy:
    """Until traffic is set it equals the baseline's mix, and no other share could pass its gate."""
    gates = [gate for gate in policy.gates if policy.traffic or gate.metric != "traffic_cost"]
    return replace(policy, gates=gates)


def _check(engine: Engine, group: Collection[str]) -> None:
    trainable = engine.collection.trainable
    for name in group:
        if name not in trainable:
            raise unknown_name("corpus with training text", name, trainable)
    if len(group) == len(trainable):
        raise LabError("A sweep trades one corpus against the others. Add a second corpus.")
