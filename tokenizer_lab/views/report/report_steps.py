"""What each of the report's steps says and shows, at every position of its slider."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from tokenizer_lab.analysis import by_group
from tokenizer_lab.analysis.examples import Example
from tokenizer_lab.analysis.more_text import TIMES
from tokenizer_lab.analysis.slots import UNOWNED, have_owners
from tokenizer_lab.decision.costs import costs
from tokenizer_lab.decision.evidence import Evidence, Stop, example_corpus
from tokenizer_lab.tokenizer.readable import extra_tokens
from tokenizer_lab.views.common.numbers import is_nil, share
from tokenizer_lab.views.common.sentences import capitalised, more_or_fewer
from tokenizer_lab.views.common.tokens import tokens_html
from tokenizer_lab.views.decide import searches
from tokenizer_lab.views.decide.next_step_words import step_sentence
from tokenizer_lab.views.decide.verdict_words import about_shrinking, headline
from tokenizer_lab.views.explore import desk_frames
from tokenizer_lab.views.report import plain
from tokenizer_lab.views.report.first_step import answer
from tokenizer_lab.views.report.report_bars import (
    Words,
    about_dashes,
    bars_of,
    corpora_with_bars,
)
from tokenizer_lab.views.ship import way_words

MOST_SHARES = 9
MOST_OWNERS = 4
MOST_MOVING_BARS = 5
SQUARES = 200
REST = "Other text"
OWN = "Your sentence"


def steps(evidence: Evidence) -> dict[str, Words]:
    """The steps that apply, by name and in order."""
    all_steps = {
        "answer": answer(evidence),
        "tokens": _tokens(evidence),
        "mix": _mix(evidence),
        "slots": _slots(evidence),
        "share": _share(evidence),
        "model": None if evidence.trade_off else _model(evidence),
        "traffic": _traffic(evidence),
        "advice": _advice(evidence),
    }
    return {
        name: {"terms": plain.definitions(step["title"], *step["lines"], step.get("labels", ""))}
        | step
        for name, step in all_steps.items()
        if step
    }


def _mix(evidence: Evidence) -> Words | None:
    """The step on the mix. None if the tokenizer's name, such as "70% Code", tells the mix."""
    candidate = evidence.verdict.trial.candidate
    trade_off = evidence.trade_off
    shares = {name: part for name, part in candidate.shares.items() if part}
    if len(shares) < 2 or (trade_off and trade_off.others_are_equal):
        return None
    totals = by_group.totals(shares, candidate.engine.collection.shown_groups)
    names = sorted(totals, key=lambda name: -totals[name])
    shown = {name: totals[name] for name in names[:MOST_SHARES]}
    if rest := names[MOST_SHARES:]:
        shown[f"{len(rest)} more"] = sum(totals[name] for name in rest)
    return {
        "title": "The tokenizer learned its tokens from this mix.",
        "lines": [f"The appendix lists all {len(shares)} shares, for rebuilding the tokenizer."],
        "data": {
            "bars": [[name, part, share(part), ""] for name, part in shown.items()],
            "scale": {"zero": 0},
        },
    }


def _sentence(corpus: str, example: Example, baseline: str) -> Words:
    before, now = example.counts
    was = f"({before} with {baseline})" if before != now else ""
    # Spaces are shown as spaces here, because the sign ␣ would need explaining.
    html = tokens_html(example.after, example.before, ids=False, space=" ")
    return {"label": f"{corpus}: {now} tokens", "was": was, "html": html}


def _tokens(evidence: Evidence) -> Words:
    examples = evidence.sentences
    baseline = plain.baseline_of(evidence.verdict.trial)
    if evidence.own_sentence:
        examples = {OWN: evidence.own_sentence} | examples
    has_cut_characters = any(group.is_broken for each in examples.values() for group in each.after)
    key = "Each box is a token."
    if has_cut_characters:
        key += " A dashed box is several tokens, and its small number says how many."
    differences = [n for each in examples.values() for n in extra_tokens(each.after, each.before)]
    if max(differences, default=0) > 0:
        key += f" Orange: more pieces than with {baseline}."
    if min(differences, default=0) < 0:
        key += f" Blue: fewer pieces than with {baseline}."
    shown = (
        "the same sentence in each language"
        if evidence.are_translations
        else "a sentence from each text"
    )
    return {
        "asked": f"Here is {'your sentence, and ' if evidence.own_sentence else ''}{shown}.",
        "title": "The model reads text in pieces, and each piece is one token.",
        "lines": [key],
        "terms": plain.definitions(baseline),  # Its title says what a token is.
        "sentences": [_sentence(name, each, baseline) for name, each in examples.items()],
    }


