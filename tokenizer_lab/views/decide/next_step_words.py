"""The step after a verdict, in words."""

from tokenizer_lab.analysis.more_text import TIMES
from tokenizer_lab.candidates import Candidate, Way
from tokenizer_lab.decision.gates import Check, Gap, Status
from tokenizer_lab.decision.next_step import Action, NextStep
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.errors import listing
from tokenizer_lab.limits import readable_size
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.common.numbers import roughly
from tokenizer_lab.views.decide import checks

_UNBEATEN = "No mix that the lab tried does better and still meets the limits."
_FIXED_SENTENCES = {
    Action.SET_GATES: "Set the limits that the tokenizer must keep.",
    Action.SET_TRAFFIC: "Set the traffic, which is how much of each text you will serve. The "
    "lab can then search for a mix that suits it.",
    Action.PIN: "Pin the tokenizer that this one should replace.",
    Action.ADAPT: "Try other numbers of slots on the Adapt page, which checks each number "
    "against the limits.",
}


def step_sentence(step: NextStep, trial: Trial) -> str:
    """The next step as a sentence or two. `trial` is the verdict's trial."""
    match step:
        case NextStep(Action.MEASURE, check=Check() as check):
            return _to_measure(check, trial)
        case NextStep(Action.TRAIN_ON_IT, check=Check() as check):
            return f"Add training text for {check.measure.corpus}, which has none."
        case NextStep(Action.USE, Trial() as proposal):
            return _to_use(step, proposal, trial)
        case NextStep(Action.LOOSEN, Trial() as proposal):
            return _to_loosen(step, proposal, trial)
        case NextStep(Action.KEEP_BASELINE, Trial() as baseline):
            kept = baseline.candidate.name or baseline.baseline.name
            return f"Keep the baseline, “{kept}”. {_why_keep_the_baseline(step, trial)}"
        case NextStep(Action.SHRINK):
            return f"Shrink it to {step.size:,} slots, which fits the memory limit."
        case NextStep(Action.ADD_TEXT):
            return _to_add_text(trial)
        case NextStep(Action.EXPORT):
            return _to_export(trial)
    return _FIXED_SENTENCES[step.action]


def proposed_change(proposal: Trial, trial: Trial) -> str:
    """How the proposal differs, such as "8,192 slots and the best mix found". May be empty."""
    new = proposal.candidate
    old = trial.candidate
    if not (new.recipe and old.recipe):
        return ""
    parts = []
    if new.recipe.algorithm != old.recipe.algorithm:
        parts.append(new.recipe.traits.label)
    if new.size != old.size:
        parts.append(f"{new.size:,} slots")
    if any(abs(share - old.shares.get(name, 0)) > 1e-6 for name, share in new.shares.items()):
        parts.append("the best mix found")
    return listing(parts)


def _to_use(step: NextStep, proposal: Trial, trial: Trial) -> str:
    lines = [f"Use {proposed_change(proposal, trial)}, which {_promise(proposal)}."]
    if step.check:
        lines.append(
            f"At {step.size:,} slots, no mix that the lab tried passes. With the closest mix, "
            f"{checks.in_brief(step.check)}."
        )
    if (extra_slots := proposal.candidate.size - trial.candidate.size) > 0:
        memory = trial.policy.budget.embedding_mb(extra_slots)
        lines.append(f"The extra slots take an estimated {memory:,.0f} MB of the model's memory.")
    return " ".join(lines)


def _why_keep_the_baseline(step: NextStep, trial: Trial) -> str:
    if not trial.candidate.live_recipe:
        return "It meets the limits."
    if not step.check:
        return _UNBEATEN
    return (
        f"{_UNBEATEN} The closest has {step.size:,} slots, and with it "
        f"{checks.in_brief(step.check)}."
    )


def _promise(proposal: Trial) -> str:
    if due := listing(dict.fromkeys(map(checks.name_in_sentence, proposal.unmet))):
        keeps = f"meets every limit that is known ({due} has yet to be measured)"
    elif proposal.may_cross:
        keeps = "meets every limit on this text"
    else:
        keeps = "meets every limit"
    return f"{keeps} and needs {sentences.overall_change(proposal)}"


def _to_loosen(step: NextStep, proposal: Trial, trial: Trial) -> str:
    limits = [
        f"{checks.gate_name(gate)} to {checks.limit_of(gate)}" for gate in step.looser.values()
    ]
    sentence = (
        f"Nothing that the lab tried meets every limit. Loosen {listing(limits, len(limits))}"
    )
    if other := proposed_change(proposal, trial):
        return f"{sentence}, and use {other}."
    return f"{sentence}."


def _to_measure(check: Check, trial: Trial) -> str:
    name = checks.name_in_sentence(check)
    if check.measure.gap is Gap.CORPUS_OFF:
        corpus = check.measure.corpus or listing(trial.policy.absent_traffic, 2)
        return checks.to_bring_back(corpus)
    if check.status is Status.TOO_CLOSE:
        return f"Add {check.gate.kind.narrowed_by} to narrow the interval of {name}."
    return checks.to_measure(check) or f"Remove the gate on {name}."


def _to_add_text(trial: Trial) -> str:
    collection = trial.candidate.engine.collection
    trained = [name for name, share in trial.candidate.shares.items() if share]
    now = sum(collection.surveys[name].text_bytes for name in trained)
    return (
        "Every mix that the lab tried could cross a limit with more text. To see whether that "
        f"happens, give each corpus in the mix {TIMES} times as much text. That means adding about "
        f"{roughly((TIMES - 1) * now)} in all."
    )


def _to_finish(candidate: Candidate) -> str:
    collection = candidate.engine.collection
    if not (candidate.live_recipe and any(each.full_size for each in collection.corpora.values())):
        return "Export this tokenizer, and make it final."
    sample = readable_size(candidate.engine.training_text.total_bytes)
    return (
        f"Export this tokenizer. It learned from a sample of {sample}. To train the final one on "
        "more text, give the export's mix.csv to your data team."
    )


def _to_export(trial: Trial) -> str:
    candidate = trial.candidate
    if trial.is_baseline and not trial.passes:
        if not candidate.live_recipe:
            return "Keep it, or judge another tokenizer against it."
        return f"Keep it and export it. {_UNBEATEN}"
    ways = candidate.origin.ways if candidate.is_adapted and candidate.origin else ()
    if not ways or ways[-1] is Way.KEEP:
        return _to_finish(candidate)
    sentence = "Export it, and fit the model to the new tokenizer as the export's README explains."
    return f"{sentence} Then train the model further." if Way.EXTEND in ways else sentence
