"""Off loopback, nothing is served without the token, and a server's memory stays level."""

import http.client
import subprocess
import sys
from functools import partial
from urllib.parse import urlsplit

import pytest
import requests
from browser.driver import serving
from support import PATIENCE_SECONDS, sample

from tokenizer_lab import Recipe

TOKEN = "ours; and only ours"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def socket_status(server, **headers):
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=PATIENCE_SECONDS)
    connection.request("GET", "/_stcore/stream", headers=UPGRADE | headers)
    return connection.getresponse().status


@pytest.fixture
def client():
    with requests.Session() as client:
        client.trust_env = False
        client.request = partial(client.request, timeout=PATIENCE_SECONDS)
        yield client


@pytest.mark.parametrize(("more", "status"), [((), 401), (("--no-token",), 200)])
def test_naming_a_host_asks_for_a_token_on_loopback_too(workspace, client, more, status):
    with serving(workspace.root, "--allow-host", "lab.localhost", *more) as server:
        assert client.get(server.url).status_code == status
        assert ("?token=" in server.output()) == (status == 401)


def test_a_token_is_made_and_printed_and_then_kept_in_a_cookie(workspace, client):
    with serving(workspace.root, "--host", "0.0.0.0") as server:
        closed = ["", "decide", "media/x.zip", "_stcore/host-config", "?token=x", "?token=é"]
        answers = [client.get(f"{server.url}/{path}") for path in closed]
        answers += [client.put(f"{server.url}/_stcore/upload_file/a/b", b"text")]
        assert ({each.status_code for each in answers}, socket_status(server)) == ({401}, 403)
        assert "<b>" not in client.get(server.url, params={"<b>": '"><b>'}).text
        assert client.get(f"{server.url}/_stcore/health").status_code != 401

        token = server.output().split("?token=")[1].split()[0]
        page = client.get(f"{server.url}/decide?size=500&token={token}&lock=a&lock=b")
        assert (page.status_code, page.url) == (200, f"{server.url}/decide?size=500&lock=a&lock=b")
        cookie = page.history[0].headers["Set-Cookie"]
        assert len(token) >= 32 and "HttpOnly" in cookie
        assert socket_status(server, Cookie=cookie, Origin=server.url) == 101
        assert socket_status(server, Cookie=cookie, Origin="http://other.localhost") == 403


@pytest.mark.parametrize(("options", "status"), [((), 401), (("--no-token",), 200)])
def test_a_token_can_be_given_or_done_without(workspace, client, monkeypatch, options, status):
    monkeypatch.setenv("TOKENIZER_LAB_TOKEN", TOKEN)
    with serving(workspace.root, "--host", "0.0.0.0", *options) as server:
        assert client.get(server.url).status_code == status
        assert client.get(server.url, params={"token": TOKEN}).status_code == 200
        assert client.get(server.url).status_code == 200


_LOAD_MANY = """
import sys, threading, psutil, tokenizers
from tokenizer_lab.ui.frame.server import bound_memory
bound_memory()
lines, sizes = sys.stdin.buffer.read().decode().split(), []
for _ in range(30):
    tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1])
    (job := threading.Thread(target=tokenizer.encode_batch, args=[lines])).start()
    job.join()
    sizes.append(psutil.Process().memory_info().rss)
print(sizes[-1] - sizes[10])
"""


def test_a_server_keeps_nothing_of_the_tokenizers_that_it_has_dropped(samples, write):
    file = write("tokenizer.json", samples.train(Recipe()).file)
    text = " ".join(map(sample, ("English", "Russian", "Tamil", "Swahili"))).encode()
    command = [sys.executable, "-c", _LOAD_MANY, file]
    # With the library's own threads, these twenty tokenizers leave about 200 MB behind.
    assert int(subprocess.check_output(command, input=text, timeout=120)) < 50_000_000
