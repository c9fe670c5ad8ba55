"""`qss-run` with these arguments, ended as its first model call begins."""

import os

from qss_runtime.cli import main
from qss_runtime.model.sessions import Session

if __name__ == "__main__":
    Session.run = lambda *_: os._exit(0)
    main(standalone_mode=False)
    raise SystemExit("qss-run made no model call")
