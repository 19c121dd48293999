"""Who may reach the server: those with its token, from a page that it served."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from html import escape
from urllib.parse import quote, unquote, urlencode, urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

COOKIE_SECONDS = 30 * 24 * 3600
_TOKEN_FORM = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Tokenizer Lab</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<body style="font: 1rem/1.5 system-ui; max-width: 30rem; margin: 20vh auto; padding: 0 1rem">
<h1>Tokenizer Lab</h1><p>{problem} Open the link that the lab printed when it started, or paste
the token from that link.</p><form>{kept}<input name="token" type="password" aria-label="Token"
autofocus required style="font: inherit"> <button style="font: inherit">Open the lab</button></form>
"""


@dataclass
class Access:
    """Middleware in front of the page, its WebSocket, the uploads and the downloads."""

    app: ASGIApp
    token: str | None
    hosts: Collection[str]  # Hosts whose pages may connect, besides the request's own host.
    base_path: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp = self.app
        if scope["type"] == "http":
            answer = self._instead_of_the_page(HTTPConnection(scope)) or self.app
        elif scope["type"] == "websocket":
            socket = HTTPConnection(scope)
            if not (self._is_let_in(socket) and self._is_from_our_page(socket)):
                answer = WebSocketClose()  # The browser gets a 403.
        await answer(scope, receive, send)

    def _instead_of_the_page(self, request: HTTPConnection) -> Response | None:
        path = request.scope["path"]
        query = request.query_params
        if not self.token or path == f"{self.base_path}/_stcore/health":
            return None
        others = [(key, value) for key, value in query.multi_items() if key != "token"]
        if "token" in query and (self._is_token(query["token"]) or self._is_let_in(request)):
            # The token leaves the address, so no link that is copied from there holds it.
            page = f"./{quote(path.rpartition('/')[2])}?{urlencode(others)}".removesuffix("?")
            response = RedirectResponse(page, 303)
            response.set_cookie(
                self._cookie,
                quote(self.token),
                COOKIE_SECONDS,
                path=self.base_path or "/",
                secure=request.url.scheme == "https",
                httponly=True,
            )
            return response
        if self._is_let_in(request):
            return None
        problem = "That token is wrong or old." if "token" in query else "This lab needs a token."
        hidden_fields = (
            f'<input type="hidden" name="{escape(k)}" value="{escape(v)}">' for k, v in others
        )
        return HTMLResponse(_TOKEN_FORM.format(problem=problem, kept="".join(hidden_fields)), 401)

    def _is_let_in(self, connection: HTTPConnection) -> bool:
        return not self.token or self._is_token(unquote(connection.cookies.get(self._cookie, "")))

    def _is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), str(self.token).encode())

    def _is_from_our_page(self, socket: HTTPConnection) -> bool:
        """Streamlit checks this too, but before refusing it asks an outside service for our IP."""
        if "origin" not in socket.headers:
            return True
        origin = urlsplit(socket.headers["origin"])
        return origin.netloc == socket.headers.get("host") or origin.hostname in self.hosts

    @property
    def _cookie(self) -> str:
        """Cookies ignore the port, so each lab on a machine needs a name of its own."""
        return f"tokenizer-lab-{hashlib.sha256(str(self.token).encode()).hexdigest()[:4]}"
