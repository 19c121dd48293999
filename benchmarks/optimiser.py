"""The best mix and the fairest, and a slider's curve, in the time of one retrain."""

import statistics
import time
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import tokenizers

from benchmarks.contestants import timed
from benchmarks.sets import Sets, against, note
from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.analysis import stops
from tokenizer_lab.analysis.walk import Walk
from tokenizer_lab.decision.measures import traffic_change
from tokenizer_lab.decision.optimiser import optimise, search
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.metrics.table import premium_gini

USUAL_TRAFFIC = {"English": 45, "Code": 25}
EIGHT = ["English", "Arabic", "Chinese", "German", "Hindi", "Russian", "Tamil", "Thai"]


def main(sets: Sets) -> None:
    trade_off(sets)
    best_mix(sets, sets.small(), 16_000, USUAL_TRAFFIC)
    best_mix(sets, sets.wide(54), 32_000, USUAL_TRAFFIC, saving=0.105)
    best_mix(sets, sets.wide(), 32_000, {"Code": 50}, saving=0.11)
    fairest(sets)
    beside_parity_bpe(sets)
    slider(sets)


def trade_off(sets: Sets) -> None:
    lab = sets.lab(sets.small())
    for percent in (30, 70, 90):
        rows = lab.compare(Recipe(vocab_size=16_000, mix={"Code": percent})).rows()
        changes = {row["corpus"]: row["change"] for row in rows}
        code = changes.pop("Code")
        english = changes.pop("English")
        others = f"{min(changes.values()):+.0%} to {max(changes.values()):+.0%}"
        note(f"{percent}% code: Code (English {english:+.0%}, others {others})", code, "", "+.0%")


def retrain_seconds(lab: Lab, recipe: Recipe) -> float:
    """One new BPE mix, scored. The words are counted and the baseline is trained first."""
    lab.compare(recipe).rows()
    name = next(iter(lab.collection.corpora))
    mixes = [lab.compare(replace(recipe, mix={name: share})) for share in (11.5, 12.5, 13.5)]
    return statistics.median(timed(each.rows) for each in mixes)


