"""The answers on size, in words."""

import math

from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.gate_table import GATES
from tokenizer_lab.decision.size_advice import AS_GOOD, SizeAdvice
from tokenizer_lab.limits import readable_size
from tokenizer_lab.metrics.catalogue import Metric
from tokenizer_lab.views.common.numbers import amount, roughly
from tokenizer_lab.views.common.sentences import capitalised, text_to_add
from tokenizer_lab.views.decide.checks import distinct_from_limits, full_limit, in_brief

MEMORY = GATES["memory_mb"].metric
FLOPS = (
    "FLOPs are 6 × (parameters outside embeddings + vocabulary × width) × tokens, which leaves out "
    "attention."
)
COLUMNS = {
    "vocab_size": Metric("Vocabulary size", ",.0f", "Special tokens included."),
    "traffic_cost": Metric("Traffic cost", ".4f", "Tokens per byte served, measured."),
    "training_flops": Metric("Training FLOPs", ".3e", f"Estimated. {FLOPS}"),
    "reply_ms": Metric("Reply, ms", ",.0f", "Estimated for the slowest corpus, without encoding."),
    "memory_mb": Metric("Memory, MB", ",.0f", "Estimated: weights, KV cache and tokenizer file."),
    "recommended": Metric(
        "Recommended", "", "The size to take, if there is enough text to judge it."
    ),
    "reached_size": Metric(
        "Size reached", ",.0f", "Less than the vocabulary size if the merges run out first."
    ),
    "enough_text": Metric(
        "Enough text", "", "Whether there is enough training text to judge this size."
    ),
}


def size_table(advice: SizeAdvice) -> list[dict[str, str]]:
    def cell(metric: Metric, value: float) -> str:
        return metric.show(value) if metric.style else "yes" if value else "no"

    return [
        {m.label: cell(m, getattr(row, key)) for key, m in COLUMNS.items()} for row in advice.rows
    ]


def which_size(advice: SizeAdvice) -> str:
    """The advice on size: that it is right, which size to take, or why no size will do."""
    best = advice.best
    now = advice.current
    limit = advice.policy.memory_limit
    if not best:
        return f"No vocabulary fits {full_limit(MEMORY, limit or 0)} beside this model."
    if advice.is_right:
        near = "is" if advice.extra_cost <= 0 else f"costs only {advice.extra_cost:.1%} more than"
        return f"{now.vocab_size:,} slots {near} {_goal(advice)}."
    if advice.unmet:
        return (
            f"No size meets the limits with this mix. The closest is {best.vocab_size:,} slots, "
            f"where {in_brief(advice.unmet[0])}."
        )
    sentences = [f"{capitalised(_goal(advice))} seems to be {best.vocab_size:,} slots."]
    if advice.size_to_take:
        sentences = [f"With this mix, take {best.vocab_size:,} slots, {_goal(advice)}."]
    if not advice.policy.is_on_device:
        sentences.append(
            f"Best means that training the model takes the least compute, to within {AS_GOOD:.0%}."
        )
    if advice.bytes_to_add:
        sentences.append(
            f"This is a rough estimate, because your mix has too little text for "
            f"{advice.judged_size:,} slots. To confirm it, add {text_to_add(advice.bytes_to_add)}."
        )
    return " ".join(sentences)


def size_reasons(advice: SizeAdvice) -> list[str]:
    """What `which_size` rests on."""
    best = advice.best
    now = advice.current
    budget = advice.policy.budget
    if not best:
        return [nothing_fits(budget, advice.policy.memory_limit or 0)]
    sentences = []
    if advice.extra_cost > 0 and not advice.is_right:
        if advice.policy.is_on_device:
            cost = f"a reply takes {advice.extra_cost:.1%} longer"
        else:
            cost = f"training the model costs {advice.extra_cost:.1%} more"
        sentences.append(
            f"With your {now.vocab_size:,} slots, {cost} than with {best.vocab_size:,}."
        )
    if advice.policy.is_on_device:
        sentences.append(f"Replies within {AS_GOOD:.0%} of each other count as equally fast.")
    else:
        law = f"{round(advice.law_size, -2):,}"
        sentences.append(f"The scaling law of Tao et al., fitted on English, says {law} slots.")
    return sentences


def text_to_add_rows(advice: SizeAdvice, collection: Collection) -> list[dict[str, str]]:
    """A row for each corpus that has too little text for the size that is judged."""
    return [
        {
            "corpus": name,
            "size now": readable_size(collection.surveys[name].text_bytes),
            "to add, estimated": roughly(more),
        }
        for name, more in advice.bytes_to_add.items()
    ]


def _goal(advice: SizeAdvice) -> str:
    policy = advice.policy
    model = f"an assumed model of {amount(round(policy.budget.body_millions) * 1e6)} parameters"
    goal = (
        "vocabulary size that replies fastest"
        if policy.is_on_device
        else f"best vocabulary size for {model}"
    )
    if advice.is_held_back:
        return f"the {goal} within your limits"
    return f"the {goal}"


def about_width(budget: Budget, is_the_bases: bool) -> str:
    source = "the model's files" if is_the_bases else "your budget settings"
    tied = "tied" if budget.tied_embeddings else "untied"
    return f"for a model width of {budget.width:,} (from {source}), with {tied} embeddings"


def nothing_fits(budget: Budget, limit: float) -> str:
    needed = math.ceil(budget.memory_mb(1000, 50_000))  # A file takes under 50 bytes a token.
    return (
        f"No vocabulary fits {full_limit(MEMORY, limit)}: the body and the KV cache alone take "
        f"{distinct_from_limits(MEMORY, budget.memory_mb(0, 0), [limit])}. "
        f"A limit of {needed:,} MB would "
        "fit 1,000 slots. Or use fewer parameters, fewer bits a weight or a shorter context."
    )
