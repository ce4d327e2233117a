"""Headless Chromium, through WebDriver. It can reach only loopback."""

import base64
import contextlib
from pathlib import Path

import requests

from support.serving import session, wait_until
from support.streams import free_port, running

TAB, ENTER, END = "\ue004", "\ue007", "\ue010"
FLAGS = ["headless", "no-sandbox", "disable-gpu", "disable-background-networking", "no-proxy-server"]
FLAGS += ["host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Browser:
    def __init__(self, url):
        self.url = url

    def ask(self, method, path, **body):
        with session() as client:
            answer = client.request(method, self.url + path, json=body if method == "POST" else None, timeout=120)
        assert answer.ok, answer.text
        return answer.json()["value"]

    def open(self, url):
        self.ask("POST", "/url", url=url)

    def evaluate(self, expression):
        return self.ask("POST", "/execute/sync", script=f"return {expression}", args=[])

    def text(self, selector):
        return self.evaluate(f"document.querySelector('{selector}').innerText")

    def type(self, selector, keys):
        (element,) = self.ask("POST", "/element", using="css selector", value=selector).values()
        self.ask("POST", f"/element/{element}/value", text=keys)

    def press(self, *keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.ask("POST", "/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.ask("GET", "/screenshot")))


@contextlib.contextmanager
def browser(width=1280, height=800):
    port = free_port()
    with running("chromedriver", f"--port={port}", "--silent"):
        driver = Browser(f"http://127.0.0.1:{port}")

        def is_ready():
            with contextlib.suppress(requests.ConnectionError):
                return driver.ask("GET", "/status")["ready"]

        wait_until(is_ready)
        screen = {"deviceMetrics": {"width": width, "height": height, "pixelRatio": 1, "touch": False}}
        options = {"args": [f"--{flag}" for flag in FLAGS], "mobileEmulation": screen}
        started = driver.ask("POST", "/session", capabilities={"alwaysMatch": {"goog:chromeOptions": options}})
        page = Browser(f"{driver.url}/session/{started['sessionId']}")
        try:
            yield page
        finally:
            page.ask("DELETE", "")