def with_other_text(sets: Sets, corpora: list[Corpus]) -> tuple[list[Corpus], list[Corpus]]:
    """Two sets that train on the same first 60% of each text, and hold out 20% each."""
    both: tuple[list[Corpus], list[Corpus]] = [], []
    for corpus in corpora:
        files = sorted(corpus.path.iterdir()) if corpus.path.is_dir() else [corpus.path]
        lines = b"".join(file.read_bytes() for file in files).splitlines(keepends=True)
        parts = [sets.scratch / f"{corpus.name}-{part}.txt" for part in range(3)]
        for path, (start, end) in zip(parts, ((0, 6), (6, 8), (8, 10)), strict=True):
            path.write_bytes(b"".join(lines[len(lines) * start // 10 : len(lines) * end // 10]))
        for side, held_out in zip(both, parts[1:], strict=True):
            side.append(replace(corpus, path=parts[0], held_out=held_out))
    return both


def best_mix(
    sets: Sets, corpora: list[Corpus], size: int, traffic: dict, saving: float = 0
) -> None:
    lab = sets.lab(corpora)
    recipe = Recipe(vocab_size=size)
    policy = Policy(traffic=traffic)
    unit = retrain_seconds(lab, recipe)
    began = time.perf_counter()
    seconds = {}
    for optimum in search(lab.engine, policy, recipe):
        seconds.setdefault(len(optimum.rounds), time.perf_counter() - began)
    now = seconds[10] / unit
    whole = (time.perf_counter() - began) / unit
    lead = f"{len(corpora)} corpora"
    cheapest = (optimum.passes_now or optimum.answer).traffic_change
    against(f"{lead}: the best mix, in retrains of {unit:.2f} s", now, "≤ 15", now <= 15)
    holds = not optimum.answer.may_cross
    against("  and one that holds with more text", whole, "≤ 30", holds and whole <= 30)
    against("  its traffic cost", cheapest, f"≤ {-saving:.1%}", cheapest <= -saving, "+.1%")
    note("  that of the one that holds", optimum.answer.traffic_change, "", "+.1%")
    if len(corpora) == 55:
        tuned_on, other = map(sets.lab, with_other_text(sets, corpora))
        tuned = optimise(tuned_on.engine, policy, recipe, hold=False).answer
        there = Policy(traffic=traffic).compare(other.resolver(tuned.recipe))
        label = f"  on other text (where it was tuned: {tuned.traffic_change:+.1%})"
        note(label, traffic_change(there, tuned.traffic_shares).value, "", "+.1%")
        note("  and the worst corpus there", max(r["change"] for r in there.rows()), "", "+.1%")


def fairest(sets: Sets) -> None:
    corpora = sets.wide(54)[:-1]
    recipe = Recipe(vocab_size=32_000)
    lab = sets.lab(corpora)
    results = []
    unit = retrain_seconds(lab, recipe)
    took = timed(lambda: results.append(optimise(lab.engine, Policy(), recipe, "fairness"))) / unit
    before, after = results[0].ginis
    against(f"54 languages: the Gini, from {before:.3f}", after, "≤ 0.007", after <= 0.007, ".4f")
    against(f"  in retrains of {unit:.2f} s", took, "≤ 10", took <= 10)
    tuned_on, other = map(sets.lab, with_other_text(sets, corpora))
    fair = tuned_on.optimize(recipe, goal="fairness")
    before, after = (premium_gini(other.resolver(each).rows()) for each in (recipe, fair))
    note(f"  on other text, from {before:.3f}", after, "", ".4f")


def beside_parity_bpe(sets: Sets) -> None:
    corpora = [Corpus(name, sets.language(name), parallel="NTREX") for name in EIGHT]
    first, second = with_other_text(sets, corpora)
    lab = sets.lab(first)
    other = sets.lab(second)
    recipe = Recipe(vocab_size=8000)
    fair = []
    peer = tokenizers.Tokenizer.from_str(lab.train(Recipe(vocab_size=300)).file.decode())
    peer.model = tokenizers.models.BPE()
    seconds = timed(lambda: fair.append(lab.optimize(recipe, goal="fairness")))
    gini = premium_gini(other.resolver(fair[0]).rows())
    note(f"8 languages: the Gini on other text, after {seconds:.1f} s", gini, "", ".4f")
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.ParityBpeTrainer(
        num_merges=8000 - len(alphabet), initial_alphabet=alphabet, show_progress=False
    )
    texts = [
        [path.read_text("utf-8").splitlines() for path in paths]
        for paths in ([c.path for c in first], [c.held_out for c in first])
    ]
    seconds = timed(partial(trainer.train_from_iterator, peer, *texts))
    peer.save(str(path := sets.scratch / "parity.json"))
    gini = premium_gini(other.resolver(path).rows())
    note(f"  ParityBpeTrainer's, after {seconds:.1f} s", gini, "", ".4f")


def slider(sets: Sets) -> None:
    lab = sets.lab(sets.large())
    recipe = Recipe(vocab_size=32_000)
    unit = retrain_seconds(lab, recipe)
    walk = Walk.of(lab.engine, recipe, ["Code"])
    coming = stops.stops_along(walk, lab.compare)
    shown = []
    for most, label in ((1, "the first curve"), (None, "all stops")):
        took = timed(partial(shown.extend, islice(coming, most))) / unit
        target = "≤ 6" if most else ""
        against(f"Code's slider: {label}, in retrains", took, target, took <= 6 or not most)
    exact = {p: [row["change"] for row in lab.compare(walk.at(p)).rows()] for p in walk.percents}
    for label, curve in (("the first curve", shown[0]), ("all stops", shown[-1])):
        bars = [[row["change"] for row in stop.rows] for stop in curve.values()]
        errors = 100 * abs(np.subtract(bars, [exact[percent] for percent in curve]))
        against(
            f"  {label}: mean error, points", errors.mean(), "≤ 0.5", errors.mean() <= 0.5, ".2f"
        )
        note(f"  {label}: 95 in 100 are within", np.percentile(errors, 95), "points")
        against(f"  {label}: worst error, points", errors.max(), "≤ 1.5", errors.max() <= 1.5)
