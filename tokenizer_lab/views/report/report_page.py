"""The report: one HTML file that presents itself in steps, and opens offline and prints."""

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
from tokenizer_lab.views.decide.next_step_words import changed, worded
from tokenizer_lab.views.explore import audit_words, desk_frames
from tokenizer_lab.views.report import plain, report_steps

_HERE = Path(__file__).parent


def report_html(evidence: Evidence) -> str:
    found = evidence.verdict
    tried = evidence.verdict.trial
    told = report_steps.steps(evidence)
    candidate = tried.candidate
    policy = tried.policy
    collection = tried.candidate.engine.collection
    recipe = candidate.engine.settled(live) if (live := candidate.live_recipe) else candidate.recipe
    rows = sorted(tried.rows, key=lambda row: row["change"] or 0)
    facts = collection.facts()
    data = {name: step.get("data") for name, step in told.items()}
    data["all"] = {
        "bars": desk_frames.bars(rows, rows),
        "ranges": desk_frames.outlines(tried.ranges),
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
    environment.globals |= {"decision": policy_tables, "sentences": sentences, "sizes": sizes}
    environment.globals |= {"verdicts": verdict_words, "gate_chart": gate_chart}
    environment.globals |= {"audit": audit_words, "explained": plain.explained, "tokens": tokens}
    return environment.get_template("report.html").render(
        name=evidence.options.title or candidate.name or "Current recipe",
        next_step=worded(evidence.next_step, tried),
        proposed=_proposed_recipe(evidence),
        date=datetime.date.today().isoformat(),
        evidence=evidence,
        found=found,
        tried=tried,
        steps=told,
        data={"steps": data, "scale": desk_frames.scale("change", tried.checks)},
        collection=collection,
        assumptions=[
            (f.metadata["label"], getattr(policy.budget, f.name)) for f in fields(policy.budget)
        ],
        corpora=[{"share": None, **row, **facts[row["corpus"]]} for row in tried.rows],
        credits=sorted({c.credit for c in collection.corpora.values() if c.credit}),
        recipe=recipe and json.dumps(recipe.written(), ensure_ascii=False),
        versions=versions(),
        css=Markup(css),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _proposed_recipe(evidence: Evidence) -> str | None:
    """The recipe that the next step names, if that is another one."""
    proposal = evidence.next_step.proposal
    if not (proposal and changed(proposal, evidence.verdict.trial)) or proposal.is_baseline:
        return None
    recipe = proposal.candidate.engine.settled(proposal.recipe)
    return json.dumps(recipe.written(), ensure_ascii=False)
