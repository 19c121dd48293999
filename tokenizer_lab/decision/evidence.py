"""What a report shows beyond its verdict: sentences, slots, a share's stops and the traffic."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tokenizer_lab.analysis import examples, slots, terms
from tokenizer_lab.analysis.audit import Audit, quick_audit
from tokenizer_lab.analysis.examples import Example
from tokenizer_lab.analysis.option_costs import OptionCost, option_costs
from tokenizer_lab.analysis.walk import Walk
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.decision import sweep
from tokenizer_lab.decision.costs import TrafficLine
from tokenizer_lab.decision.next_step import NextStep, next_step
from tokenizer_lab.decision.trial import Trial, trials
from tokenizer_lab.decision.verdict import Verdict
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.metrics.replay import MOST_RETRAINS_AT_ONCE
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.pool import Pool

# The slider's shares, in percent. Toward 100 the others lose every slot, which dwarfs the rest.
STOPS = (0, 10, 30, 50, 70, 90)
# What fits on one step of the report.
MOST_FEATURED = 4
LONGEST_TITLE = 100
LONGEST_SENTENCE = 200


@dataclass(frozen=True)
class ReportOptions:
    """What the user chooses for a report."""

    title: str = ""
    featured: Sequence[str] = ()  # The names of the corpora to show first.
    sentence: str = ""
    locked: Sequence[str] = ()  # The corpora whose shares the next step must keep.

    def check(self, collection: Collection) -> None:
        for name in self.featured:
            if name not in collection.corpora:
                raise unknown_name("corpus", name, collection.corpora)
        if len(self.featured) > MOST_FEATURED:
            raise LabError(f"A report has room to feature {MOST_FEATURED} corpora. Choose fewer.")
        if len(self.title) > LONGEST_TITLE or len(self.sentence) > LONGEST_SENTENCE:
            raise LabError(
                f"A report has room for a title of {LONGEST_TITLE} characters and a sentence of "
                f"{LONGEST_SENTENCE}. Shorten whichever is too long."
            )


class Stop(NamedTuple):
    """A real retrain at one share."""

    percent: float
    trial: Trial
    slots: Counter[str]  # As `Evidence.slots` has them.
    example: Example


class TradeOff(NamedTuple):
    """The share in question, at each of the slider's stops."""

    stops: list[Stop]
    now: float  # The candidate's own share, in percent.
    others_are_equal: bool  # Whether the others have equal shares, so this share describes the mix.


class Subject(NamedTuple):
    """The corpora whose share is in question, or else the one that gains most."""

    what: str
    group: list[str]


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    options: ReportOptions
    next_step: NextStep
    subject: Subject | None  # None with a single corpus.
    sentences: dict[str, Example]  # By corpus: one to start from, then those that are featured.
    own_sentence: Example | None
    are_translations: bool
    # Each side's slots, counted by owner if both sides were trained here, and else by script.
    slots: tuple[Counter[str], Counter[str]]
    trade_off: TradeOff | None  # Only where the lab can retrain it.
    traffic: TrafficLine | None
    option_costs: list[OptionCost]
    audit: Audit
    terms: list[dict[Any, Any]]

    @classmethod
    def of(cls, verdict: Verdict, options: ReportOptions) -> "Evidence":
        trial = verdict.trial
        candidate = trial.candidate
        subject = _subject(trial)
        changes = _changes_to_show(trial, options.featured)
        sentences, are_translations = _sentences(trial, changes, options.featured)
        own_sentence = (
            Example.of(trial.comparison, options.sentence) if options.sentence.strip() else None
        )
        with progress.step(0, 3, "Step 1 of 3, finding what to recommend"):
            step = next_step(verdict, options.locked)
        trade_off = None
        if subject and candidate.live_recipe and sweep.groups(candidate.engine):
            text = options.sentence if own_sentence else sentences[example_corpus(sentences)].text
            with progress.step(1, 3, "Step 2 of 3, the report's slider"):
                trade_off = _trade_off(trial, subject, text)
        progress.report(2 / 3, "Step 3 of 3, writing the report")
        with progress.muted():
            now, before = (_slots(side, trial.comparison) for side in trial.comparison)
            return cls(
                verdict,
                options,
                step,
                subject,
                sentences,
                own_sentence,
                are_translations,
                (now, before),
                trade_off,
                TrafficLine.of(trial, subject.group) if subject and not trial.is_baseline else None,
                option_costs(candidate),
                quick_audit(candidate),
                _terms(trial, changes),
            )


