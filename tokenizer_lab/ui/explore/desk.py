"""The Python side of the mixing desk: it sends `desk.js` frames, and stores the user's moves."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from tokenizer_lab import limits
from tokenizer_lab.analysis import more_text, stops
from tokenizer_lab.analysis.examples import telling_corpus, typical_sentence
from tokenizer_lab.analysis.exploration import Exploration, is_slow
from tokenizer_lab.analysis.walk import Walk
from tokenizer_lab.decision.evidence import LONGEST_SENTENCE
from tokenizer_lab.decision.trial import checks_of_rows
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.metrics.table import gains_and_losses
from tokenizer_lab.recipe import Recipe, mix
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.background import JobState, show_meanwhile
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.runtime.pool import Allowance
from tokenizer_lab.training.bpe import FIRST_SIZES
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.state.binding import mark_undrawn
from tokenizer_lab.ui.state.controls import SIZES
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.explore import desk_frames as view

HEAD_START_SECONDS = 0.15  # Lets the result that the user asked for reach the screen first.
_HERE = Path(__file__).parent


def draw(session: Session, exploration: Exploration | None, *, is_old: bool) -> None:
    engine = session.engine
    controls = session.controls
    rows = exploration.rows if exploration else []
    names = list(engine.collection.corpora)
    telling = telling_corpus(engine.collection, rows) if rows else names[0]
    checks = checks_of_rows(session.settings.gates, _measure(), rows, engine.collection)
    data = {
        "session": tab().desk_id,
        "moves": tab().desk_moves,
        "stamp": _stamp(session),
        "recipe": fingerprint(session.recipe),
        "corpora": session.stamp,
        "setting": fingerprint(session.version, _measure(), own_sentence()),
        "size": engine.size_of(session.recipe),
        "sizes": _sizes(session),
        "sizeLimits": [session.recipe.smallest_size, limits.VOCAB_SIZE],
        "shares": [[name, 100 * share] for name, share in controls.shares.items()],
        "locked": controls.locked,
        "groups": view.sections(engine.collection, rows, _measure(), checks),
        "measures": [METRICS[name].label for name in view.MEASURES],
        "measure": METRICS[_measure()].label,
        "scale": view.scale(_measure(), checks),
        "frame": exploration and _framer(session)(exploration),
        "isFresh": bool(exploration and not is_old),
        "example": address.chosen("example", names, telling),
        "sentence": own_sentence(),
        "longestSentence": LONGEST_SENTENCE,
    }
    _component("desk")(
        key="desk",
        data=data,
        on_move_change=partial(_take_move, session),
        on_measure_change=partial(_take_choice, "measure"),
        on_example_change=partial(_take_choice, "example"),
        on_sentence_change=_take_sentence,
    )


def own_sentence() -> str:
    """The sentence that the user typed for the desk and the report. It may be empty."""
    return address.get_text("sentence")[:LONGEST_SENTENCE]


@st.fragment
def feed(session: Session, exact: Exploration | None) -> None:
    """Sends the desk work done ahead: examples, ranges, sizes, and a slider's stops."""
    if not tab().is_drawn:  # The browser sent a widget's change along with a poll of this fragment.
        st.rerun()
    to_frame = _framer(session)
    stamp = _stamp(session)
    ahead = dict[str, JobState]()
    hand = st.session_state.get("desk_feed", {}).get("hand")
    if exact and not own_sentence():
        ahead["examples"] = _work_ahead("examples", session.key, partial(_examples, session, exact))
    if session.candidate().is_quick:
        # Where retrains are slow, a slider gets none until the user reaches for it (its `hand`).
        is_cheap = exact and not is_slow(session.candidate())
        if exact and (session.recipe.traits.every_size_from_one_run or hand == "size"):
            wants_all = exact.size > FIRST_SIZES or is_cheap or hand == "size"
            sizes = [size for size in _sizes(session) if wants_all or size <= FIRST_SIZES]
            work = partial(_size_frames, session, sizes, to_frame, own_sentence())
            ahead["size"] = _work_ahead("size", (stamp, sizes), work)
        sliders = _share_sliders(session)
        first_slider = next(iter(sliders)) if is_cheap else None
        slider = hand if hand in sliders else first_slider
        if slider:
            controls = session.controls
            walk = Walk(session.recipe, dict(controls.shares), sliders[slider], controls.locked)
            inputs = session.version, _measure(), own_sentence(), slider, walk.key
            ahead[slider] = _work_ahead(
                "stops", inputs, partial(_share_frames, session, walk, to_frame, own_sentence())
            )
    if exact and _may_estimate_more_text(session, exact, ahead.values()):
        estimate = partial(_with_more_text, exact, _sizes(session))
        ahead["moreText"] = _work_ahead("more_text", session.key, estimate)
    is_busy = any(state.running for state in ahead.values())
    results = {name: state.result for name, state in ahead.items()}
    data = {"stamp": stamp, "hand": hand, "examples": results.pop("examples", None)}
    data["moreText"] = results.pop("moreText", None)
    # The time makes the data differ on each run, so that the browser polls again.
    data |= {"frames": results, "isBusy": is_busy and time.time()}
    _component("desk_feed")(
        key="desk_feed", data=data, on_hand_change=lambda: None, on_poll_change=lambda: None
    )


def _may_estimate_more_text(
    session: Session, exploration: Exploration, others: Iterable[JobState]
) -> bool:
    """Whether to work out the ranges with more text yet. Once true for a recipe, it stays true.

    The `others` go first, unless no corpus loses: the headline would then call the mix harmless,
    perhaps on too little text.
    """
    if not any(state.running for state in others) or not gains_and_losses(exploration.rows)[1]:
        tab().requested["more_text"] = session.key
    return tab().requested.get("more_text") == session.key