def _owners(evidence: Evidence) -> dict[str, Sequence[str]]:
    """The owners that get a colour, each with the corpora or scripts that it stands for."""
    (now, before) = evidence.slots
    subject = evidence.subject
    if evidence.trade_off and subject and have_owners(evidence.verdict.trial.comparison):
        shown = [*evidence.options.featured, *corpora_with_bars(evidence.verdict.trial)[::-1]]
        others = [name for name in dict.fromkeys(shown) if name not in subject.group]
        return {subject.what: subject.group} | {n: [n] for n in others[: MOST_OWNERS - 1]}
    names = [name for name in now + before if name not in UNOWNED]
    names.sort(key=lambda name: (-abs(now[name] - before[name]), -now[name]))
    collection = evidence.verdict.trial.candidate.engine.collection
    featured_scripts = set(map(collection.script_of, evidence.options.featured))
    names.sort(key=lambda name: name not in featured_scripts)
    return {name: [name] for name in names[:MOST_OWNERS]}


def _squares(
    slots: Counter[str], owners: Mapping[str, Sequence[str]], per_square: float
) -> list[Any]:
    """For each owner and for the rest: its label, and its squares."""
    slots_held = {owner: sum(slots[name] for name in names) for owner, names in owners.items()}
    parts = []
    total = 0
    for owner, count in [*slots_held.items(), (REST, slots.total() - sum(slots_held.values()))]:
        squares = round((total + count) / per_square) - round(total / per_square)
        parts.append([f"{owner} {count:,}", squares])
        total += count
    return parts


def _slots(evidence: Evidence) -> Words:
    trial = evidence.verdict.trial
    owners = _owners(evidence)
    (now, before) = evidence.slots
    title = f"There are only {now.total():,} slots for tokens."
    per_square = max(now.total(), before.total()) / SQUARES
    by_owner = have_owners(trial.comparison)
    for owner, names in list(owners.items())[:1]:
        holder = capitalised(owner) if by_owner else f"The {owner} script"
        held, was = (sum(side[name] for name in names) for side in (now, before))
        moved = f", {'up' if held > was else 'down'} from {was:,}" if held != was else ""
        title += f" {holder} holds {held:,}{moved}."
    owner_kind = "kind of text" if by_owner else "script"
    sides = {f"With {plain.baseline_of(trial)}": before, f"With {plain.name_of(evidence)}": now}
    return {
        "title": title,
        "lines": [
            f"A {owner_kind} with fewer slots is cut into more tokens. Each square stands for "
            f"about {per_square:,.0f} slots."
        ],
        "labels": " ".join(sides),
        "data": {"squares": [[n, _squares(side, owners, per_square)] for n, side in sides.items()]},
    }


def _share(evidence: Evidence) -> Words | None:
    if not (evidence.trade_off and evidence.subject):
        return None
    trial = evidence.verdict.trial
    what, group = evidence.subject
    stops, now, _ = evidence.trade_off
    owners = _owners(evidence)
    baseline = plain.baseline_of(trial)
    corpus = example_corpus(evidence.sentences)
    largest = max(group, key=trial.candidate.shares.__getitem__)
    # The bars stay the same at every stop, so they include the worst corpus at both extremes.
    hardest_hit = [stop.trial.worst["corpus"] for stop in (stops[-1], stops[0])]
    wanted = [largest, trial.worst["corpus"], corpus, *hardest_hit, *evidence.options.featured]
    names = corpora_with_bars(trial, wanted, most=MOST_MOVING_BARS)
    label = OWN if evidence.own_sentence else corpus

    def frame(stop: Stop) -> Words:
        squares = _squares(stop.slots, owners, max(each.slots.total() for each in stops) / SQUARES)
        outcome = plain.who_gains_and_loses(stop.trial.rows, names)
        return bars_of(stop.trial, names) | {
            "title": f"With {share(stop.percent / 100)} {what} in the mix, {outcome}.",
            "label": f"{what} in the mix: {share(stop.percent / 100)}",
            "squares": [["Slots", squares]],
            "sentence": _sentence(label, stop.example, baseline),
        }

    start = [stop.percent for stop in stops].index(now)
    frames = list(map(frame, stops))
    return {
        "title": frames[start]["title"],
        "lines": [f"Drag to give {what} more or less of the mix. The other texts share the rest."],
        "labels": f"slots mix {baseline}",
        "data": {"frames": frames, "start": start},
    }


