"""The report's steps, in words for someone who has never heard of a token."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tokenizer_lab.analysis.examples import Example
from tokenizer_lab.analysis.more_text import TIMES
from tokenizer_lab.analysis.slots import SPECIAL
from tokenizer_lab.candidates import CURRENT, EQUAL_SHARES
from tokenizer_lab.decision.costs import costs
from tokenizer_lab.decision.evidence import Evidence, Stop
from tokenizer_lab.decision.gates import Status
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.decision.verdict import Outcome, Step, Verdict
from tokenizer_lab.views import adapting, checks, desk, searches, sentences, verdict
from tokenizer_lab.views.columns import Record
from tokenizer_lab.views.numbers import amount, money, percent, share
from tokenizer_lab.views.sentences import capitalised, more_or_fewer
from tokenizer_lab.views.tokens import tokens_html

Words = dict[str, Any]  # What `report.html` lays out, and under "data" what `report.js` draws.
MOST_BARS, MOST_OWNERS, SQUARES = 7, 4, 200
REST = "All else"
# A step explains each of these that it uses, by the pattern that finds it.
GLOSSARY = {
    r"token": "A language model reads text in pieces called tokens. Each costs time and money.",
    r"tokenizer": "A tokenizer cuts the text.",
    r"slot|vocabulary": "Its vocabulary has one slot for each different token.",
    r"\bmix": "The mix is the blend of text that the tokens are learned from.",
    r"traffic": "Traffic is the text that the model will serve.",
    r"baseline": "The baseline is what it is compared with.",
    r"\bgates?\b": "A gate is a limit to keep.",
    r"corp(us|ora)": "A corpus is one kind of text.",
}
_STANCES = {Outcome.REJECT: "Do not use {}", Outcome.RETUNE: "Do not use {} as it is"}


def steps(evidence: Evidence) -> dict[str, Words]:
    """The steps that apply, by name and in order."""
    made = {
        "answer": _answer(evidence),
        "tokens": _tokens(evidence),
        "slots": _slots(evidence),
        "share": _share(evidence),
        "model": None if evidence.trade_off else _model(evidence),
        "traffic": _traffic(evidence),
        "advice": _advice(evidence),
    }
    return {
        name: {"terms": explained(step["title"], *step["lines"], step.get("labels", ""))} | step
        for name, step in made.items()
        if step
    }


def explained(*texts: str) -> str:
    """The glossary's sentences for the terms that these texts use."""
    text = " ".join(texts).lower()
    return " ".join(said for term, said in GLOSSARY.items() if re.search(term, text))


def name_of(evidence: Evidence) -> str:
    """What the steps call the tokenizer: "70% Code" where that is the point, or its name."""
    tried, subject, trade_off = evidence.verdict.trial, evidence.subject, evidence.trade_off
    if trade_off and subject:
        before = sum(tried.baseline.shares.get(name, 0) for name in subject.group)
        if tried.baseline.recipe and abs(trade_off.now / 100 - before) > 0.005:
            return f"{share(trade_off.now / 100)} {subject.what}"
    name = tried.candidate.name
    return f"“{name}”" if name not in ("", CURRENT) else "this tokenizer"


def _baseline(tried: Trial) -> str:
    name = tried.baseline.name
    return "an even mix" if name == EQUAL_SHARES and not tried.baseline.files else f"“{name}”"


def _stance(found: Verdict, name: str) -> str:
    if not found.outcome or found.step is Step.PIN:
        return f"There is no verdict on {name} yet"
    if found.is_ready:
        return f"Go ahead with {name}"
    is_open = not found.obstacle or found.obstacle.status is Status.NOT_MEASURED
    return ("Do not commit to {} yet" if is_open else _STANCES[found.outcome]).format(name)


def _who(rows: Sequence[Record]) -> str:
    """The top gainer and the top payer, as a clause."""
    gains, pays = (
        [f"{r['corpus']} needs {more_or_fewer(r['change'])}" for r in side[:1]]
        for side in sentences.gains_and_pays(rows)
    )
    if gains and pays:
        return f"{gains[0]}, but {pays[0].removesuffix(' tokens')}"
    if gains or pays:
        return f"{(gains or pays)[0]}, and no text clearly {'pays' if gains else 'gains'}"
    return "no text clearly gains or pays"


