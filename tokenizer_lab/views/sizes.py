"""The answers on size, in words."""

import math

from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.gate_table import GATES
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sizing import Fit, SizeAdvice, SmallestSize
from tokenizer_lab.errors import listing
from tokenizer_lab.limits import readable_size
from tokenizer_lab.metrics.catalogue import Metric
from tokenizer_lab.views.checks import apart_from, exactly, if_applied, reasons

MEMORY = GATES["memory_mb"].metric
FLOPS = "FLOPs are 6 × (body + vocabulary × width) × tokens, which leaves out attention."
COLUMNS = {
    "vocab_size": Metric("Vocabulary size", ",.0f", "Special tokens included."),
    "traffic_cost": Metric("Traffic cost", ".4f", "Tokens per byte served, measured."),
    "training_flops": Metric("Training FLOPs", ".3e", f"Estimated. {FLOPS}"),
    "memory_mb": Metric("Memory, MB", ",.0f", "Estimated: weights, KV cache and tokenizer file."),
    "recommended": Metric("Recommended", "", "The cheapest to train that is filled and that fits."),
    "reached_size": Metric("Size reached", ",.0f", "Less than the size where merges run out."),
    "enough_text": Metric("Enough text", "", "Whether there is enough training text to judge it."),
}


def size_table(advice: SizeAdvice) -> list[dict[str, str]]:
    def cell(metric: Metric, value: float) -> str:
        return metric.show(value) if metric.style else "yes" if value else "no"

    return [
        {m.label: cell(m, getattr(row, key)) for key, m in COLUMNS.items()} for row in advice.rows
    ]


def which_size(advice: SizeAdvice, policy: Policy) -> str:
    """One sentence: the size to take, the next one up, and the scaling law."""
    best, above, limit = advice.best, advice.next_up, policy.memory_limit
    law = f"the scaling law of Tao et al., fitted on English, says {round(advice.law_size, -2):,}"
    if not best:
        return f"None of the usual sizes fits {exactly(MEMORY, limit or 0)}; {law}."
    within = "" if limit is None else f" within {exactly(MEMORY, limit)}"
    cheapest = f"the cheapest to train for this model and traffic{within}"
    parts = [f"Take {best.vocab_size:,} tokens, {cheapest}"]
    if not best.enough_text:
        parts = [f"On this little text, {best.vocab_size:,} tokens looks {cheapest}"]
    if above and above.reached_size < above.vocab_size:
        parts.append(
            f"the text fills only {above.reached_size:,} of the next size, {above.vocab_size:,}"
        )
    elif above:
        saved = 1 - above.traffic_cost / best.traffic_cost
        flops = above.training_flops / best.training_flops - 1
        parts.append(
            f"{above.vocab_size:,} would save {saved:.1%} of the tokens, for {abs(flops):.1%} "
            f"{'more' if flops > 0 else 'fewer'} training FLOPs and "
            f"{MEMORY.show(above.memory_mb - best.memory_mb)} more memory"
            + ("" if above.fits_memory else ", which is over the limit")
        )
    return f"{'; '.join([*parts, law])}."


def advice_notes(advice: SizeAdvice) -> list[str]:
    """Sentences that qualify `which_size`: too little text, or figures from a stand-in."""
    notes = []
    at_issue = [row for row in (advice.current, advice.best, advice.next_up) if row]
    lacking = [row for row in at_issue if not row.enough_text]
    if lacking := lacking or [row for row in advice.rows if not row.enough_text][:1]:
        needs = {row.vocab_size: readable_size(row.needed_bytes) for row in sorted(lacking)}
        notes.append(
            f"The training text, {readable_size(advice.text_bytes)}, is too little to judge "
            f"{listing(f'{size:,} tokens (needs {need})' for size, need in needs.items())}. More "
            "text would favour larger sizes."
        )
    judged = advice.answer and advice.answer.recipe
    if advice.best and judged and judged.vocab_size != advice.best.vocab_size:
        notes.append(
            f"Add text, or take {judged.vocab_size:,}, the best size that this text can judge."
        )
    if advice.stand_in:
        mix = "the same mix" if advice.stand_in.mix else "equal shares"
        notes.append(
            f"The figures on size are those of a stand-in, byte-level BPE on {mix}, and not this "
            "tokenizer's own."
        )
    return notes


def if_advice_applied(advice: SizeAdvice) -> str:
    """A warning that the advised size would not pass. Empty if it would, or is the size now."""
    answer, size = advice.answer, advice.answer and advice.answer.recipe.vocab_size
    is_news = answer and answer.unmet and size != advice.current.vocab_size
    return if_applied(answer.unmet, f"A size of {size:,}") if answer and is_news else ""


def about_current(advice: SizeAdvice) -> str:
    now = f"{advice.current.vocab_size:,} tokens"
    if not advice.best or advice.best.vocab_size == advice.current.vocab_size:
        is_advised = advice.best and advice.best.enough_text
        return f"It has {now}, as advised." if is_advised else f"It has {now}."
    cost = f"{abs(advice.extra_cost):.1%} {'more' if advice.extra_cost > 0 else 'less'} to train"
    who = "a stand-in of that size costs" if advice.stand_in else "costs"
    return f"At {now} it is {'far from' if advice.is_far else 'near'} the advice, and {who} {cost}."


def what_fits(policy: Policy, fit: Fit | None) -> str:
    if (limit := policy.memory_limit) is None:
        return "No memory limit is set."
    if not fit:
        return nothing_fits(policy.budget, limit)
    size = f"{fit.answer.recipe.vocab_size:,}, at {apart_from(MEMORY, fit.memory_mb, [limit])}"
    most = " The text gives no larger one." if fit.is_all_there_is else ""
    lead = f"The largest vocabulary that fits {exactly(MEMORY, limit)} is {size}.{most}"
    return f"{lead} {if_applied(fit.answer.unmet)}".strip()


def about_shrinking(size: int) -> str:
    return (
        f"Shrink it to {size:,} tokens, which fits: on the Adapt page, or with the prune command."
    )


def about_width(budget: Budget, is_the_bases: bool) -> str:
    whose = "the model's own" if is_the_bases else "the budget's"
    tied = "tied" if budget.tied_embeddings else "untied"
    return f"at {whose} width of {budget.width:,}, with {tied} embeddings"


def nothing_fits(budget: Budget, limit: float) -> str:
    needed = math.ceil(budget.memory_mb(1000, 50_000))  # A file takes under 50 bytes a token.
    return (
        f"No vocabulary fits {exactly(MEMORY, limit)}: the body and the KV cache alone take "
        f"{apart_from(MEMORY, budget.memory_mb(0, 0), [limit])}. A limit of {needed:,} MB would "
        "fit 1,000 tokens; or use fewer parameters, fewer bits a weight or a shorter context."
    )


def about_smallest(found: SmallestSize) -> str:
    if not found.found:
        return f"No vocabulary size passes with this mix. {' '.join(reasons(found.answer.unmet))}"
    lead = f"The smallest vocabulary that passes is {found.answer.recipe.vocab_size:,}."
    if found.to_pin:
        lead += (
            f" That holds only with equal shares at {found.to_pin.size:,} tokens pinned as "
            "the baseline, which would otherwise shrink with it."
        )
    return f"{lead} {if_applied(found.answer.unmet)}".strip()
