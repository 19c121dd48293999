"""What each of the report's steps says and shows, at every position of its slider."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tokenizer_lab.analysis.examples import Example
from tokenizer_lab.analysis.more_text import TIMES
from tokenizer_lab.analysis.slots import SPECIAL, have_owners
from tokenizer_lab.decision.costs import TrafficLine, costs
from tokenizer_lab.decision.evidence import Evidence, Stop
from tokenizer_lab.decision.gate_table import Question
from tokenizer_lab.decision.gates import Status
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.decision.verdict import Step, Verdict
from tokenizer_lab.errors import listing
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.views import adapting, checks, desk, plain, searches, sentences
from tokenizer_lab.views.numbers import amount, money, percent, roughly, share
from tokenizer_lab.views.sentences import capitalised, more_or_fewer
from tokenizer_lab.views.tokens import tokens_html

Words = dict[str, Any]  # What `report.html` lays out, and under "data" what `report.js` draws.
MOST_BARS, MOST_OWNERS, SQUARES = 7, 4, 200
REST = "Other text"
_LIMITED = {"memory_mb": "of memory", "first_token_ms": "to start a reply"}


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
        name: {"terms": plain.explained(step["title"], *step["lines"], step.get("labels", ""))}
        | step
        for name, step in made.items()
        if step
    }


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
    hidden = len(tried.rows) - len(names)
    shown = [
        c.gate for c in tried.checks if c.gate.metric == "change" and c.measure.corpus in names
    ]
    limits = sorted({gate.max for gate in shown if gate.max is not None})
    allowed = " or ".join(f"{100 * limit:.3g}%" for limit in limits)
    return (
        f"Change in tokens against {plain.baseline_of(tried)}."
        + (f" Dashes: the most that is allowed, {allowed}." if limits else "")
        + f" The appendix has all {len(tried.rows)} kinds of text." * (hidden > 0)
        + " ⚠ Some of that text is lost."
        * any("⚠" in bar[2] for bar in _bars(tried, names)["bars"])
    )


def _answer(evidence: Evidence) -> Words:
    found, name, asked = evidence.verdict, plain.name_of(evidence), plain.TOKENS
    tried, check, names = found.trial, found.obstacle, _shown(found.trial)
    why, lines = plain.reason(found), [_key(found.trial, names)]
    if check and not check.measure.gap and check.gate.metric not in plain.ON_TOKENS:
        meaning = f"{checks.name_of(check)}: {check.gate.kind.metric.meaning}"
        also = f"Also, {checks.in_brief(check)}. " * (why == plain.who_pays(tried.rows))
        lines.insert(0, also + meaning)
    if evidence.subject and name.endswith(f"% {evidence.subject.what}"):
        part, what = name.split(" ", 1)
        asked += f" Should {what} be {part} of the text that they are learned from?"
        lines += [
            "Part of the change comes from {1:,} slots in place of {0:,}.".format(*caution.figures)
            for caution in found.cautions
            if caution.concern is Concern.OTHER_SIZE
        ]
    title = f"{plain.stance(found, name)}: {why}."
    terms = plain.explained(title, *lines).removeprefix(plain.TOKENS)
    return {
        "asked": asked,
        "title": title,
        "lines": lines,
        "terms": terms,
        "data": _bars(tried, names),
    }


def _sentence(corpus: str, example: Example, baseline: str) -> Words:
    before, now = example.counts
    was = f"({before} with {baseline})" if before != now else ""
    # A space stays a space here, since its sign would need explaining.
    html = tokens_html(example.after, example.before, ids=False).replace("<i>␣</i>", " ")
    return {"label": f"{corpus}: {now} tokens", "was": was, "html": html}


def _tokens(evidence: Evidence) -> Words:
    examples, baseline = evidence.sentences, plain.baseline_of(evidence.verdict.trial)
    are_cut = any(group.is_broken for each in examples.values() for group in each.after)
    key = "Each box is a token" + ", and a dashed box as many as its small number says" * are_cut
    html = "".join(_sentence(*each, baseline)["html"] for each in examples.items())
    key += "." + f" Orange: more pieces than with {baseline}." * (' worse"' in html)
    key += " Blue: fewer pieces." * (' better"' in html)
    shown = (
        "the same sentence in each language"
        if evidence.are_translations
        else "a typical sentence of each text"
    )
    return {
        "asked": f"Here is {shown}.",
        "title": "The model reads text in pieces, and each piece is one token.",
        "lines": [key],
        "terms": plain.explained(baseline),  # Its title says what a token is.
        "sentences": [_sentence(name, each, baseline) for name, each in examples.items()],
    }


def _owners(evidence: Evidence) -> dict[str, Sequence[str]]:
    """The owners that get a colour, each with the corpora or scripts that it stands for."""
    (now, before), subject = evidence.slots, evidence.subject
    if evidence.trade_off and subject and have_owners(evidence.verdict.trial.comparison):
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
        f"There are only {now.total():,} slots for tokens.",
        max(now.total(), before.total()) / SQUARES,
    )
    for owner, names in list(owners.items())[:1]:
        held, was = (sum(side[name] for name in names) for side in (now, before))
        moved = f", {'up' if held > was else 'down'} from {was:,}" * (held != was)
        title += f" {capitalised(owner)} holds {held:,}{moved}."
    whose = "kind of text" if have_owners(tried.comparison) else "script"
    sides = {f"With {plain.baseline_of(tried)}": before, f"With {plain.name_of(evidence)}": now}
    return {
        "title": title,
        "lines": [
            f"A {whose} with fewer slots is cut into more tokens. Squares are slots, about "
            f"{per_square:,.0f} in each."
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
    owners, baseline = _owners(evidence), plain.baseline_of(tried)
    corpus = list(evidence.sentences)[min(1, len(evidence.sentences) - 1)]
    names = [name for name in _shown(tried, group[:1]) if name in (group[0], corpus, *owners)]

    def frame(stop: Stop) -> Words:
        squares = _squares(stop.slots, owners, max(each.slots.total() for each in stops) / SQUARES)
        return _bars(stop.trial, names) | {
            "title": f"At {share(stop.percent / 100)} {what}, {plain.who_pays(stop.trial.rows)}.",
            "label": f"{what} in the mix: {share(stop.percent / 100)}",
            "squares": [["Slots", squares]],
            "sentence": _sentence(corpus, stop.example, baseline),
        }

    start = [stop.percent for stop in stops].index(now)
    frames = list(map(frame, stops))
    return {
        "title": frames[start]["title"],
        "lines": ["Drag to try another share. The bars are the change in tokens."],
        "labels": f"slots mix {baseline}",
        "data": {"frames": frames, "start": start},
    }


def _model(evidence: Evidence) -> Words:
    tried = evidence.verdict.trial
    origin = tried.candidate.origin
    now, before = (side.memory.embeddings for side in costs(tried))
    change = f"{abs(now - before):,.0f} MB {'more' if now > before else 'less'}"
    asks = adapting.asks(origin.ways) if origin else "a new training run"
    model = "its own model" if origin and origin.shape else "the model that the appendix assumes"
    sides = {plain.baseline_of(tried): before, plain.name_of(evidence): now}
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
            "scale": {"zero": 0},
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
        said = f"{capitalised(more_or_fewer(change))} than with {plain.baseline_of(tried)}"
        if yearly:
            gap = money(float(f"{yearly * change:.2g}"), currency)
            said += f": about {gap} {'more' if change > 0 else 'less'} on {amount(yearly)} a year"
        return {
            "label": f"{what} in the traffic: {share(part)}",
            "result": f"{said}.",
            "point": [part, change],
        }

    pays = sentences.gains_and_pays(tried.rows)[1][:1]
    lines = [f"Whatever the traffic, {plain.needs(row)}." for row in pays]
    known = f"Your traffic has {share(line.share)} {what}."
    example = f"The traffic is not known yet, so {share(line.share)} is only an example."
    lines.append(known if tried.policy.has_traffic else example)
    return {
        "title": searches.break_even(line, capitalised(plain.name_of(evidence)), what),
        "lines": lines,
        "labels": frame(0)["result"],
        "even": line.break_even,
        "ends": [f"No {what}", f"Only {what}"],
        "data": {"frames": list(map(frame, parts)), "start": parts.index(round(line.share, 10))},
    }


def _advice(evidence: Evidence) -> Words:
    """The recommendation. Where it names another share, the picture and the range are of that."""
    found, subject, trade_off = evidence.verdict, evidence.subject, evidence.trade_off
    tried, name, lines = found.trial, plain.name_of(evidence), []
    title = f"{plain.stance(found, name)}."
    if subject and trade_off and (instead := trade_off.instead):
        tried, name = instead.answer, f"{share(instead.percent / 100)} {subject.what}"
        title += f" Try {name} instead."
        line = TrafficLine.of(tried, subject.group)
        pays = searches.break_even(line, "It", subject.what)
        lines = [f"That keeps every text within its limit. {pays}"]
    elif fits := _fits(found):
        lines = [fits]
    if tried is found.trial or found.step is Step.SET_TRAFFIC:
        text = roughly(found.needed_bytes or 1)
        step = plain.NEXT_STEPS.get(found.step, "See to what the appendix says about it.")
        lines.append(f"Next step: {step.format(size=found.new_size, text=text)}")
    ranges, shown = tried.ranges, _shown(tried)
    worst = max(ranges, key=lambda each: ranges[each][1], default=shown[-1])
    names = [each for each in _shown(tried, [worst]) if each in (worst, shown[0], shown[-1])]
    lines.append(_outlook(tried, name, worst) if ranges else _key(tried, names))
    outlines = desk.outlines({each: ranges[each] for each in names if ranges})
    return {"title": title, "lines": lines, "data": _bars(tried, names) | {"ranges": outlines}}


def _fits(found: Verdict) -> str:
    """What it takes of the limits on memory and on waiting, if it keeps them all."""
    worst = {check.gate: check for check in reversed(found.checks_on(Question.SIZE))}
    taken = [
        f"{checks.value_of(check)} {_LIMITED[gate.metric]} ({checks.limit_of(gate)})"
        for gate, check in worst.items()
        if gate.metric in _LIMITED
    ]
    keeps_all = taken and all(check.passes for check in worst.values())
    return f"By our estimate, the model takes {listing(taken)}." if keeps_all else ""


def _outlook(tried: Trial, name: str, worst: str) -> str:
    """What the bars and the outlines are, and whether the limits on each corpus would hold."""
    low, high = (percent(end, 0) for end in tried.ranges[worst])
    said = (
        f"Bars: the change in tokens with {name}. Outlines: our estimate after learning from "
        f"{TIMES} times the text, {low} to {high} for {worst}."
    )
    ahead = {check.with_more_text.status for check in tried.checks if check.gate.metric == "change"}
    if Status.FAIL in ahead:
        return f"{said} So more text would not help."
    if ahead == {Status.PASS}:
        return f"{said} So the limit should hold."
    return said + " So the limit may not hold." * bool(ahead)
