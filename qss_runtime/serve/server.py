"""Listening, and stopping."""

import logging
import signal
import socket
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from qss_runtime.errors import QssError


def listen(host: str, port: int) -> socket.socket:
    """Connections wait here until `Server.run` takes the socket."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        raise QssError(f"cannot listen on {host} port {port} ({error}): change --host or --port") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def config(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(app, log_level="warning", access_log=False, server_header=False, ws="none")


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:  # noqa: ARG002
        """SIGTERM finishes the accepted requests and exits with 0. Ctrl-C does not wait."""
        if sig == signal.SIGINT:
            signal.signal(sig, signal.SIG_DFL)
            signal.raise_signal(sig)
        self.should_exit = True


def serve(app: ASGIApp, listener: socket.socket) -> None:
    # Parsers' warnings can quote a document. Uvicorn's loggers have their own handler.
    logging.getLogger().addHandler(logging.NullHandler())
    _Server(config(app)).run([listener])
