"""What a report shows beyond its verdict: sentences, slots, a share's stops and the traffic."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from tokenizer_lab.analysis import examples, slots, terms
from tokenizer_lab.analysis.audit import Audit, quick_audit
from tokenizer_lab.analysis.examples import Example
from tokenizer_lab.analysis.option_costs import OptionCost, option_costs
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.decision import sweep
from tokenizer_lab.decision.costs import TrafficLine
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.decision.verdict import Verdict
from tokenizer_lab.runtime import progress

STEP = 10  # Percent, between the slider's stops and the appendix's rows.
LAST_STOP = 90  # Percent. Toward 100 the others lose every slot, which would dwarf the rest.


class Stop(NamedTuple):
    """A real retrain at one share."""

    percent: float
    trial: Trial
    slots: Counter[str]  # As `Evidence.slots` has them.
    example: Example


class TradeOff(NamedTuple):
    """The share in question, swept."""

    swept: sweep.Sweep
    stops: list[Stop]
    now: float  # The candidate's own share, in percent.
    instead: sweep.Share | None  # A lower one that keeps every limit, but maybe that on traffic.


class Subject(NamedTuple):
    """The corpora whose share is in question, or else the one that gains most."""

    what: str
    group: list[str]


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    subject: Subject | None  # None with a single corpus.
    sentences: dict[str, Example]  # By corpus: one to start from, then those that pay most.
    are_translations: bool
    slots: tuple[
        Counter[str], Counter[str]
    ]  # Of both sides: by owner if both were trained here, else by script.
    trade_off: TradeOff | None  # Only where the lab can retrain it.
    traffic: TrafficLine | None
    option_costs: list[OptionCost]
    audit: Audit
    terms: list[dict[Any, Any]]

    @classmethod
    def of(cls, verdict: Verdict) -> "Evidence":
        tried = verdict.trial
        candidate, subject = tried.candidate, _subject(tried)
        sentences, are_translations = _sentences(tried)
        shown = list(sentences)[min(1, len(sentences) - 1)]
        trade_off = None
        if subject and candidate.live_recipe and sweep.groups(candidate.engine):
            trade_off = _trade_off(tried, subject, sentences[shown].text)
        progress.report(1, "Writing the report")
        with progress.muted():
            now, before = (_slots(side, tried.comparison) for side in tried.comparison)
            return cls(
                verdict,
                subject,
                sentences,
                are_translations,
                (now, before),
                trade_off,
                TrafficLine.of(tried, subject.group) if subject and not tried.is_baseline else None,
                option_costs(candidate),
                quick_audit(candidate),
                _terms(tried),
            )


def _subject(tried: Trial) -> Subject | None:
    candidate = tried.candidate
    if candidate.live_recipe and (what := sweep.in_question(*tried.comparison)):
        return Subject(what.removeprefix("all "), sweep.groups(candidate.engine)[what])
    name = min(tried.rows, key=lambda row: row["change"] or 0)["corpus"]
    return Subject(name, [name]) if len(tried.rows) > 1 else None


def _paying_first(tried: Trial) -> dict[str, float]:
    """Each corpus's change: those that pay, then those that gain, each with the largest first."""
    collection = tried.candidate.engine.collection

    def order(row: Any) -> tuple[bool, bool, float, float]:
        change, is_untrained = row["change"] or 0, row["corpus"] in collection.untrained
        is_stray = is_untrained and bool(tried.candidate.live_recipe)
        return is_stray, change < 0.005, -abs(change), -(row["premium"] or 0)

    return {row["corpus"]: row["change"] or 0 for row in sorted(tried.rows, key=order)}


def _sentences(tried: Trial) -> tuple[dict[str, Example], bool]:
    collection, changes = tried.candidate.engine.collection, _paying_first(tried)
    prose = [name for name in changes if collection.corpora[name].kind != "code"] or [*changes]
    first = terms.most_readable(collection)
    lead = next((name for name in prose if name != first), first)
    pivot = collection.pivots.get(lead)
    pivot = pivot if pivot in collection.corpora else None
    others = [name for name in prose if name != (pivot or first)]
    if same := [name for name in others if pivot and collection.pivots.get(name) == pivot][:2]:
        wanted = {name: changes[name] for name in (str(pivot), *same)}
        if found := examples.same_sentence(tried.comparison, wanted):
            return found, True
    texts = {name: collection.surveys[name].held_out for name in (pivot or first, *others[:2])}
    return {
        n: examples.typical_sentence(texts[n], tried.comparison, changes[n]) for n in texts
    }, False


def _slots(side: Candidate, comparison: Comparison) -> Counter[str]:
    if not slots.have_owners(comparison):
        return Counter(slots.scripts(side))
    return Counter(slots.owners(side, sampled=slots.is_sampled(comparison)))


def _trade_off(tried: Trial, subject: Subject, sentence: str) -> TradeOff:
    candidate, policy, recipe = tried.candidate, tried.policy, tried.candidate.live_recipe
    assert recipe
    swept = sweep.sweep(candidate.engine, policy, recipe, subject.group, STEP)
    now, stops = swept.walk.now, list[Stop]()
    points = {p: found for p, found in swept.points.items() if p <= LAST_STOP and p % STEP == 0}
    points[now] = tried
    for percent, found in sorted(points.items()):
        progress.report(len(stops) / len(points), "Filling in the report's slider")
        with progress.muted():
            example = Example.of(found.comparison, sentence)
            stops.append(Stop(percent, found, _slots(found.candidate, tried.comparison), example))
    instead = swept.edge if any(check.gate.metric == "change" for check in tried.unmet) else None
    if instead and instead.percent < now and not _stands_in_the_way(instead.answer):
        percent, safe = sweep.share_that_holds(swept) or instead
        return TradeOff(
            swept, stops, now, sweep.Share(percent, trial(policy, safe.candidate, ahead=True))
        )
    return TradeOff(swept, stops, now, None)


def _stands_in_the_way(tried: Trial) -> bool:
    return any(check.gate.metric != "traffic_cost" for check in tried.unmet)


def _terms(tried: Trial) -> list[dict[Any, Any]]:
    found = []
    for name in [name for name, change in _paying_first(tried).items() if change][:8]:
        if hits := terms.worst_hit(tried.comparison, name, most=3):
            found += hits.worst.assign(corpus=name).to_dict("records")
    return found[:9]