def example_corpus(sentences: dict[str, Example]) -> str:
    """The corpus whose sentence follows the slider: the first after the one to start from."""
    return list(sentences)[min(1, len(sentences) - 1)]


def _subject(trial: Trial) -> Subject | None:
    candidate = trial.candidate
    if candidate.live_recipe and (what := sweep.most_moved_group(*trial.comparison)):
        return Subject(what.removeprefix("all "), sweep.groups(candidate.engine)[what])
    name = min(trial.rows, key=lambda row: row["change"] or 0)["corpus"]
    return Subject(name, [name]) if len(trial.rows) > 1 else None


def _changes_to_show(trial: Trial, featured: Sequence[str]) -> dict[str, float]:
    """Each corpus's change. The featured corpora come first, then those that change most."""
    collection = trial.candidate.engine.collection

    def order(row: Any) -> tuple[bool, float, float]:
        is_only_scored = row["corpus"] in collection.untrained and bool(trial.candidate.live_recipe)
        return is_only_scored, -abs(row["change"] or 0), -(row["premium"] or 0)

    changes = {row["corpus"]: row["change"] or 0 for row in sorted(trial.rows, key=order)}
    return {name: changes[name] for name in featured} | changes


def _sentences(
    trial: Trial, changes: dict[str, float], featured: Sequence[str]
) -> tuple[dict[str, Example], bool]:
    """A sentence to start from and some others, and whether they are translations."""
    collection = trial.candidate.engine.collection
    prose = (
        [*featured] or [n for n in changes if collection.corpora[n].kind != "code"] or [*changes]
    )
    count = len(featured) or 2
    most_readable = terms.most_readable(collection)
    lead = next((name for name in prose if name != most_readable), most_readable)
    pivot = collection.pivots.get(lead)
    pivot = pivot if pivot in collection.corpora else None
    others = [name for name in prose if name != (pivot or most_readable)]
    parallel = [name for name in others if pivot and collection.pivots.get(name) == pivot][:count]
    if parallel and set(featured) <= {*parallel, pivot}:
        wanted = {name: changes[name] for name in (str(pivot), *parallel)}
        if translations := examples.same_sentence(trial.comparison, wanted):
            return translations, True
    texts = {
        name: collection.surveys[name].held_out
        for name in (pivot or most_readable, *others[:count])
    }
    typical = {
        name: examples.typical_sentence(text, trial.comparison, changes[name])
        for name, text in texts.items()
    }
    return typical, False


def _slots(side: Candidate, comparison: Comparison) -> Counter[str]:
    if not slots.have_owners(comparison):
        key = "scripts", side.key
        return Counter(side.engine.cache.get(key, lambda: dict(Counter(slots.scripts(side)))))
    return Counter(slots.owners(side, sampled=slots.is_sampled(comparison)))


def _trade_off(trial: Trial, subject: Subject, sentence: str) -> TradeOff:
    engine = trial.candidate.engine
    recipe = trial.candidate.live_recipe
    assert recipe
    walk = Walk.of(engine, recipe, subject.group)
    percents = [percent for percent in STOPS if abs(percent - walk.now) > 1e-6]

    def stop_at(percent: float) -> Stop:
        point = trial
        if percent != walk.now:
            candidate = Candidate(engine, walk.at(percent))
            _ = candidate.scores  # Scored by itself, it keeps its merges for the lines below.
            [point] = trials(engine, trial.policy, [walk.at(percent)], "Retraining")
        slots_held = _slots(point.candidate, trial.comparison)
        return Stop(percent, point, slots_held, Example.of(point.comparison, sentence))

    pool = Pool(most_threads=MOST_RETRAINS_AT_ONCE)
    stops = list(pool.map(stop_at, sorted([*percents, walk.now]), "Retraining at each share"))
    among_equals = engine.shares(Walk.of(engine, Recipe(), subject.group).at(walk.now))
    others_are_equal = all(
        math.isclose(among_equals[name], share, abs_tol=1e-6) for name, share in walk.shares.items()
    )
    return TradeOff(stops, walk.now, others_are_equal)


def _terms(trial: Trial, changes: dict[str, float]) -> list[dict[Any, Any]]:
    worst_terms = []
    for name in sorted(filter(changes.get, changes), key=lambda name: -changes[name])[:8]:
        if hits := terms.worst_hit(trial.comparison, name, most=3):
            worst_terms += hits.worst.assign(corpus=name).to_dict("records")
    return worst_terms[:9]
