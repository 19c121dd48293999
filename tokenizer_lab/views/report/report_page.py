"""The report: one HTML file that shows as a series of steps, works offline and can be printed."""

import base64
import datetime
import hashlib
import json
from dataclasses import fields
from pathlib import Path

import jinja2
from markupsafe import Markup

from tokenizer_lab.decision.evidence import Evidence
from tokenizer_lab.runtime.versions import versions
from tokenizer_lab.views.common import grid, numbers, sentences, tokens
from tokenizer_lab.views.common.direction import isolated
from tokenizer_lab.views.decide import gate_chart, policy_tables, sizes, verdict_words
from tokenizer_lab.views.decide.next_step_words import proposed_change, step_sentence
from tokenizer_lab.views.explore import audit_words, desk_frames
from tokenizer_lab.views.report import plain, report_steps

_HERE = Path(__file__).parent


def report_html(evidence: Evidence) -> str:
    verdict = evidence.verdict
    trial = verdict.trial
    steps = report_steps.steps(evidence)
    candidate = trial.candidate
    policy = trial.policy
    collection = trial.candidate.engine.collection
    recipe = candidate.engine.settled(live) if (live := candidate.live_recipe) else candidate.recipe
    rows = sorted(trial.rows, key=lambda row: row["change"] or 0)
    facts = collection.facts()
    step_data = {name: step.get("data") for name, step in steps.items()}
    step_data["all"] = {  # The appendix's chart, which has every corpus.
        "bars": desk_frames.bars(rows, rows),
        "ranges": desk_frames.outlines(trial.ranges),
    }
    script = desk_frames.BARS_JS + (_HERE / "report.js").read_text("utf-8")
    css = (
        tokens.CSS
        + gate_chart.CSS
        + grid.OPENER_CSS
        + desk_frames.BARS_CSS
        + (_HERE / "report.css").read_text("utf-8")
    )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: isolated(value) if type(value) is str else value,
    )
    environment.filters |= {"percent": numbers.percent}
    environment.globals |= {
        "audit_words": audit_words,
        "explained": plain.definitions,
        "gate_chart": gate_chart,
        "policy_tables": policy_tables,
        "sentences": sentences,
        "sizes": sizes,
        "tokens": tokens,
        "verdict_words": verdict_words,
    }
    return environment.get_template("report.html").render(
        name=evidence.options.title or candidate.name or "Current recipe",
        next_step=step_sentence(evidence.next_step, trial),
        proposed=_proposed_recipe(evidence),
        date=datetime.date.today().isoformat(),
        evidence=evidence,
        verdict=verdict,
        trial=trial,
        steps=steps,
        data={"steps": step_data, "scale": desk_frames.scale("change", trial.checks)},
        collection=collection,
        assumptions=[
            (f.metadata["label"], getattr(policy.budget, f.name)) for f in fields(policy.budget)
        ],
        corpora=[{"share": None, **row, **facts[row["corpus"]]} for row in trial.rows],
        credits=sorted({c.credit for c in collection.corpora.values() if c.credit}),
        recipe=recipe and json.dumps(recipe.as_dict(), ensure_ascii=False),
        versions=versions(),
        css=Markup(css),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _proposed_recipe(evidence: Evidence) -> str | None:
    """The recipe that the next step proposes, as JSON. None unless it is a new recipe."""
    proposal = evidence.next_step.proposal
    if not (proposal and proposed_change(proposal, evidence.verdict.trial)) or proposal.is_baseline:
        return None
    recipe = proposal.candidate.engine.settled(proposal.recipe)
    return json.dumps(recipe.as_dict(), ensure_ascii=False)