def _shown(tried: Trial, also: Iterable[str] = ()) -> list[str]:
    """The corpora that get a bar: those that gain most, then those that pay most."""
    names = [row["corpus"] for row in sorted(tried.rows, key=lambda row: row["change"] or 0)]
    gains = min(max(len(sentences.gains_and_pays(tried.rows)[0]), 1), MOST_BARS // 2)
    wanted = list(dict.fromkeys([*also, *names[:gains], *names[::-1]]))[:MOST_BARS]
    return [name for name in names if name in wanted]


def _bars(tried: Trial, names: Sequence[str]) -> Words:
    rows = {row["corpus"]: row for row in tried.rows}
    shown = [rows[name] | {"change_low": None, "change_high": None} for name in names]
    return {"bars": desk.bars(shown, shown)}


def _key(tried: Trial, names: Sequence[str]) -> str:
    limit, hidden = tried.policy.change_limit, len(tried.rows) - len(names)
    return (
        f"Change in tokens against {_baseline(tried)}."
        + ("" if limit is None else f" Dashes: the limit, {100 * limit:.3g}%.")
        + f" The appendix has {hidden} more kinds of text." * (hidden > 0)
        + " ⚠ Some of that text is lost."
        * any("⚠" in bar[2] for bar in _bars(tried, names)["bars"])
    )


def _answer(evidence: Evidence) -> Words:
    found, name = evidence.verdict, name_of(evidence)
    tried, check, names = found.trial, found.obstacle, _shown(found.trial)
    why, lines, asked = _who(tried.rows), [], ""
    on_tokens = [each for each in tried.unmet if each.gate.metric in ("change", "traffic_cost")]
    if check and check not in on_tokens and all(each.measure.gap for each in on_tokens):
        why, lines = (
            checks.in_brief(check),
            [f"{checks.name_of(check)}: {check.gate.kind.metric.meaning}"],
        )
    elif tried.is_baseline:
        why = "it was compared only with itself"
    elif found.advice and not found.advice.current.enough_text and not check:
        why = "there is too little text to judge it"
    if evidence.subject and name.endswith(f"% {evidence.subject.what}"):
        part, what = name.split(" ", 1)
        asked = f"Should {what} be {part} of the text that a model's tokens are learned from?"
    return {
        "asked": asked,
        "title": f"{_stance(found, name)}: {why}.",
        "lines": [*lines, _key(tried, names)],
        "data": _bars(tried, names),
    }


def _sentence(corpus: str, example: Example, baseline: str) -> Words:
    before, now = example.counts
    was = f"({before} with {baseline})" if before != now else ""
    # A space stays a space here, since its sign would need explaining.
    html = tokens_html(example.after, example.before, ids=False).replace("<i>␣</i>", " ")
    return {"label": f"{corpus}: {now} tokens", "was": was, "html": html}


def _tokens(evidence: Evidence) -> Words:
    examples, baseline = evidence.sentences, _baseline(evidence.verdict.trial)
    are_cut = any(group.is_broken for each in examples.values() for group in each.after)
    key = "Each box is a token." + " A small number counts the tokens in a dashed box." * are_cut
    if any(len(set(each.counts)) > 1 for each in examples.values()):
        key += " Orange boxes mean extra tokens, and blue ones fewer."
    shown = (
        "the same sentence in each language"
        if evidence.are_translations
        else "a typical sentence of each text"
    )
    return {
        "asked": f"Here is {shown}.",
        "title": "The model reads text in pieces, and each piece is one token.",
        "lines": [key],
        "terms": explained(baseline),  # Its title says what a token is.
        "sentences": [_sentence(name, each, baseline) for name, each in examples.items()],
    }


def _owners(evidence: Evidence) -> dict[str, Sequence[str]]:
    """The owners that get a colour, each with the corpora or scripts that it stands for."""
    (now, before), subject = evidence.slots, evidence.subject
    if evidence.trade_off and subject:
        others = [n for n in _shown(evidence.verdict.trial)[::-1] if n not in subject.group]
        return {subject.what: subject.group} | {n: [n] for n in others[: MOST_OWNERS - 1]}
    names = [name for name in now + before if name != SPECIAL and not name.startswith("(")]
    names.sort(key=lambda name: (-abs(now[name] - before[name]), -now[name]))
    return {name: [name] for name in names[:MOST_OWNERS]}


def _squares(
    slots: Counter[str], owners: Mapping[str, Sequence[str]], per_square: float
) -> list[Any]:
    """For each owner and for the rest: its label, and its squares."""
    held = {owner: sum(slots[name] for name in names) for owner, names in owners.items()}
    parts, total = [], 0
    for owner, count in [*held.items(), (REST, slots.total() - sum(held.values()))]:
        squares = round((total + count) / per_square) - round(total / per_square)
        parts.append([f"{owner} {count:,}", squares])
        total += count
    return parts


def _slots(evidence: Evidence) -> Words:
    tried, owners, (now, before) = evidence.verdict.trial, _owners(evidence), evidence.slots
    title, per_square = (
        f"There are only {now.total():,} slots.",
        max(now.total(), before.total()) / SQUARES,
    )
    for owner, names in list(owners.items())[:1]:
        held, was = (sum(side[name] for name in names) for side in (now, before))
        moved = f", {'up' if held > was else 'down'} from {was:,}" * (held != was)
        title += f" {owner} holds {held:,}{moved}."
    whose = "kind of text" if tried.candidate.live_recipe else "script"
    sides = {f"With {_baseline(tried)}": before, f"With {name_of(evidence)}": now}
    return {
        "title": title,
        "lines": [
            f"A {whose} with fewer slots is cut into more tokens. Each square is about "
            f"{per_square:,.0f} slots."
        ],
        "labels": " ".join(sides),
        "data": {"squares": [[n, _squares(side, owners, per_square)] for n, side in sides.items()]},
    }


def _share(evidence: Evidence) -> Words | None:
    if not (evidence.trade_off and evidence.subject):
        return None
    tried, (what, group), (_, stops, now, _) = (
        evidence.verdict.trial,
        evidence.subject,
        evidence.trade_off,
    )
    owners, baseline = _owners(evidence), _baseline(tried)
    corpus = list(evidence.sentences)[min(1, len(evidence.sentences) - 1)]
    names = [name for name in _shown(tried, group[:1]) if name in (group[0], corpus, *owners)]

    def frame(stop: Stop) -> Words:
        squares = _squares(stop.slots, owners, max(each.slots.total() for each in stops) / SQUARES)
        return _bars(stop.trial, names) | {
            "title": f"At {share(stop.percent / 100)} {what}, {_who(stop.trial.rows)}.",
            "label": f"{what} in the mix: {share(stop.percent / 100)}",
            "squares": [["Slots", squares]],
            "sentence": _sentence(corpus, stop.example, baseline),
        }

    start = [stop.percent for stop in stops].index(now)
    frames = list(map(frame, stops))
    return {
        "title": frames[start]["title"],
        "lines": [],
        "labels": "tokens slots mix",
        "data": {"frames": frames, "start": start},
    }


def _model(evidence: Evidence) -> Words:
    tried = evidence.verdict.trial
    origin, budget = tried.candidate.origin, tried.policy.budget
    now, before = (side.memory.embeddings for side in costs(tried))
    change = f"{abs(now - before):,.0f} MB {'more' if now > before else 'less'}"
    asks = adapting.asks(origin.ways) if origin else "a new training run"
    model = (
        "its own model"
        if origin and origin.shape
        else f"a model of {amount(budget.body_millions * 1e6)} parameters"
    )
    sides = {_baseline(tried): before, name_of(evidence): now}
    return {
        "title": f"Its slots take {change if round(now - before) else 'the same'} memory.",
        "lines": [
            f"Each slot needs room in the model. This is estimated for {model}.",
            "The model works as it is." if asks == "nothing" else f"The model needs {asks}.",
        ],
        "data": {
            "bars": [
                [capitalised(n), mb, f"{mb:,.0f} MB", "", None, None] for n, mb in sides.items()
            ],
            "scale": {"zero": 0, "rule": None},
        },
    }


def _traffic(evidence: Evidence) -> Words | None:
    if not (evidence.traffic and evidence.subject):
        return None
    tried, line, what = evidence.verdict.trial, evidence.traffic, evidence.subject.what
    yearly, currency = tried.policy.yearly_money, tried.policy.budget.currency
    parts = sorted({*(part / 100 for part in range(101)), round(line.share, 10)})

    def frame(part: float) -> Words:
        change = line.change(part)
        said = f"{more_or_fewer(change).capitalize()} than with {_baseline(tried)}"
        if yearly:
            gap = money(float(f"{yearly * change:.2g}"), currency)
            said += f": about {gap} a year {'more' if change > 0 else 'less'}"
        return {
            "label": f"{what} in the traffic: {share(part)}",
            "result": f"{said}.",
            "point": [part, change],
        }

    pays = sentences.gains_and_pays(tried.rows)[1][:1]
    lines = [
        f"Whatever the traffic, {r['corpus']} needs {more_or_fewer(r['change'])}." for r in pays
    ]
    lines += [f"Your traffic has {share(line.share)} {what}."] * tried.policy.has_traffic
    return {
        "title": searches.break_even(line, capitalised(name_of(evidence)), what),
        "lines": lines,
        "labels": frame(0)["result"],
        "even": line.break_even,
        "ends": [f"No {what}", f"Only {what}"],
        "data": {"frames": list(map(frame, parts)), "start": parts.index(round(line.share, 10))},
    }


def _advice(evidence: Evidence) -> Words:
    found, subject, trade_off = evidence.verdict, evidence.subject, evidence.trade_off
    tried, name, nearest = found.trial, name_of(evidence), evidence.nearest
    title, lines = f"{_stance(found, name)}.", [f"Next step: {verdict.next_step(found)}"]
    if subject and trade_off and (edge := trade_off.edge):
        most, kept = share(edge.percent / 100), "That keeps every text within its limit"
        if nearest:
            safe = share(sum(nearest.candidate.shares[each] for each in subject.group))
            most, kept = safe, f"{kept}, with more text too. {most} does so only on today's text"
        elif any(check.gate.metric == "change" for check in edge.answer.may_cross):
            kept += ", but only on today's text"
        title, lines = f"{title} Keep {subject.what} at {most} or less.", [f"{kept}.", *lines]
    elif nearest:
        lines.append(verdict.about_nearest(nearest))
    ranges, shown = tried.ranges, _shown(tried)
    worst = max(ranges, key=lambda each: ranges[each][1], default=shown[-1])
    names = [each for each in _shown(tried, [worst]) if each in (worst, shown[0], shown[-1])]
    outlook = _outlook(tried, name, worst) if ranges else _key(tried, names)
    outlines = desk.outlines({each: ranges[each] for each in names if ranges})
    data = _bars(tried, names) | {"ranges": outlines}
    return {"title": title, "lines": [*lines, outlook], "data": data}


def _outlook(tried: Trial, name: str, worst: str) -> str:
    """Whether the answer holds with more text, and what the outlines are."""
    ahead = [check.with_more_text for check in tried.unmet if check.measure.more_text]
    holds = f"Learning from more text should keep {name} within the limits on tokens."
    if any(check.status is Status.FAIL for check in ahead):
        holds = f"Learning from more text would not save {name}."
    elif ahead or tried.may_cross:
        holds = "Learning from more text may change this answer."
    low, high = (percent(end, 0) for end in tried.ranges[worst])
    return f"{holds} Outlines: tokens expected with {TIMES} times as much, {low} to {high} for {worst}."
