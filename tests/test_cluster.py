"""Against a real scheduler and two workers, on loopback."""

import subprocess
import sys
from contextlib import ExitStack

import pytest
from support import PARALLEL, free_port, needs, sample

from tokenizer_lab import Lab, LabError, Recipe
from tokenizer_lab.corpus import reader
from tokenizer_lab.reading import shards
from tokenizer_lab.runtime import progress

pytestmark = [needs("distributed"), pytest.mark.xdist_group("cluster")]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from distributed import Client

    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, *local, "--nthreads", "1", "--no-nanny"]
    with ExitStack() as stack:
        processes = []
        for arguments in (["scheduler", *local, "--port", str(port)], worker, worker):
            command = [sys.executable, "-m", "dask", *arguments]
            process = subprocess.Popen(
                command, cwd=tmp_path_factory.mktemp("dask"), stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            processes.append(process)
        with Client(address, timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
        yield address, processes[1:]


@pytest.fixture
def corpora(write, monkeypatch):
    """One file in byte ranges, and one folder of many files."""
    monkeypatch.setattr(shards, "SHARD_BYTES", 5000)
    for number, document in enumerate(sample("Russian").split("\n\n")):
        folder = write(f"many/{number}.txt", document).parent
    return {"ranges": PARALLEL / "Tamil.txt", "files": folder}


@pytest.mark.cold
def test_counts_and_sweeps_equal_the_local_ones(cluster, corpora, tmp_path, monkeypatch):
    small, superwords = Recipe(vocab_size=500), Recipe(algorithm="superbpe", vocab_size=500)
    expected = Lab(corpora, workspace=tmp_path / "local").sweep("files", small)
    local = Lab(corpora, workspace=tmp_path / "local").train(superwords)
    monkeypatch.setattr(shards.Shard, "read", None)  # Only the workers can read now.
    assert Lab(corpora, scheduler=cluster[0]).train(superwords).file == local.file
    assert Lab(corpora, scheduler=cluster[0]).sweep("files", small).equals(expected)
    monkeypatch.setattr(
        reader.ShardReading, "run", lambda *_, **__: pytest.fail("No cached counts")
    )
    assert len(Lab(corpora).score(Recipe(mix={"files": 33}))) == 2


def test_a_worker_killed_in_the_middle_of_a_count_changes_nothing(cluster, corpora, tmp_path):
    address, (doomed, _) = cluster

    def listener(news):
        if news and news[1].startswith("Counting") and news[0] > 0.2:
            doomed.kill()

    with progress.listening(listener):
        trained = Lab(corpora, scheduler=address).train()
    assert doomed.wait(10) != 0
    assert trained.file == Lab(corpora, workspace=tmp_path / "local").train().file


def test_an_unreachable_scheduler_is_a_clear_error(corpora):
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(LabError, match=f"{address}.*--scheduler"):
        Lab(corpora, scheduler=address).train()
