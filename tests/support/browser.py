"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

import json
import os
import shutil
import subprocess
import tempfile

CHROMIUM = shutil.which("chromium")
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowRight": 39}


class Browser:
    def __init__(self):
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = ["--headless", "--remote-debugging-pipe", f"--user-data-dir={self._profile.name}"]
        flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += ["--hide-scrollbars", "--disable-gpu"]
        # It refuses to start its sandbox as root.
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._unread, self._calls, self._session, self.events = b"", 0, {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        self._process.communicate(timeout=60)
        self._profile.cleanup()

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self._process.stdout.read1()
            assert chunk, "Chromium ended"
            self._unread += chunk
        text, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params} | self._session
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != self._calls:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, scheme="light", width=1366, height=768):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)
        self.events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.heard("Page.loadEventFired"):
            self._receive()

    @property
    def errors(self):
        """Exceptions, and what the browser logged, such as a request that it blocked."""
        return self.heard("Runtime.exceptionThrown") + self.heard("Log.entryAdded")

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        elements = f"document.querySelectorAll({json.dumps(selector)})"
        return self.value(f"[...{elements}].map((element) => element.textContent.trim())")

    def focus(self, selector):
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")

    def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            code = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **code)
            self.call("Input.dispatchKeyEvent", type="keyUp", **code)

    def drag(self, selector, start, end):
        """Along the top of an element, between two shares of its width."""
        element = f"document.querySelector({json.dumps(selector)})"
        box = self.value(f"{element}.scrollIntoView(), {element}.getBoundingClientRect().toJSON()")
        for kind, share in (("Pressed", start), ("Moved", end), ("Released", end)):
            place = {"x": box["x"] + share * box["width"], "y": box["y"] + 10}
            self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", button="left", **place)
