"""Events decide the order in which things happen here, so nothing sleeps."""

import threading

import pytest

from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.background import Job, SharedJob, TabJobs
from tokenizer_lab.runtime.cache import Cache
from tokenizer_lab.runtime.pool import Allowance
from tokenizer_lab.ui.state import jobs as ui_jobs


class Held:
    """Work that waits to be let go. Then it looks whether it was cancelled, unless it is deaf."""

    def __init__(self, result, deaf=False):
        self.result, self.deaf = result, deaf
        self.began, self.go = threading.Event(), threading.Event()

    def __call__(self):
        self.began.set()
        assert self.go.wait(60)
        if not self.deaf:
            progress.stop_if_cancelled()
        return self.result

    def finish(self, job):
        self.go.set()
        job.thread.join(60)
        return job.state


@pytest.fixture
def board():
    return TabJobs()


def draw(board, inputs, work, slot="chart"):
    drawing = board.begin_drawing()
    job = board.want(drawing, slot, inputs, work, keep_old=True)
    board.end_drawing(drawing)
    return job


def test_an_older_job_that_finishes_later_is_not_shown(board):
    older, newer = Held("older", deaf=True), Held("newer")
    first, second = draw(board, 1, older), draw(board, 2, newer)
    newer.finish(second)
    assert older.finish(first).result == "older"
    assert draw(board, 2, None).state.result == "newer"


def test_an_older_drawing_neither_takes_a_slot_nor_stops_the_newer_ones_job(board):
    late, work = board.begin_drawing(), Held("newer")
    job = draw(board, 2, work)
    assert board.want(late, "chart", 1, Held("older"), keep_old=True) is None
    board.begin_drawing()
    board.end_drawing(late)
    assert work.finish(job).result == "newer"


def test_the_last_result_stays_marked_as_old_until_the_new_one_is_there(board):
    first, second = Held("first"), Held("second")
    first.finish(draw(board, 1, first))
    job = draw(board, 2, second)
    assert (job.state.result, job.state.is_old) == ("first", True)
    assert (second.finish(job).result, job.state.is_old) == ("second", False)


def test_work_for_what_is_no_longer_shown_stops_and_starts_again_when_it_is(board):
    sweep, again = Held("sweep"), Held("again")
    job = draw(board, 1, sweep)
    draw(board, 1, str, slot="another page")
    assert not sweep.finish(job).succeeded
    assert again.finish(draw(board, 1, again)).result == "again"


def test_a_search_stops_when_its_inputs_change_but_an_upload_goes_on(board):
    search, upload = Held("mix"), Held("corpus")
    board.set_inputs(1, "page")
    jobs = board.start("search", search, tied=True), board.start("upload", upload, tied=False)
    board.set_inputs(1, "page")
    assert list(board.started) == ["search", "upload"]
    board.set_inputs(2, "page")
    assert (search.finish(jobs[0]).result, upload.finish(jobs[1]).result) == (None, "corpus")
    assert list(board.started) == ["upload"]


def test_when_the_tab_closes_only_an_upload_goes_on(board):
    work = Held("chart"), Held("mix"), Held("corpus")
    jobs = [draw(board, 1, work[0]), board.start("search", work[1], tied=True)]
    jobs.append(board.start("upload", work[2], tied=False))
    board.close()
    results = [each.finish(job).result for each, job in zip(work, jobs, strict=True)]
    assert results == [None, None, "corpus"]


@pytest.mark.parametrize("next_step", [(1, "another page"), (2, "page")])
def test_an_outcome_waits_until_it_is_told_and_goes_with_the_next_step(board, next_step):
    board.start("upload", lambda: "refused", tied=False)
    board.set_inputs(1, "page")
    board.mark_shown("upload")
    board.set_inputs(1, "page")
    assert list(board.started) == ["upload"]
    board.set_inputs(*next_step)
    assert board.started == {}


def test_cancelled_work_goes_on_while_another_viewer_waits_for_it():
    cache, work, waiting = Cache(), Held("merges"), threading.Event()

    def second_viewer():
        with progress.listening(lambda _: waiting.set()):
            return cache.get(("key",), lambda: "computed twice")

    first = Job(1, lambda: cache.get(("key",), work))
    assert work.began.wait(60)
    second = Job(1, second_viewer)
    assert waiting.wait(60)
    first.cancel()
    assert work.finish(second).result == "merges"


@pytest.mark.parametrize("reloaded", [True, False])
def test_a_shared_job_outlives_a_reload_but_not_the_last_tab(reloaded):
    shared, work = SharedJob(grace_seconds=0), Held("probe")
    shared.join("tab")
    job = shared.start(work)
    assert shared.start(Held("another")) is job
    if reloaded:
        shared.join("reloaded tab")
    shared.leave("tab")
    shared.countdown.join(60)
    assert work.finish(job).succeeded is reloaded


def test_work_waits_for_its_allowance_and_can_be_cancelled_meanwhile():
    allowance, first, second = Allowance(10), Held(1), Held(2)

    def taking(amount, work):
        with allowance.taking(amount):
            return work()

    large = Job(None, lambda: taking(15, first))  # Alone, it may take more than all.
    assert first.began.wait(60)
    waiting = Job(None, lambda: taking(1, second))
    waiting.cancel()
    waiting.thread.join(60)
    assert (waiting.state.running, second.began.is_set()) == (False, False)
    assert first.finish(large).result == 1
    assert taking(10, lambda: 3) == 3


def test_adding_more_does_not_cancel_what_is_being_added(board, monkeypatch):
    toasts, first = [], Held("files")
    monkeypatch.setattr(ui_jobs, "of_tab", lambda: board)
    monkeypatch.setattr(ui_jobs, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(ui_jobs.st, "toast", toasts.append)
    for work in (first, Held("pasted text")):
        ui_jobs.start("adding", work)
    assert (first.finish(board.started["adding"]).result, len(toasts)) == ("files", 1)


def test_a_panic_ends_the_job_with_an_error():
    class PanicException(BaseException):
        pass

    def work():
        raise PanicException("index out of bounds")

    (job := Job(None, work)).thread.join(60)
    assert (job.state.running, "out of bounds" in str(job.state.error)) == (False, True)
