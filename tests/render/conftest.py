import json
import os
import shutil
import subprocess
from itertools import count

import pytest


class Browser:
    """Headless Chromium, driven through the DevTools protocol on a pipe."""

    def __init__(self, executable, profile):
        flags = (
            "--headless --no-sandbox --disable-gpu --disable-background-networking --remote-debugging-pipe"
        )
        # Chromium reads commands on descriptor 3, and answers on 4.
        wrapper = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
        command = [*wrapper, executable, *flags.split(), "--no-first-run", f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.numbers, self.buffer, self.events, self.session = count(1), b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.buffer:
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium has quit"
            self.buffer += chunk
        message, _, self.buffer = self.buffer.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        request = {"id": next(self.numbers), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != request["id"]:
            pass
        return message["result"]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def run(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.run(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(each => each.textContent)"
        )

    def click(self, selector):
        self.run(f"document.querySelector({json.dumps(selector)}).click()")

    def search(self, text):
        self.run(f"document.getElementById('search').value = {json.dumps(text)}")
        self.run("document.getElementById('search').dispatchEvent(new Event('input'))")

    def faults(self):
        """Errors, dialogs, and whatever the page fetched besides itself."""
        urls = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
        kinds = "Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"
        return [url for url in urls[1:] if not url.startswith("data:")] + [
            event for kind in kinds for event in self.seen(kind)
        ]

    def close(self):
        self.process.communicate(timeout=30)  # it quits when the pipe closes


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    executable = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("needs Chromium")
    started = Browser(executable, tmp_path_factory.mktemp("profile"))
    yield started
    started.close()
