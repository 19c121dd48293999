"""Who gets the vocabulary's slots."""

from typing import NamedTuple, TypeAlias

import numpy as np

from tokenizer_lab.analysis.by_group import Groups
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.metrics import vocabulary_metrics
from tokenizer_lab.metrics.encoded import Encoded
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.runtime import lazy
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.training.bpe import SUPPLY_TABLE_BYTES

BASE = "(bytes and special tokens)"
SPECIAL = "Special"
# What stands in the place of an owner or a script for the tokens that have none.
UNOWNED = (BASE, SPECIAL, vocabulary_metrics.SHARED, vocabulary_metrics.UNCLAIMED)
Table: TypeAlias = "lazy.pandas.DataFrame"
SAMPLE_BYTES = 512 * 1024


class SlotTables(NamedTuple):
    """The `slots` of a candidate and of its baseline, with the baseline's name."""

    now: Table
    before: Table
    baseline_name: str
    is_estimate: bool  # Whether the owners come from a part of the text.
    has_owners: bool  # If so, the tables have the columns "owner" and "group" too.

    @classmethod
    def of(cls, comparison: Comparison) -> "SlotTables":
        replay = comparison.candidate.replay
        sampled = is_sampled(comparison)
        is_estimate = sampled or bool(replay and replay.trainer.distinct_bytes > SUPPLY_TABLE_BYTES)
        now, before = (slots(side) for side in comparison)
        if has_owners := have_owners(comparison):
            for table, side in zip((now, before), comparison, strict=True):
                table.insert(3, "owner", owners(side, sampled=sampled))
                table.insert(4, "group", owners(side, by_group=True, sampled=sampled))
        return cls(now, before, comparison.baseline.name, is_estimate, has_owners)


def have_owners(comparison: Comparison) -> bool:
    """Whether both sides were trained on these corpora. Only then can a corpus own a token."""
    return all(side.live_recipe for side in comparison)


def is_sampled(comparison: Comparison) -> bool:
    """Whether one side's owners come from a sample, so that the other's must too."""
    return not all(side.replay for side in comparison)


def slots(candidate: Candidate) -> Table:
    """A row for each token: id, token, script, and its uses on held-out text."""
    pieces = candidate.tokenizer.pieces
    return lazy.pandas.DataFrame(
        {
            "id": range(len(pieces)),
            "token": [readable.visible(readable.spelled(piece)) for piece in pieces],
            "script": scripts(candidate),
            "uses": candidate.token_uses(),
        }
    )


def scripts(candidate: Candidate) -> list[str]:
    """Each token's script, by id."""
    if not candidate.files and (replay := candidate.replay):  # A report asks at every stop.
        fixed = [SPECIAL] * len(replay.trainer.inputs.options.conventions.fixed_tokens)
        return fixed + list(map(vocabulary_metrics.script_of_piece, replay.trainer.pieces()))
    special = candidate.tokenizer.fixed_ids
    return [
        SPECIAL if index in special else vocabulary_metrics.script_of_piece(piece)
        for index, piece in enumerate(candidate.tokenizer.pieces)
    ]


def owners(candidate: Candidate, *, by_group: bool = False, sampled: bool = False) -> list[str]:
    """Each token's owner, by id. A group can own a token that its members share."""
    collection = candidate.engine.collection
    groups = collection.roster(collection.corpora).groups
    key = "owners", candidate.key, collection.scoring_key, groups, sampled
    owning_corpora, owning_groups = candidate.engine.cache.get(
        key, lambda: _owners(candidate, groups, sampled)
    )
    return list(owning_groups if by_group else owning_corpora)


def gained_and_lost(current: Table, baseline: Table) -> tuple[Table, Table]:
    """The tokens gained and those pushed out, the most used first."""

    def only_in(one: Table, other: Table) -> Table:
        unique = one[~one["token"].isin(other["token"])]
        return unique.sort_values("uses", ascending=False, kind="stable")

    return only_in(current, baseline), only_in(baseline, current)


def slot_counts(current: Table, baseline: Table, by: str) -> Table:
    """Slots by owner, group or script, now and in the baseline, the largest first."""
    counts = {"slots": current[by].value_counts(), "baseline": baseline[by].value_counts()}
    table = (
        lazy.pandas.DataFrame(counts).fillna(0).astype(int).drop([BASE, SPECIAL], errors="ignore")
    )
    return table.sort_values("slots", ascending=False).rename_axis("name").reset_index()


def leader(counts: Table) -> tuple[str, int, int] | None:
    """The corpus or script with the most slots: its name, its slots, and the baseline's."""
    owned = counts[~counts["name"].isin([vocabulary_metrics.SHARED, vocabulary_metrics.UNCLAIMED])]
    return next(owned.itertuples(index=False, name=None), None)


def search(table: Table, query: str) -> Table:
    matches = table["token"].str.contains(readable.visible(query), case=False, regex=False)
    return table[matches] if query else table


def _owners(candidate: Candidate, groups: Groups, sampled: bool) -> list[list[str]]:
    """Each token's corpus, and each token's group."""
    reserved, supply = _supply(candidate, sampled)
    summed = {
        group: np.sum(own, axis=0)
        for group, members in groups.items()
        if (own := [supply[name] for name in members if name in supply])
    }
    both = [[BASE] * reserved + vocabulary_metrics.owners(each) for each in (supply, summed)]
    # Reserved ids hold all the special tokens, so then the tokenizer need not be built.
    special = () if reserved else candidate.tokenizer.fixed_ids
    return [[BASE if i in special else owner for i, owner in enumerate(each)] for each in both]


def _supply(candidate: Candidate, sampled: bool) -> tuple[int, dict[str, np.ndarray]]:
    """How many ids come before the learned ones, and each corpus's supply of each learned one.

    BPE's supply is known from its merges. Any other comes from encoding a sample.
    """
    engine = candidate.engine
    if not sampled and (replay := candidate.replay):
        reserved, _ = replay.size
        return reserved, replay.trainer.merge_sources(candidate.scores.vocab_size - reserved)
    tokenizer = candidate.tokenizer
    shares = engine.shares(candidate.live_recipe or Recipe())
    supply = {}
    for name, sample in engine.collection.samples(SAMPLE_BYTES).items():
        if shares[name]:
            uses = np.bincount(Encoded.of(sample.texts, tokenizer).ids, None, tokenizer.vocab_size)
            supply[name] = uses * shares[name] / len(sample.texts.data)
    return 0, supply
