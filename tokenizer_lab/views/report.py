"""The report: one HTML file without scripts, which opens offline and prints."""

import datetime
import json
from dataclasses import fields
from typing import Any

import jinja2
from markupsafe import Markup

from tokenizer_lab.analysis.examples import Example
from tokenizer_lab.decision.evidence import Evidence, TradeOff
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.runtime.versions import versions
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.views import (
    changes,
    decision,
    gate_chart,
    grid,
    numbers,
    searches,
    sentences,
    sizes,
    tokens,
    tradeoffs,
    verdict,
)
from tokenizer_lab.views.cautions import worded

BESIDE = {  # Cautions that are repeated beside the figures that they are about.
    "lost": (Concern.UNKNOWN_TOKENS, Concern.LOST_TEXT),
    "probe": (Concern.LITTLE_PROBE_TEXT, Concern.FEW_PROBE_STEPS),
    "downstream": (Concern.NEVER_STORED,),
}
CHART_WIDTH, CHART_HEIGHT = 560, 260


def report_html(evidence: Evidence) -> str:
    found, tried = evidence.verdict, evidence.verdict.trial
    policy, rows, collection = tried.policy, tried.rows, tried.candidate.engine.collection
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tokenizer_lab.views", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"percent": numbers.percent, "amount": numbers.amount}
    environment.globals |= {"decision": decision, "sentences": sentences, "sizes": sizes}
    environment.globals |= {"verdicts": verdict, "gate_chart": gate_chart}
    return environment.get_template("report.html").render(
        name=tried.candidate.name or "Current recipe",
        date=datetime.date.today().isoformat(),
        found=found,
        policy=policy,
        recommendation=verdict.recommendation(found),
        collection=collection,
        bars=Markup(changes.change_bars(rows, policy.change_limit)),
        notes={
            topic: worded(c for c in found.cautions if c.concern in concerns)
            for topic, concerns in BESIDE.items()
        },
        limit=policy.change_limit,
        curve=evidence.trade_off and _curve(evidence.trade_off, policy),
        example=evidence.example and _example(*evidence.example),
        terms=evidence.terms,
        assumptions=[
            (f.metadata["label"], getattr(policy.budget, f.name)) for f in fields(policy.budget)
        ],
        corpora=[
            {"share": None, **row, "traffic": tried.traffic_shares[row["corpus"]]}
            | evidence.corpora[row["corpus"]]
            for row in rows
        ],
        credits=sorted({c.credit for c in collection.corpora.values() if c.credit}),
        recipe=evidence.recipe and json.dumps(evidence.recipe, ensure_ascii=False),
        digest=evidence.digest,
        versions=versions(),
        raised_key=tokens.RAISED_KEY,
        split_key=tokens.SPLIT_KEY,
        css=Markup(tokens.CSS + gate_chart.CSS + grid.CSS),
    )


def _curve(trade_off: TradeOff, policy: Policy) -> dict[str, Any]:
    """The sweep as SVG coordinates."""
    what, group, found, now = trade_off
    low, high = tradeoffs.shown_range(found.points, policy.change_limit)

    def y(value: float) -> float:
        return round(CHART_HEIGHT * (high - value) / (high - low), 1)

    series = tradeoffs.changes_by_corpus(found.points)
    worst = max(
        (n for n in series if n not in found.untrained),
        key=lambda n: series[n][len(found.points) * 3 // 4],
    )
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
                "kind": "varied" if name in group else "worst" if name == worst else "other",
                "points": " ".join(
                    f"{CHART_WIDTH * p / 100:.1f},{y(v)}"
                    for p, v in zip(found.points, values, strict=True)
                ),
            }
            for name, values in series.items()
        ],
        "ticks": [(i * tick, y(i * tick)) for i in range(int(low / tick), int(high / tick) + 1)],
        "limit": None if policy.change_limit is None else y(policy.change_limit),
        "now": now,
    }


def _example(corpus: str, example: Example) -> dict[str, Any]:
    html = [tokens.tokens_html(side, example.before, ids=False) for side in example]
    return {"corpus": corpus, "counts": example.counts, "html": [*map(Markup, html)]}
