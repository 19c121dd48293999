"""The report: one HTML file without scripts, which opens offline and prints."""

import datetime
import json
from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

import jinja2
from markupsafe import Markup

from tokenizer_lab import progress
from tokenizer_lab.analysis import terms
from tokenizer_lab.decision import sweep as sweeps
from tokenizer_lab.decision.assessment import assess
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.verdict import Outcome
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.metrics.table import is_flattered
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.versions import versions
from tokenizer_lab.views import (
    decision,
    numbers,
    searches,
    sentences,
    tokens,
    tradeoffs,
    verdict,
)
from tokenizer_lab.views.cautions import worded
from tokenizer_lab.views.columns import Record

RECOMMENDATIONS = {
    Outcome.CONTINUE: "Go ahead with this tokenizer.",
    Outcome.RETUNE: "Adjust this tokenizer before using it.",
    Outcome.ROLL_BACK: "Do not use this tokenizer.",
}
CHART_WIDTH, CHART_HEIGHT = 560, 260


def report_html(
    engine: Engine, policy: Policy, subject: Subject, saved: str | None, title: str
) -> str:
    with progress.step(0, 2, "Assessing"):
        found = assess(engine, policy, subject, saved)
    baseline, rows = policy.baseline(engine, subject), found.trial.rows
    with progress.step(1, 2, "The trade-off curve"):
        curve = _curve(engine, policy, subject)
    lossy = {row["corpus"] for row in (*rows, *engine.rows(baseline)) if is_flattered(row)}
    words = verdict.verdict_of(found)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tokenizer_lab.views", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"percent": numbers.percent, "amount": numbers.amount}
    return environment.get_template("report.html").render(
        name=title,
        date=datetime.date.today().isoformat(),
        found=found,
        verdict=words,
        recommendation=words and RECOMMENDATIONS[words.word],
        cautions=worded(found.cautions),
        is_demonstration=engine.collection.is_demonstration,
        description=_description(engine, subject),
        baseline_name=policy.baseline_name,
        baseline_description=_description(engine, baseline),
        sentence=sentences.who_gains_and_pays(rows),
        bars=_bars(rows, policy.change_limit),
        lossy=lossy,
        limit=policy.change_limit,
        curve=curve,
        example=_example(engine, subject, baseline, rows),
        gates=decision.brief_gate_rows(found.checks),
        passed=sum(check.passes for check in found.checks),
        traffic=sentences.describe_mix(policy.traffic_shares(engine)),
        training=decision.training_rows(found),
        what_fits=verdict.what_fits(policy.budget, found.file_bytes_per_token),
        memory=decision.memory_parts(found),
        assumptions=[
            (f.metadata["label"], getattr(policy.budget, f.name)) for f in fields(policy.budget)
        ],
        probe_limits=sentences.PROBE_LIMITS,
        corpora=_corpora(engine, policy, rows),
        credits=sorted({c.credit for c in engine.collection.corpora.values() if c.credit}),
        recipe=json.dumps(asdict(engine.settled(subject)), ensure_ascii=False)
        if isinstance(subject, Recipe)
        else None,
        digest=engine.tokenizer(subject).digest,
        holdout=engine.collection.holdout,
        versions=versions(),
        token_css=Markup(tokens.CSS),
    )


def _description(engine: Engine, subject: Subject) -> str:
    size = engine.scores(subject).vocab_size
    if isinstance(subject, Recipe):
        return sentences.describe(subject, engine.shares(subject), size)
    return f"a ready-made tokenizer of {size:,} tokens"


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
    low, high = tradeoffs.shown_range(found, policy.change_limit)

    def y(value: float) -> float:
        return round(CHART_HEIGHT * (high - value) / (high - low), 1)

    series = tradeoffs.changes_by_corpus(found)
    worst = max(engine.collection.trainable, key=lambda n: series[n][len(found.points) * 3 // 4])
    tick = next(t for t in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 5, 100) if (high - low) / t <= 8)
    return {
        "what": what,
        "worst": worst,
        "conclusion": searches.about_sweep(found, what),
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
) -> dict[str, Any]:
    """A sentence from the corpus in the mix that pays most, and the terms hit worst."""
    changes = {row["corpus"]: row["change"] or 0 for row in rows}
    ordered = sorted(engine.collection.trainable or changes, key=lambda name: -changes[name])
    text = terms.example(engine.collection.surveys[ordered[0]].held_out, 70)
    splits = [readable.split(engine.tokenizer(each), text) for each in (baseline, subject)]
    all_hits = (
        (name, terms.worst_hit(engine, name, subject, baseline, most=3)) for name in ordered[:8]
    )
    return {
        "corpus": ordered[0],
        "counts": [len(split) for split in splits],
        "html": [Markup(tokens.tokens_html(readable.groups(text, s), ids=False)) for s in splits],
        "terms": [
            {"corpus": name, **row}
            for name, hits in all_hits
            if hits
            for row in hits.worst.to_dict("records")
            if row["after"] > row["before"]
        ][:9],
    }


def _corpora(engine: Engine, policy: Policy, rows: Sequence[Record]) -> list[Record]:
    facts, traffic = engine.collection.facts(), policy.traffic_shares(engine)
    return [
        {"share": None, **row, "traffic": traffic[row["corpus"]], **facts[row["corpus"]]}
        for row in rows
    ]
