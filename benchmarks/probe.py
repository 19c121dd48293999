"""The probe must find a real effect, find a missing language, and not find what isn't there."""

import time

from benchmarks.sets import Sets, against, note
from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.probe import results, runs

VOCAB_SIZE = 2000


def main(sets: Sets) -> None:
    lab = sets.lab(sets.small())
    mixes = [{"Code": 10}, {"Code": 70}, {"Code": 10, "Hindi": 0}, {"Code": 11}]
    began = time.perf_counter()
    recipes = [Recipe(vocab_size=VOCAB_SIZE, mix=mix) for mix in mixes]
    baseline, *others = runs.run_all(list(map(lab.resolver, recipes)), runs.ProbeSettings())
    heavy, no_hindi, nudged = ({r["corpus"]: r for r in results.rows(o, baseline)} for o in others)
    note(
        "time for one tokenizer, three seeds",
        (time.perf_counter() - began) / len(mixes),
        "s",
        ".0f",
    )

    def expect(label: str, row: dict, finding: str) -> None:
        against(label, row["bits_per_byte_change"], finding, row["finding"] == finding, "+.1%")

    expect("10% to 70% code: bits per byte of Code", heavy["Code"], "better")
    for name in ("Russian", "Swahili", "Hindi", "Chinese"):
        expect(f"10% to 70% code: bits per byte of {name}", heavy[name], "worse")
    expect("Hindi left out: bits per byte of Hindi", no_hindi["Hindi"], "worse")
    differing = sum(row["finding"] != "no difference" for row in nudged.values())
    against("10% to 11% code: corpora called different", differing, "0", not differing, "d")
    note(
        "largest change there",
        max(abs(r["bits_per_byte_change"]) for r in nudged.values()),
        "",
        ".1%",
    )
    note(
        "mean spread over seeds",
        sum(r["seed_spread"] for r in heavy.values()) / len(heavy),
        "",
        ".1%",
    )
    superwords(sets)
    mingram(sets)


def superwords(sets: Sets) -> None:
    """On the kinds of text where superwords save most."""
    languages = [Corpus(name, sets.language(name)) for name in ("English", "Spanish", "Swahili")]
    lab = sets.lab([*languages, sets.code(2_500_000)])
    against_bpe(lab, Recipe(algorithm="superbpe", vocab_size=2 * VOCAB_SIZE, mix="natural"))


def mingram(sets: Sets) -> None:
    against_bpe(sets.lab(sets.small()), Recipe(algorithm="mingram", vocab_size=4 * VOCAB_SIZE))


def against_bpe(lab: Lab, ours: Recipe) -> None:
    finished = runs.run_all([lab.resolver(ours), lab.resolver(ours.as_bpe())], runs.ProbeSettings())
    for row in results.rows(*finished):
        label = f"{ours.traits.label}, {row['corpus']}: tokens {row['change']:+.1%}, bits per byte"
        note(label, row["bits_per_byte_change"], row["finding"], "+.1%")
