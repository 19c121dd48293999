"""The four ways to treat a model's tokenizer: keep it, extend it, shrink it or replace it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tokenizer_lab.adapting import steps
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.analysis.same_splits import same_split_rates
from tokenizer_lab.candidates import Candidate, Way
from tokenizer_lab.decision.gates import Check, Gap, Status
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sizing import ROUND_SIZE, round_size_within, size_to_shrink_to
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import DEFAULT_RULE, Recipe, mix
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer import Caution, JsonTokenizer
from tokenizer_lab.tokenizer.loading import borrowing

WORTH_TRAINING = 0.05  # The least saving, on the traffic or the usage, that is worth training.


class AdaptRequest(NamedTuple):
    """What the user asks of extending and of shrinking."""

    usage: Sequence[str]  # The corpora to extend for. They may be switched off.
    add: int
    scripts: Sequence[str] = ()
    shrunk_size: int | None = None
    names: Sequence[str] = ()  # Of tokens to add, beside those that are learned.


class Adaptation(NamedTuple):
    """The result of one way: its candidate's trial, size, memory and change on the usage."""

    trial: Trial
    ways: tuple[Way, ...]  # All the steps from the tokenizer that the model knows.
    vocab_size: int
    memory_mb: float | None  # None where the model's size is not known.
    usage_change: float
    cautions: list[Caution]
    same_split_rate: float | None  # In the worst corpus. Only for a way that shrinks.

    @property
    def unmet(self) -> list[Check]:
        """The trial's unmet checks, less those missed only for being the same as the baseline."""
        return [c for c in self.trial.unmet if c.measure.gap is not Gap.SAME_AS_BASELINE]

    @property
    def missed(self) -> list[Check]:
        return [check for check in self.unmet if check.status is not Status.NOT_MEASURED]

    @property
    def fits_memory(self) -> bool:
        return not any(check.gate.kind.is_on_memory for check in self.missed)


Adaptations = dict[Way, Adaptation | str]  # A string says why that way can't be taken.


def open_ways(ways: Adaptations) -> dict[Way, Adaptation]:
    return {
        way: adaptation for way, adaptation in ways.items() if isinstance(adaptation, Adaptation)
    }


class Advice(NamedTuple):
    """Which way to take."""

    way: Way | None  # None if every way misses a gate.
    saving_of_a_new_one: float | None = None  # Where a new tokenizer would save far more.


def advise(ways: Adaptations) -> Advice:
    """The cheapest way that misses no gate, keeping the model if possible."""
    available = open_ways(ways)
    costs = {way: each.trial.traffic_change for way, each in available.items() if not each.missed}
    cost_of_new = costs.pop(Way.REPLACE, None)
    if not costs:
        return Advice(None if cost_of_new is None else Way.REPLACE)
    best = min(costs, key=costs.__getitem__)
    if Way.KEEP in costs and costs[best] > costs[Way.KEEP] - WORTH_TRAINING:
        enough = available[Way.KEEP].usage_change - WORTH_TRAINING
        helps_the_usage = Way.EXTEND in costs and available[Way.EXTEND].usage_change < enough
        best = Way.EXTEND if helps_the_usage else Way.KEEP
    if cost_of_new is not None and cost_of_new < min(costs[best], 0) - WORTH_TRAINING:
        return Advice(best, -cost_of_new)
    return Advice(best)


def adaptations(
    policy: Policy,
    base: Candidate,
    request: AdaptRequest,
    on_each: Callable[[Adaptations], None] = lambda ways_so_far: None,
) -> Adaptations:
    """For each of the four ways, its candidate's trial, or why it has no candidate."""
    usage = base.engine.only(request.usage)
    ways = Adaptations()
    kept = steps.unchanged(base)
    own_policy = policy.for_candidate(kept)
    policy.traffic_shares(base.engine)  # Bad traffic is refused before the work, not after it.
    makers: dict[Way, Callable[[], Candidate]] = {
        Way.KEEP: lambda: kept,
        Way.EXTEND: lambda: _extended(usage, own_policy, base, request),
        Way.SHRINK: lambda: _shrunk(own_policy, base, request),
        Way.REPLACE: lambda: _replacement(own_policy, base),
    }
    for way, make in makers.items():
        with progress.step(len(ways), len(makers), way.name.capitalize()):
            try:
                candidate = make()
            except LabError as error:
                ways[way] = str(error)
            else:
                ways[way] = _adaptation(trial(policy, candidate), usage)
        on_each(dict(ways))
    return ways