def _model(evidence: Evidence) -> Words:
    trial = evidence.verdict.trial
    origin = trial.candidate.origin
    now, before = (side.memory.embeddings for side in costs(trial))
    change = f"{abs(now - before):,.0f} MB {'more' if now > before else 'less'}"
    training = way_words.training_needed(origin.ways) if origin else "a new training run"
    model = "the model that the appendix assumes"
    if origin and origin.shape:
        model = "the model that this tokenizer was made for"
    sides = {plain.baseline_of(trial): before, plain.name_of(evidence): now}
    return {
        "title": f"Its slots take {change if round(now - before) else 'the same'} memory.",
        "lines": [
            f"Each slot needs room in the model. The memory is estimated for {model}.",
            f"The model needs {training}.",
        ],
        "data": {
            "bars": [
                [capitalised(n), mb, f"{mb:,.0f} MB", "", None, None] for n, mb in sides.items()
            ],
            "scale": {"zero": 0},
        },
    }


def _traffic(evidence: Evidence) -> Words | None:
    if not (evidence.traffic and evidence.subject):
        return None
    trial = evidence.verdict.trial
    line = evidence.traffic
    if trial.candidate.is_shrunk and min(line.change(0), line.change(1)) >= 0:
        return None  # It is meant to save memory, so there is no saving in tokens to look for.
    what = evidence.subject.what
    parts = sorted({*(part / 100 for part in range(101)), round(line.share, 10)})

    def frame(part: float) -> Words:
        change = line.change(part)
        than = "as" if is_nil(change) else "than"
        result = f"{capitalised(more_or_fewer(change))} {than} with {plain.baseline_of(trial)}"
        result += plain.in_money(change, trial.policy)
        return {
            "label": f"{what} in the traffic: {share(part)}",
            "result": f"{result}.",
            "point": [part, change],
        }

    if_known = f"Your traffic has {share(line.share)} {what}."
    if_unknown = f"The traffic is not known yet, so {share(line.share)} {what} is an example."
    return {
        "title": searches.break_even(line, capitalised(plain.name_of(evidence)), what),
        "lines": [if_known if trial.policy.has_traffic else if_unknown],
        "labels": frame(0)["result"],
        "even": line.break_even,
        "ends": [f"No {what}", f"Only {what}"],
        "data": {"frames": list(map(frame, parts)), "start": parts.index(round(line.share, 10))},
    }


def _advice(evidence: Evidence) -> Words:
    """The verdict again, with the next step and what to expect with more text."""
    verdict = evidence.verdict
    trial = verdict.trial
    ranges = verdict.trial.ranges
    at_risk = [check.measure.corpus for check in trial.may_cross[:1] if check.measure.corpus]
    names = corpora_with_bars(trial, [*at_risk, *evidence.options.featured], most=4)
    key = "Bars: the change in tokens." + about_dashes(trial, names)
    if ranges:
        key += f" Outlines: what we expect with {TIMES} times the training text."
    result = f"{plain.overall(trial)} {about_shrinking(verdict)}".strip()
    lines = [result, f"Next step: {step_sentence(evidence.next_step, trial)}", key]
    outlines = desk_frames.outlines({name: ranges[name] for name in names if ranges})
    return {
        "title": headline(verdict),
        "lines": list(filter(None, lines)),
        "data": bars_of(trial, names) | {"ranges": outlines},
    }
