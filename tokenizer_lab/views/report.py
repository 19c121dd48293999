"""The report: one HTML file without scripts, which opens offline and prints."""

import datetime
import json
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import jinja2
from markupsafe import Markup

from tokenizer_lab.analysis import examples, terms
from tokenizer_lab.decision import sweep as sweeps
from tokenizer_lab.decision.assessment import Assessment
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.probe import results
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.runtime.versions import versions
from tokenizer_lab.tokenizer.caution import Concern
from tokenizer_lab.views import (
    decision,
    gate_chart,
    numbers,
    searches,
    sentences,
    sizes,
    tokens,
    tradeoffs,
    verdict,
)
from tokenizer_lab.views.cautions import worded
from tokenizer_lab.views.columns import Record

BESIDE = {  # Cautions that are repeated beside the figures that they are about.
    "lost": (Concern.UNKNOWN_TOKENS, Concern.LOST_TEXT),
    "probe": (Concern.LITTLE_PROBE_TEXT, Concern.FEW_PROBE_STEPS),
    "downstream": (Concern.OTHER_TEXT,),
}
CHART_WIDTH, CHART_HEIGHT = 560, 260


def report_html(engine: Engine, found: Assessment, title: str) -> str:
    policy, subject, rows = found.policy, found.trial.subject, found.trial.rows
    words = verdict.verdict_of(found)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tokenizer_lab.views", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"percent": numbers.percent, "amount": numbers.amount}
    environment.globals |= {"decision": decision, "sentences": sentences, "sizes": sizes}
    environment.globals |= {"verdicts": verdict, "gate_chart": gate_chart}
    return environment.get_template("report.html").render(
        name=title,
        date=datetime.date.today().isoformat(),
        found=found,
        verdict=words,
        recommendation=verdict.recommendation(found),
        collection=engine.collection,
        bars=_bars(rows, policy.change_limit),
        lossy=results.lossy(engine, subject, found.baseline),
        notes={
            topic: worded(c for c in found.cautions if c.concern in concerns)
            for topic, concerns in BESIDE.items()
        },
        limit=policy.change_limit,
        curve=None if policy.origin else _curve(engine, policy, subject),
        example=_example(engine, subject, found.baseline, rows),
        terms=_terms(engine, subject, found.baseline, rows),
        assumptions=[
            (f.metadata["label"], getattr(policy.budget, f.name)) for f in fields(policy.budget)
        ],
        corpora=_corpora(engine, policy, rows),
        credits=sorted({c.credit for c in engine.collection.corpora.values() if c.credit}),
        recipe=json.dumps(engine.settled(subject).written(), ensure_ascii=False)
        if isinstance(subject, Recipe)
        else None,
        digest=engine.tokenizer(subject).digest,
        versions=versions(),
        raised_key=tokens.RAISED_KEY,
        split_key=tokens.SPLIT_KEY,
        css=Markup(tokens.CSS + gate_chart.CSS),
    )


def _bars(rows: Sequence[Record], limit: float | None) -> dict[str, Any]:
    """Positions in percent of the chart's width."""
    changes = {row["corpus"]: row["change"] or 0.0 for row in rows}
    low, high = min(0, limit or 0, *changes.values()), max(0.01, limit or 0, *changes.values())

    def place(value: float) -> float:
        return round(100 * (value - low) / (high - low), 2)

    return {
        "zero": place(0),
        "limit": None if limit is None else place(limit),
        "rows": [
            {
                "name": name,
                "change": change,
                "left": place(min(change, 0)),
                "width": abs(place(change) - place(0)),
            }
            for name, change in sorted(changes.items(), key=lambda item: -item[1])
        ],
    }


def _curve(engine: Engine, policy: Policy, subject: Subject) -> dict[str, Any] | None:
    """A sweep of the code share, else of the largest corpus, as SVG coordinates."""
    recipe = subject if isinstance(subject, Recipe) else policy.baseline(engine, subject)
    if not isinstance(recipe, Recipe) or not (choices := sweeps.groups(engine)):
        return None
    shares = engine.shares(recipe)
    codes = [
        what
        for what, group in choices.items()
        if engine.collection.corpora[group[0]].kind == "code"
    ]
    what = codes[0] if codes else max(choices, key=lambda what: shares[choices[what][0]])
    found = sweeps.sweep(engine, policy, recipe, choices[what], sweeps.usual_step(recipe))
    low, high = tradeoffs.shown_range(found.points, policy.change_limit)

    def y(value: float) -> float:
        return round(CHART_HEIGHT * (high - value) / (high - low), 1)

    series = tradeoffs.changes_by_corpus(found.points)
    worst = max(engine.collection.trainable, key=lambda n: series[n][len(found.points) * 3 // 4])
    tick = next(t for t in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 5, 100) if (high - low) / t <= 8)
    return {
        "what": what,
        "worst": worst,
        "conclusion": " ".join(
            [searches.about_sweep(found, what), *searches.sweep_notes(found, policy)]
        ),
        "width": CHART_WIDTH,
        "height": CHART_HEIGHT,
        "lines": [
            {
                "kind": "varied"
                if name in choices[what]
                else "worst"
                if name == worst
                else "other",
                "points": " ".join(
                    f"{CHART_WIDTH * p / 100:.1f},{y(v)}"
                    for p, v in zip(found.points, values, strict=True)
                ),
            }
            for name, values in series.items()
        ],
        "ticks": [(i * tick, y(i * tick)) for i in range(int(low / tick), int(high / tick) + 1)],
        "limit": None if policy.change_limit is None else y(policy.change_limit),
        "now": sum(shares[name] for name in choices[what]) if recipe is subject else None,
    }


def _example(
    engine: Engine, subject: Subject, baseline: Subject, rows: Sequence[Record]
) -> dict[str, Any] | None:
    """A sentence that takes another number of tokens, from the corpus that pays most."""
    before, after = engine.tokenizer(baseline), engine.tokenizer(subject)
    for row in _most_changed(engine, rows):
        held_out = engine.collection.surveys[row["corpus"]].held_out
        found = examples.typical_sentence(held_out, before, after, row["change"])
        if len(set(found.counts)) > 1:
            html = [tokens.tokens_html(side, found.before, ids=False) for side in found]
            return {"corpus": row["corpus"], "counts": found.counts, "html": [*map(Markup, html)]}
    return None


def _terms(
    engine: Engine, subject: Subject, baseline: Subject, rows: Sequence[Record]
) -> list[dict[Any, Any]]:
    found = []
    for name in (row["corpus"] for row in _most_changed(engine, rows)[:8]):
        if hits := terms.worst_hit(engine, name, subject, baseline, most=3):
            found += hits.worst.assign(corpus=name).to_dict("records")
    return found[:9]


def _most_changed(engine: Engine, rows: Sequence[Record]) -> list[Record]:
    """Corpora in the mix before the others; those that pay before those that gain."""
    untrained, changed = engine.collection.untrained, [row for row in rows if row["change"]]
    return sorted(
        changed, key=lambda r: (r["corpus"] in untrained, r["change"] < 0, -abs(r["change"]))
    )


def _corpora(engine: Engine, policy: Policy, rows: Sequence[Record]) -> list[Record]:
    facts, traffic = engine.collection.facts(), policy.traffic_shares(engine)
    return [
        {"share": None, **row, "traffic": traffic[row["corpus"]], **facts[row["corpus"]]}
        for row in rows
    ]