def usual_shrunk_size(policy: Policy, base: Candidate) -> int:
    """The size that fits the memory limit, or half where the whole fits."""
    own = policy.for_model(base.model.shape)
    half = base.tokenizer.vocab_size // 2 // ROUND_SIZE * ROUND_SIZE
    return size_to_shrink_to(own, base) or half


def _extended(usage: Engine, policy: Policy, base: Candidate, request: AdaptRequest) -> Candidate:
    """The base extended for the usage, and then shrunk if it is over the memory limit."""
    extended = steps.extended(base, usage, request.add, request.scripts, request.names)
    if not (size := size_to_shrink_to(policy, extended)):
        return extended
    shrunk = _shrunk(policy, replace(extended, name=base.name), request._replace(shrunk_size=size))
    return replace(shrunk, cautions=extended.cautions)


def _shrunk(policy: Policy, base: Candidate, request: AdaptRequest) -> Candidate:
    """The base shrunk for the traffic. A usage corpus without traffic gets an average share."""
    engine = base.engine
    shares = policy.traffic_shares(base.engine)
    if outside := [name for name in request.usage if name not in shares]:
        shares = mix.normalised(shares | dict.fromkeys(outside, 1 / len(shares)))
        engine = engine.only(list(shares))
    size = request.shrunk_size or usual_shrunk_size(policy, base)
    return steps.pruned(base, engine, shares, size)


def _replacement(policy: Policy, base: Candidate) -> Candidate:
    """A new candidate on the traffic's mix, with the base's conventions and, if it fits, its size.

    The split rule is the lab's own, since the base's can be what holds a language back.
    """
    engine = base.engine
    traffic = policy.traffic_shares(base.engine)
    shares = {name: traffic[name] for name in engine.collection.trainable}
    file = base.formats.get("tokenizer.json")  # A `.model` does not tell what stands around a text.
    whole = JsonTokenizer(file) if file else base.tokenizer
    like = borrowing.tokens_and_chat_of(whole, base.config, base.name)
    percentages = mix.percentages(mix.normalised(shares)) if any(shares.values()) else {}
    recipe = Recipe(mix=percentages, like=like, split_rule=DEFAULT_RULE)
    recipe = recipe.at_size(base.tokenizer.vocab_size)
    recipe = recipe.at_size(engine.scores(recipe).vocab_size)
    size = engine.size_of(recipe)
    file_bytes = Candidate(engine, recipe).file_bytes
    if policy.budget.memory_mb(size, file_bytes) > (policy.memory_limit or math.inf):
        fitting = 0 if policy.missing_values else round_size_within(policy, file_bytes / size)
        recipe = recipe.at_size(fitting) if recipe.smallest_size <= fitting < size else recipe
    return Candidate(engine, recipe, origin=base.model.then(Way.REPLACE))


def _adaptation(way_trial: Trial, usage: Engine) -> Adaptation:
    candidate = way_trial.candidate
    now, before = (steps.tokens_in(each.scored_on(usage)) for each in way_trial.comparison)
    ways = candidate.origin.ways if candidate.origin else ()
    size = candidate.scores.vocab_size
    memory = None if way_trial.policy.missing_values else way_trial.memory_mb
    same_splits = min(same_split_rates(candidate).values()) if candidate.is_shrunk else None
    usage_change = now / before - 1
    return Adaptation(way_trial, ways, size, memory, usage_change, cautions(candidate), same_splits)
