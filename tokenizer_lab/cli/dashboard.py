"""`tokenizer-lab` with no command."""

import os
import runpy
import socket
import sys
from typing import Annotated

import typer
from typer import Option

from tokenizer_lab.cli import options
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.catalogue import DASHBOARD
from tokenizer_lab.runtime.versions import __version__
from tokenizer_lab.workspace import store

LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")


def dashboard(
    context: typer.Context,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="Default: 8501, or the next free.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on; 0.0.0.0 for all.")] = "localhost",
    allow_host: Annotated[
        list[str] | None,
        Option(help="A host name that visitors use. Repeat it. Default with --host: any."),
    ] = None,
    workspace: options.WorkspaceFolder = None,
    read_only: Annotated[
        bool, Option("--read-only", help="Visitors change nothing on the server.")
    ] = False,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """See what a tokenizer's mix costs each language. With no command, opens the dashboard."""
    if version:
        print(__version__)
        raise typer.Exit
    if workspace:
        os.environ[store.VARIABLE] = str(workspace)
    if read_only:
        os.environ[store.READ_ONLY_VARIABLE] = "1"
    if context.invoked_subcommand:
        return
    os.environ[store.VARIABLE] = str(store.Workspace.find().root)
    _check_address(host, port)
    usual = LOCAL_HOSTS if host in LOCAL_HOSTS else ["*"]
    names = [*allow_host, *LOCAL_HOSTS] if allow_host else usual
    sys.argv = ["streamlit", "run", str(DASHBOARD / "app.py"), f"--server.address={host}"]
    sys.argv += [f"--server.allowedHosts={name}" for name in names]
    sys.argv += [f"--server.port={port}"] if port else []
    runpy.run_module("streamlit", run_name="__main__")


def _check_address(host: str, port: int | None) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port or 0), family=family).close()
    except OSError as error:
        raise LabError(
            f"Can't listen on {host}, port {port or 8501} ({os.strerror(error.errno or 0)}). "
            "Choose another --port or --host."
        ) from None
