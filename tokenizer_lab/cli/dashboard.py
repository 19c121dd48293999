"""`tokenizer-lab` with no command."""

import os
import secrets
import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Annotated
from urllib.parse import quote

import typer
from typer import Option

from tokenizer_lab.cli import options
from tokenizer_lab.cli.output import say
from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime.versions import __version__
from tokenizer_lab.workspace import store

TOKEN_VARIABLE = "TOKENIZER_LAB_TOKEN"
USUAL_PORTS = range(8501, 8601)


def dashboard(
    context: typer.Context,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="Default: 8501, or the next free.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on; 0.0.0.0 for all.")] = "localhost",
    allow_host: Annotated[
        list[str] | None,
        Option(
            help="A host name under which visitors may open the lab, with the access token. "
            "If you give only --host, any name is allowed."
        ),
    ] = None,
    base_path: Annotated[
        str, Option(metavar="PATH", help="The path under which your proxy serves it, like /lab.")
    ] = "",
    no_token: Annotated[
        bool, Option("--no-token", help="Let everyone in, because your own proxy has a login.")
    ] = False,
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
    # Imported here, because Streamlit is slow to load.
    from tokenizer_lab.ui.frame.server import LOCAL_HOSTS, serve

    address, port = _free_address(host, [port] if port else USUAL_PORTS)
    names = [name for name in allow_host or () if name not in LOCAL_HOSTS]
    new_token = None if address.is_loopback and not names else secrets.token_urlsafe(24)
    token = None if no_token else os.environ.get(TOKEN_VARIABLE) or new_token
    usual = LOCAL_HOSTS if host in LOCAL_HOSTS else ["*"]
    hosts = [*(allow_host or usual), *LOCAL_HOSTS]
    base_path = f"/{base_path.strip('/')}".rstrip("/")
    shown = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
    link = f"http://{shown}:{port}{base_path}/" + (f"?token={quote(token, '')}" if token else "")
    say(f"Open the lab at {link}")
    if names:
        say(f"Visitors open that link with {names[0]} as its host.")
    elif address.is_unspecified:
        say("On another machine, put this server's name or address in place of localhost.")
    serve(host, port, hosts, base_path, token, link)


def _free_address(host: str, ports: Sequence[int]) -> tuple[IPv4Address | IPv6Address, int]:
    """The address that `host` stands for, and the first of the ports that is free there."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            with socket.create_server((host, port), family=family) as listener:
                return ip_address(listener.getsockname()[0]), port
        except OSError as error:
            reason = os.strerror(error.errno or 0)
    raise LabError(
        f"Can't listen on {host}, port {ports[0]} ({reason}). Choose another --port or --host."
    )
