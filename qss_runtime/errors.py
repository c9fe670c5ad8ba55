"""Every error that the library raises on purpose. A message names the cause and, if there is one, the fix."""


class QssError(Exception):
    """The base of all QSS errors."""


class InputError(QssError, ValueError):
    """A document could not be used."""


class UsageError(QssError, ValueError):
    """An option or argument is out of range."""


class ModelError(QssError, RuntimeError):
    """A model, a device or an optional dependency could not be used."""


class Cancelled(QssError):
    """The caller stopped the job."""