def _take_move(session: Session) -> None:
    state = tab()
    engine = session.engine
    if not (move := st.session_state.desk.get("move")) or move["moves"] <= state.desk_moves:
        return
    controls = state.controls
    state.desk_moves = move["moves"]
    before = controls.shares
    sent = dict(move["shares"])
    if sent.keys() == before.keys() and min(sent.values()) > -1e-9:
        shares = mix.normalised(
            {name: part if part > 1e-13 else 0.0 for name, part in sent.items()}
        )
        if not all(math.isclose(shares[name], before[name], rel_tol=1e-10) for name in before):
            controls = controls.with_shares(shares)
    if move["size"] != (controls.size or engine.size_of(session.recipe)):
        controls = replace(controls, size=int(move["size"]))
    state.controls = replace(controls, locked=tuple(n for n in before if n in move["locked"]))


def _take_choice(key: str) -> None:
    if choice := st.session_state.desk[key]:
        address.put(key, [choice])


def _take_sentence() -> None:
    if typed := st.session_state.desk.get("sentence"):
        address.put_text("sentence", typed["text"])
        mark_undrawn()


def _measure() -> str:
    return address.chosen("measure", view.MEASURES, "change", lambda m: METRICS[m].label)


def _stamp(session: Session) -> str:
    return fingerprint(session.key, session.controls.locked, _measure(), own_sentence())


def _sizes(session: Session) -> list[int]:
    possible = [size for size in SIZES if size >= session.recipe.smallest_size]
    return sorted({*possible, session.engine.size_of(session.recipe)})


def _share_sliders(session: Session) -> dict[str, list[str]]:
    """Each share's slider, by the id that `desk.js` gives it, and the corpora that it moves."""
    collection = session.engine.collection
    members_by_slider = {}
    for section in view.sections(collection):
        trained = [name for name in section["members"] if name in session.controls.shares]
        if trained and len(section["members"]) > 1:
            members_by_slider[f"g{section['label']}"] = trained
        members_by_slider |= {f"c{name}": [name] for name in trained}
    return members_by_slider


Framer = Callable[[Exploration], dict[str, Any]]


def _framer(session: Session) -> Framer:
    gates = session.settings.gates
    measure = _measure()
    collection = session.engine.collection
    return lambda exploration: view.frame(
        exploration, measure, checks_of_rows(gates, measure, exploration.rows, collection)
    )


def _work_ahead(slot: str, inputs: object, work: Callable[[], Any]) -> JobState:
    def after_a_pause() -> Any:
        time.sleep(HEAD_START_SECONDS)
        progress.stop_if_cancelled()
        with _allowance(slot).taking(1):
            return work()

    return jobs.start_ahead(f"desk_{slot}", inputs, after_a_pause)


def _examples(session: Session, exploration: Exploration) -> list[tuple[str, str]]:
    engine = session.engine
    examples = []
    for row in exploration.rows:
        progress.stop_if_cancelled()
        text = engine.collection.surveys[row["corpus"]].held_out
        example = typical_sentence(text, exploration.comparison, row["change"] or 0)
        examples.append((row["corpus"], view.example_html(row["corpus"], example)))
    return examples


def _with_more_text(exploration: Exploration, sizes: list[int]) -> dict[str, Any]:
    """A headline for each size that needs more text, and the ranges. The headlines show first."""
    engine = exploration.comparison.candidate.engine
    if exploration.size <= FIRST_SIZES and is_slow(exploration.comparison.candidate):
        sizes = [size for size in sizes if size <= FIRST_SIZES]
    supported = more_text.supported_sizes(engine, Recipe(), max(sizes))  # The same for every mix.
    lacking = {size: more_text.bytes_to_add(engine, supported, size) for size in sizes}
    titles = {
        "titles": {n: sentences.too_little_text(n, more) for n, more in lacking.items() if more}
    }
    show_meanwhile(titles)
    ranges = more_text.ranges(exploration.comparison)
    return titles | view.with_more_text(
        ranges, is_expected=not exploration.comparison.is_with_itself
    )


def _size_frames(
    session: Session, sizes: list[int], to_frame: Framer, sentence: str
) -> dict[int, Any]:
    frames: dict[int, Any] = {}
    for size, exploration in stops.at_sizes(session.lab.compare, session.recipe, sizes, sentence):
        frames = frames | {size: to_frame(exploration)}  # A copy, as the page may hold the last.
        show_meanwhile(frames)
    return frames


def _share_frames(session: Session, walk: Walk, to_frame: Framer, sentence: str) -> dict[int, Any]:
    frames: dict[int, Any] = {}
    for by_percent in stops.stops_along(walk, session.lab.compare, sentence):
        frames = {percent: to_frame(each) for percent, each in by_percent.items()}
        show_meanwhile(frames)
    return frames


@st.cache_resource(show_spinner=False)
def _allowance(slot: str) -> Allowance:
    """Limits how many jobs of one kind work ahead at once, across all viewers."""
    return Allowance(2 if slot == "stops" else 1)


@st.cache_resource(show_spinner=False)
def _component(name: str) -> Any:
    js = (_HERE / f"{name}.js").read_text("utf-8")
    css = None
    if name == "desk":
        js = view.BARS_JS + js
        css = view.BARS_CSS + (_HERE / "desk.css").read_text("utf-8")
    return st.components.v2.component(name, js=js, css=css, isolate_styles=False)
