"""The optimiser on the small set at 16k, judged on the held-out half that it does not tune on."""

import numpy as np

from benchmarks.sets import Sets, against, note
from tokenizer_lab import Corpus, Recipe
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.decision.optimiser import optimise
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import trial, trials
from tokenizer_lab.engine import Engine
from tokenizer_lab.metrics.table import premium_gini
from tokenizer_lab.recipe import mix

SIZE = 16_000
RANDOM_MIXES = 200


def main(sets: Sets) -> None:
    engine, recipe = sets.lab(sets.small()).engine, Recipe(vocab_size=SIZE)
    for percent in (30, 70, 90):
        rows = (
            Policy()
            .compare(Candidate(engine, Recipe(vocab_size=SIZE, mix={"Code": percent})))
            .rows()
        )
        changes = {row["corpus"]: row["change"] for row in rows}
        code, english = changes.pop("Code"), changes.pop("English")
        others = f"{min(changes.values()):+.0%} to {max(changes.values()):+.0%}"
        note(
            f"{percent}% code: Code (English {english:+.0%}, the others {others})", code, "", "+.0%"
        )

    policy = Policy(traffic={"English": 45, "Code": 25})
    found = optimise(engine, policy, recipe)
    reported = found.unseen or found.answer
    saving, worst = reported.traffic_change, reported.worst["change"]
    against("traffic cost against equal shares", saving, "≤ -5%", saving <= -0.05, "+.1%")
    against("the worst corpus", worst, "≤ +5%", worst <= 0.05, "+.1%")
    against("retrains", found.retrains, "≤ 30", found.retrains <= 30, "d")

    unseen, names = Engine(engine.collection.half(1)), list(engine.collection.corpora)
    # Fairly even draws: from a flat Dirichlet, almost none would pass.
    draws = np.random.default_rng(0).dirichlet([20] * len(names), RANDOM_MIXES)
    mixes = [mix.percentages(dict(zip(names, draw.tolist(), strict=True))) for draw in draws]
    tried = trials(unseen, policy, [Recipe(vocab_size=SIZE, mix=m) for m in mixes], "")
    passing = [each.traffic_change for each in tried if each.worst["change"] <= 0.05]
    best = min(passing, default=0)
    against(
        f"the best of {len(passing)} passing among {RANDOM_MIXES} random mixes",
        best,
        "above ours",
        best > saving,
        "+.1%",
    )

    # With little text for the size, tokens move in steps, and a search can miss a plain mix.
    names = [
        "Arabic",
        "German",
        "English",
        "Hindi",
        "Korean",
        "Russian",
        "Spanish",
        "Tamil",
        "Thai",
    ]
    few = [Corpus(name, sets.language(name), parallel="NTREX") for name in [*names, "Chinese"]]
    thin = sets.lab([*few, sets.code(1_300_000)]).engine
    traffic = Policy(traffic={"English": 45, "Code": 25, "Hindi": 10})
    plain = trial(
        traffic,
        Candidate(thin, Recipe(vocab_size=32_000, mix={"Code": 15, "English": 15})),
        searching=True,
    )
    saving = optimise(thin, traffic, Recipe(vocab_size=32_000)).answer.traffic_change
    label = f"ten languages at 32k (15% code and English: {plain.traffic_change:+.1%})"
    against(label, saving, "below that", saving < plain.traffic_change, "+.1%")

    fair = optimise(engine, policy, recipe, "fairness")
    before, after = premium_gini(fair.unseen.baseline.rows()), premium_gini(fair.unseen.rows)
    cut = 1 - after / before
    against(
        f"fairness: cut in the Gini ({before:.3f} to {after:.3f})", cut, "≥ 80%", cut >= 0.8, ".0%"
    )
