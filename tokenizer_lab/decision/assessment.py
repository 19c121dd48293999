"""All that a verdict rests on: the gates, the size, the vocabulary's health, and the costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.analysis.audit import Audit, audit
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.decision.budget import Budget, Memory, Training
from tokenizer_lab.decision.judging import Judgement, judge
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sizing import (
    Fit,
    SizeAdvice,
    largest_fit,
    size_advice,
    size_to_shrink_to,
)
from tokenizer_lab.decision.verdict import QUESTION_OF_CONCERN, Question, question_of
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.probe import results
from tokenizer_lab.recipe.mix import Shares
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.tokenizer.caution import Caution, Concern, about
from tokenizer_lab.tokenizer.origin import Way


class Profile(NamedTuple):
    """What a tokenizer is, and what it is estimated to cost."""

    vocab_size: int  # As reached.
    shares: Shares  # Empty for a ready-made tokenizer.
    memory: Memory
    training: Training
    serving_money: float


@dataclass(frozen=True)
class Assessment(Judgement):
    name: str | None
    policy: Policy
    baseline: Subject
    profile: Profile
    baseline_profile: Profile
    advice: SizeAdvice | None  # None for a model that exists: the advice is on training one.
    fit: Fit | None  # Looked for only when the memory limit is broken.
    size_to_shrink_to: int | None  # Likewise, for a ready-made tokenizer.
    untrained: list[str]
    cautions: list[Caution]
    audit: Audit

    def outstanding(self, question: Question) -> list[Caution]:
        """What no gate stops, but still stands in the way of a freeze."""
        return [
            caution
            for caution in self.cautions
            if QUESTION_OF_CONCERN.get(caution.concern) is question and not caution.of_baseline
        ]

    def is_settled(self, question: Question) -> bool:
        checks = [check for check in self.checks if question_of(check) is question]
        advice = self.advice
        size_is_off = advice and (advice.is_far or not advice.current.enough_text)
        if (question is Question.SIZE and size_is_off) or (question is Question.MIX and not checks):
            return False
        return all(check.passes for check in checks) and not self.outstanding(question)


def about_model(policy: Policy, own: Budget) -> list[Caution]:
    """For an adapted tokenizer. `own` is the workspace's budget."""
    concerns = {Way.EXTEND: Concern.NEW_ROWS, Way.SHRINK: Concern.UNFAMILIAR_SPLITS}
    ways = policy.origin.ways if policy.origin else ()
    found = [Caution(concern) for way, concern in concerns.items() if way in ways]
    if policy.budget != own:
        found.append(Caution(Concern.OWN_MODEL, figures=[policy.budget.width]))
    return found


def assess(
    engine: Engine,
    policy: Policy,
    subject: Subject,
    name: str | None = None,
    known: Sequence[Caution] = (),
) -> Assessment:
    """`name` is the subject's saved name, and `known` is what the workspace knows against it."""
    judged, baseline = judge(engine, policy, subject, name), policy.baseline(engine, subject)
    tried, collection = judged.trial, engine.collection
    found = [*known, *cautions(engine, subject, baseline)]
    if policy.origin:  # Another size is the point of adapting, and hides nothing.
        found = [caution for caution in found if caution.concern is not Concern.OTHER_SIZE]
    unshared = [row["corpus"] for row in tried.rows if row.get("share") == 0]
    found += about(Concern.SERVED_UNTRAINED, [n for n in unshared if tried.traffic_shares[n]])
    found += about(
        Concern.SWITCHED_OFF, [n for n in collection.known if n not in collection.corpora]
    )
    if judged.probe_rows:
        found += results.cautions(engine, policy.probe)

    def profile(of: Subject, token_ratio: float) -> Profile:
        size, budget = engine.scores(of).vocab_size, policy.budget
        memory = budget.memory_parts_mb(size, engine.file_bytes(of))
        shares = engine.shares(of) if isinstance(of, Recipe) else {}
        return Profile(
            size,
            shares,
            memory,
            budget.training(size, token_ratio),
            budget.serving_money(token_ratio),
        )

    is_quick = sum(collection.train_bytes.values()) <= limits.AUDITED_BYTES
    too_large = any(
        check.gate.metric == "memory_mb" and not check.passes for check in judged.checks
    )
    return Assessment(
        **vars(judged),
        name=name,
        policy=policy,
        baseline=baseline,
        profile=profile(subject, 1 + tried.traffic_change),
        baseline_profile=profile(baseline, 1),
        advice=None if policy.origin else size_advice(engine, policy, subject),
        fit=largest_fit(engine, policy, subject)
        if too_large and isinstance(subject, Recipe)
        else None,
        size_to_shrink_to=size_to_shrink_to(policy, subject) if too_large else None,
        untrained=collection.untrained,
        cautions=found,
        audit=audit(engine, subject, with_text=isinstance(subject, Recipe) and is_quick),
    )
