"""What a client is told, and what is logged, when a request fails."""

import logging
from traceback import format_tb

from starlette.exceptions import HTTPException

from qss_runtime.errors import InputError, ModelError, UsageError

_log = logging.getLogger("uvicorn.error")


def as_http(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, InputError | UsageError):
        return HTTPException(422, str(error))
    if isinstance(error, ModelError):
        _log.error("%s", error)
        return HTTPException(500, "the model failed: see the server's log")
    # An unforeseen error's message could quote the transcript, so only its type and place are logged.
    _log.error("%s at\n%s", type(error).__name__, "".join(format_tb(error.__traceback__)))
    return HTTPException(500, "the request failed: see the server's log")
