import shutil
from contextlib import ExitStack
from threading import Thread

import httpx2
import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from cli.fake_summarizer import FakeSummarizer
from qss_runtime.serve import server
from qss_runtime.serve.app import create_app
from qss_runtime.serve.settings import Settings


@pytest.fixture
def fake():
    return FakeSummarizer()


@pytest.fixture
def start(fake):
    """Start the service on a free loopback port with these settings, and return a client for it."""

    def start(summarizer=fake, **settings):
        listener = stack.enter_context(server.listen("127.0.0.1", 0))
        service = uvicorn.Server(server.config(create_app(summarizer, Settings(**settings))))
        thread = Thread(target=service.run, args=([listener],), daemon=True)
        thread.start()
        stack.callback(thread.join, 30)
        stack.callback(setattr, service, "should_exit", True)
        stack.callback(fake.release.set)
        return stack.enter_context(httpx2.Client(base_url=server.url(listener), timeout=60, trust_env=False))

    with ExitStack() as stack:
        yield start


@pytest.fixture
def client(start):
    return start()


@pytest.fixture(scope="module")
def browser():
    """Chromium from the PATH or, failing that, the one that `playwright install chromium` fetched."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)
