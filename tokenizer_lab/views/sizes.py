"""The answers on size, in words."""

import math

from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.gate_table import GATES
from tokenizer_lab.decision.size_advice import SizeAdvice, SizeRow
from tokenizer_lab.limits import readable_size
from tokenizer_lab.metrics.catalogue import Metric
from tokenizer_lab.views.checks import apart_from, exactly, in_brief
from tokenizer_lab.views.numbers import amount, roughly

MEMORY = GATES["memory_mb"].metric
FLOPS = "FLOPs are 6 × (body + vocabulary × width) × tokens, which leaves out attention."
COLUMNS = {
    "vocab_size": Metric("Vocabulary size", ",.0f", "Special tokens included."),
    "traffic_cost": Metric("Traffic cost", ".4f", "Tokens per byte served, measured."),
    "training_flops": Metric("Training FLOPs", ".3e", f"Estimated. {FLOPS}"),
    "reply_ms": Metric("Reply, ms", ",.0f", "Estimated for the slowest corpus, without encoding."),
    "memory_mb": Metric("Memory, MB", ",.0f", "Estimated: weights, KV cache and tokenizer file."),
    "recommended": Metric(
        "Recommended", "", "The size to take, if there is enough text to judge it."
    ),
    "reached_size": Metric("Size reached", ",.0f", "Less than the size where merges run out."),
    "enough_text": Metric("Enough text", "", "Whether there is enough training text to judge it."),
}


def size_table(advice: SizeAdvice) -> list[dict[str, str]]:
    def cell(metric: Metric, value: float) -> str:
        return metric.show(value) if metric.style else "yes" if value else "no"

    return [
        {m.label: cell(m, getattr(row, key)) for key, m in COLUMNS.items()} for row in advice.rows
    ]


def which_size(advice: SizeAdvice) -> str:
    """The one answer: the size is right, or take this one, or what else it takes."""
    best, now, limit = advice.best, advice.current, advice.policy.memory_limit
    if not best:
        return f"No vocabulary fits {exactly(MEMORY, limit or 0)} beside this model."
    if advice.is_right:
        near = "is" if advice.extra_cost <= 0 else f"comes within {advice.extra_cost:.1%} of"
        return f"{now.vocab_size:,} slots {near} {_goal(advice)}."
    if advice.answer:
        return f"Take {advice.answer.vocab_size:,} slots, {_goal(advice, advice.answer)}."
    if advice.unmet:
        return f"No size is enough: at {best.vocab_size:,} slots, {in_brief(advice.unmet[0])}."
    until = f"; until then, take {advice.size_to_take:,} slots" if advice.stopgap else ""
    return f"Only more text can settle it, about {roughly(best.needed_bytes)} in all{until}."


def size_reasons(advice: SizeAdvice) -> list[str]:
    """What `which_size` rests on."""
    best, now, budget = advice.best, advice.current, advice.policy.budget
    if not best:
        return [nothing_fits(budget, advice.policy.memory_limit or 0)]
    said = []
    if not (advice.is_right or advice.answer or advice.unmet):
        so_far = f"On these {readable_size(advice.text_bytes)}, {best.vocab_size:,} slots looks"
        said.append(f"{so_far} {_goal(advice)}.")
    if advice.extra_cost > 0 and not advice.is_right:
        what = "a reply takes {} longer" if advice.policy.is_on_device else "training costs {} more"
        said.append(f"At {now.vocab_size:,} slots, {what.format(f'{advice.extra_cost:.1%}')}.")
    if advice.answer and not now.enough_text:
        said.append(f"The text is too little to judge {now.vocab_size:,} slots.")
    if advice.outsized_by:
        said.append(f"With fewer slots than the baseline's {advice.outsized_by:,}, this mix fails.")
    if not advice.policy.is_on_device:
        law = f"{round(advice.law_size, -2):,}"
        said.append(f"The scaling law of Tao et al., fitted on English, says {law} slots.")
    return said


def _goal(advice: SizeAdvice, row: SizeRow | None = None) -> str:
    policy, limit = advice.policy, advice.policy.memory_limit
    within = "" if limit is None else f" within {exactly(MEMORY, limit)}"
    model = f"a model of {amount(round(policy.budget.body_millions) * 1e6)} parameters"
    goal = "fastest to reply" if policy.is_on_device else f"cheapest to train for {model}"
    about = "about " if row and row.vocab_size != (advice.best or row).vocab_size else ""
    able = " that can match the baseline" if advice.outsized_by else ""
    return f"{about}the {goal}{within}{able}"


def about_width(budget: Budget, is_the_bases: bool) -> str:
    whose = "the model's own" if is_the_bases else "the budget's"
    tied = "tied" if budget.tied_embeddings else "untied"
    return f"at {whose} width of {budget.width:,}, with {tied} embeddings"


def nothing_fits(budget: Budget, limit: float) -> str:
    needed = math.ceil(budget.memory_mb(1000, 50_000))  # A file takes under 50 bytes a token.
    return (
        f"No vocabulary fits {exactly(MEMORY, limit)}: the body and the KV cache alone take "
        f"{apart_from(MEMORY, budget.memory_mb(0, 0), [limit])}. A limit of {needed:,} MB would "
        "fit 1,000 slots; or use fewer parameters, fewer bits a weight or a shorter context."
    )
