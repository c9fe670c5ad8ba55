"""What a training run is told. This module does not import PyTorch."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from qss_export.catalog import DEFAULTS, Base
from qss_runtime.errors import UsageError

Role = Literal["generator", "led", "questioner", "locator", "ranker"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """Everything that decides the trained weights, given the data. Start from `default_settings`."""

    role: Role
    base: str
    """A hub name or a folder."""
    revision: str | None = None
    start: Path | None = None
    """One of the package's adapters, to train further."""
    full: bool = False
    """Train every weight, not an adapter."""
    rank: int = 16
    rate: float
    epochs: int
    seconds: float | None = None
    """The schedule is squeezed to end within this time."""
    seed: int = 0
    batch_tokens: int = 32_768
    window: int = 256
    """Tokens that attention reaches on each side, when a Longformer or an LED is made from its base."""
    positions: int = 4096

    def __post_init__(self) -> None:
        for name in ("rank", "rate", "epochs", "seconds", "batch_tokens", "window", "positions"):
            value = getattr(self, name)
            if value is not None and not 0 < value < float("inf"):
                raise UsageError(f"{name} must be above 0, not {value}")
        if self.positions < 16 or self.positions % self.window:
            raise UsageError("positions must be a multiple of the window, and at least 16")


_BASES: dict[Role, Base] = {
    "generator": DEFAULTS["generator"],
    "led": DEFAULTS["generator"],
    "questioner": DEFAULTS["questioner"],
    "locator": DEFAULTS["locator"],
    "ranker": DEFAULTS["ranker"],
}
_RECIPES: dict[Role, dict[str, Any]] = {
    "generator": {"rate": 3e-4, "epochs": 4},
    # Rank 14 keeps the file under 16 MB.
    "led": {
        "rate": 3e-4,
        "epochs": 4,
        "rank": 14,
        "window": 512,
        "positions": 16_384,
        "batch_tokens": 20_480,
    },
    "questioner": {"rate": 1e-3, "epochs": 5},
    "locator": {"rate": 4e-4, "epochs": 5},
    "ranker": {"rate": 6e-4, "epochs": 2},
}


def default_settings(role: Role, *, full: bool = False) -> Settings:
    """The shipped adapters' settings or, with `full`, the paper's."""
    base = _BASES[role]
    settings = Settings(role=role, base=base.name, revision=base.revision, **_RECIPES[role])
    return replace(settings, full=True, rate=5e-6, epochs=10) if full else settings


def shipped_adapter(role: Role) -> Path:
    """The package's adapter for this role's default base. An LED starts from the generator's."""
    adapter = _BASES[role].adapter
    if not adapter:
        raise UsageError(f"--from-shipped cannot be used with the {role}")
    return adapter
