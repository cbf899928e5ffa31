"""Drive headless Chromium through the DevTools protocol, over a pipe."""

import json
import os
import shutil
import subprocess
from base64 import b64decode

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe"""


class Browser:
    def __init__(self, profile):
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        words = [CHROMIUM, *_FLAGS.split(), f"--user-data-dir={profile}", *["--no-sandbox"] * is_root]
        # Chromium reads descriptor 3 and writes descriptor 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._pending, self._count, self._session = b"", 0, {}
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.resize(1280, 760)

    def close(self):
        self._process.stdin.close()
        self._process.wait(30)
        self._process.stdout.close()

    def send(self, method, **params):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while "id" not in (reply := self._receive()):
            self.events.append(reply)
        assert "error" not in reply, reply
        return reply["result"]

    def _receive(self):
        while b"\0" not in self._pending:
            received = self._process.stdout.read1()
            assert received, "Chromium has gone"
            self._pending += received
        message, _, self._pending = self._pending.partition(b"\0")
        return json.loads(message)

    def open(self, path):
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self._receive())

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def resize(self, width, height):
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def prefer(self, scheme):
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def evaluate(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        """Of the elements that are shown."""
        found = f"[...document.querySelectorAll({selector!r})]"
        return self.evaluate(f"{found}.filter(e => e.checkVisibility()).map(e => e.textContent)")

    def on(self, selector, expression):
        return self.evaluate(f"document.querySelector({selector!r}).{expression}")

    def press(self, *keys):
        for key in keys:
            typed = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, text=typed)
            self.send("Input.dispatchKeyEvent", type="keyUp", key=key)
        self.settle()

    def settle(self):
        self.evaluate(
            "(async () => { for (let n = 0; n < 5; n++) await new Promise(requestAnimationFrame) })()"
        )

    def screenshot(self, path):
        self.settle()
        path.write_bytes(b64decode(self.send("Page.captureScreenshot")["data"]))
