"""What the operator decides."""

from dataclasses import dataclass, field
from ipaddress import ip_address

from qss_runtime.request import Options


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    options: Options = field(default_factory=Options)
    token: str | None = field(default=None, repr=False)
    max_body: int = 32 * 2**20
    queue: int = 16
    """Requests that may wait, beside the batch that is running."""
    time_limit: float = 900
    """Seconds from the start of a job's work."""
    upload_limit: float = 120
    """Seconds for a request's body to arrive."""


def is_loopback(host: str) -> bool:
    """By its spelling alone, since anyone can make a name resolve to this machine."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
