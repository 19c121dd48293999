"""For a model that exists: keep its tokenizer, extend it, shrink it, or train a new one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from tokenizer_lab.adapting import steps
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.decision.gates import Check, Gap
from tokenizer_lab.decision.judging import judge, memory_mb
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sizing import ROUND_SIZE, largest_fit, size_to_shrink_to
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.decision.verdict import troubled
from tokenizer_lab.engine import Engine, Subject, at_size
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer.adapted import Adapted
from tokenizer_lab.tokenizer.caution import Caution
from tokenizer_lab.tokenizer.frozen import Frozen
from tokenizer_lab.tokenizer.origin import Way


class Request(NamedTuple):
    usage: str  # The corpus to extend for. It may be switched off.
    add: int
    scripts: Sequence[str] = ()
    shrunk_size: int | None = None


@dataclass(frozen=True)
class Choice:
    made: Adapted | Recipe
    ways: tuple[Way, ...]  # All the steps from the tokenizer that the model knows.
    vocab_size: int
    trial: Trial
    usage_change: float
    memory_mb: float
    unmet: list[Check]
    cautions: list[Caution]


Choices = dict[Way, Choice | str]  # A text says why that way is closed.


def choices(engine: Engine, policy: Policy, base: Frozen, request: Request) -> Choices:
    """Each is judged as the verdict would: against the tokenizer that the model knows."""
    engine, found = engine.serving(), Choices()
    policy = policy.for_model(base.origin)
    usage = engine.only([request.usage])
    policy.traffic_shares(engine)  # Bad traffic is refused before the work, not after it.
    makers: dict[Way, Callable[[], Adapted | Recipe]] = {
        Way.KEEP: lambda: Adapted.kept(base),
        Way.EXTEND: lambda: _extended(engine, usage, policy, base, request),
        Way.SHRINK: lambda: _shrunk(engine, policy, base, request),
        Way.REPLACE: lambda: _replacement(engine, policy, base),
    }
    for way, make in makers.items():
        with progress.step(len(found), len(makers), way.name.capitalize()):
            try:
                made = make()
            except LabError as error:
                found[way] = str(error)
            else:
                found[way] = _judged(engine, usage, policy, base, made)
    return found


def usual_shrunk_size(policy: Policy, base: Frozen) -> int:
    """What fits the memory limit, or half where the whole fits."""
    own = policy.for_model(base.origin)
    half = base.tokenizer.vocab_size // 2 // ROUND_SIZE * ROUND_SIZE
    return size_to_shrink_to(own, base.tokenizer) or half


def _extended(
    engine: Engine, usage: Engine, policy: Policy, base: Frozen, request: Request
) -> Adapted:
    """And then shrunk, if it is over the memory limit."""
    made = steps.extended(base, usage, request.add, request.scripts)
    if not (size := size_to_shrink_to(policy, made.tokenizer)):
        return made
    shrunk = _shrunk(engine, policy, made.frozen(), request._replace(shrunk_size=size))
    return replace(shrunk, cautions=made.cautions)


def _shrunk(engine: Engine, policy: Policy, base: Frozen, request: Request) -> Adapted:
    """For the traffic. Usage that is outside it counts like an average corpus."""
    shares = policy.traffic_shares(engine)
    if request.usage not in shares:
        shares = mix.normalised(shares | {request.usage: 1 / len(shares)})
        engine = engine.only(list(shares))
    size = request.shrunk_size or usual_shrunk_size(policy, base)
    return steps.pruned(base, engine, shares, size)


def _replacement(engine: Engine, policy: Policy, base: Frozen) -> Recipe:
    """On the traffic's mix, with the base's size where that fits, and with its conventions.

    The split rule is the lab's own, since the base's can be what holds a language back.
    """
    traffic, like = policy.traffic_shares(engine), None
    shares = {name: traffic[name] for name in engine.collection.trainable}
    with suppress(LabError):
        like = replace(base.conventions, split_rule=Recipe.split_rule, split_patterns=())
    given = mix.percentages(mix.normalised(shares)) if any(shares.values()) else {}
    recipe = at_size(Recipe(mix=given, like=like), base.tokenizer.vocab_size)
    recipe = at_size(recipe, engine.scores(recipe).vocab_size)
    is_too_large = memory_mb(engine, policy, recipe) > (policy.memory_limit or float("inf"))
    fit = largest_fit(engine, policy, recipe) if is_too_large else None
    return fit.answer.recipe if fit else recipe


def _judged(
    engine: Engine, usage: Engine, policy: Policy, base: Frozen, made: Adapted | Recipe
) -> Choice:
    subject: Subject = made.tokenizer if isinstance(made, Adapted) else made
    judged = judge(engine, policy, subject)
    [name] = usage.collection.corpora
    rows = judged.trial.rows
    if name not in engine.collection.corpora:
        rows = usage.rows(engine.tokenizer(subject), base.origin.tokenizer)
    return Choice(
        made,
        made.origin.ways if isinstance(made, Adapted) else (Way.REPLACE,),
        engine.scores(subject).vocab_size,
        judged.trial,
        next(row["change"] or 0 for row in rows if row["corpus"] == name),
        memory_mb(engine, policy, subject),
        troubled(c for c in judged.checks if c.measure.gap is not Gap.SAME_AS_BASELINE),
        [*(made.cautions if isinstance(made, Adapted) else ()), *cautions(engine, subject)],
    )
