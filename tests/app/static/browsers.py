"""Firefox and WebKit, each driven by the few WebDriver commands that the tests need."""

import contextlib
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

from tests.app.driving import call

START_SEC = 40
# Nothing but the page under test is to be fetched.
FIREFOX_PREFS = {"network.proxy.type": 1, "network.proxy.ssl": "127.0.0.1", "network.proxy.ssl_port": 9}
# Its own virtual MIDI ports, open to any page.
FIREFOX_PREFS |= dict.fromkeys(("midi.testing", "midi.prompt.testing", "media.navigator.permission.disabled"), True)
FIREFOX_PREFS |= {"dom.webmidi.gated": False}


class Browser:
    """`send` takes a command's name in Marionette, its path in WebDriver, and its parameters."""

    def __init__(self, send):
        self._send = send

    def open(self, url):
        self._send("Navigate", "url", {"url": url})

    def run(self, body):
        """The result of an async function's body."""
        script = f"(async () => {{ {body} }})().then(arguments[0], (error) => arguments[0]({{failed: `${{error}}`}}))"
        result = self._send("ExecuteAsyncScript", "execute/async", {"script": script, "args": []})
        assert not (isinstance(result, dict) and "failed" in result), result
        return result

    def until(self, expression):
        pause = "await new Promise((go) => setTimeout(go, 10))"
        return self.run(f"for (;;) {{ const it = {expression}; if (it) return it; {pause}; }}")

    def click(self, x, y):
        steps = [{"type": "pointerMove", "x": round(x), "y": round(y)}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._send("PerformActions", "actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]})

    def press(self, name):
        buttons = "[...document.querySelectorAll('button')]"
        found = f"{buttons}.findLast((one) => (one.ariaLabel ?? one.textContent) === {json.dumps(name)})"
        box = self.until(f"!document.getAnimations().length && {found}?.getBoundingClientRect().toJSON()")
        self.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def _started(command, port, folder):
    """Gives a connection to its port."""
    environment = os.environ | {"HOME": str(folder)}
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            deadline = time.monotonic() + START_SEC
            while (connection := socket.socket()).connect_ex(("127.0.0.1", port)):
                connection.close()
                assert time.monotonic() < deadline and process.poll() is None
                time.sleep(0.1)
            with connection:
                yield connection
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextlib.contextmanager
def firefox(folder):
    prefs = FIREFOX_PREFS | {"marionette.port": (port := _free_port())}
    (folder / "user.js").write_text(
        "".join(f'user_pref("{name}", {json.dumps(one)});\n' for name, one in prefs.items())
    )
    with _started(["firefox-esr", "--headless", "--marionette", "--profile", folder], port, folder) as connection:
        stream = connection.makefile("rb")

        def receive():
            return json.loads(
                stream.read(int(b"".join(itertools.takewhile(b":".__ne__, iter(lambda: stream.read(1), b"")))))
            )

        def send(name, _, parameters):
            message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
            connection.sendall(b"%d:%b" % (len(message), message))
            *_, error, result = receive()
            assert not error, error
            return result.get("value")

        receive()
        send("NewSession", "", {})
        yield Browser(send)


@contextlib.contextmanager
def webkit(folder):
    address = f"http://127.0.0.1:{(port := _free_port())}"
    options = {"binary": str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"))), "args": ["--automation"]}
    with _started(
        ["xvfb-run", "-a", "-s", "-screen 0 1280x1024x24", "WebKitWebDriver", f"--port={port}"], port, folder
    ):
        wanted = {"capabilities": {"alwaysMatch": {"webkitgtk:browserOptions": options}}}
        session = call(address, "POST", "/session", wanted)[1]["value"]["sessionId"]

        def send(_, path, parameters):
            status, answer, _ = call(address, "POST", f"/session/{session}/{path}", parameters)
            assert status == 200, answer
            return answer["value"]

        yield Browser(send)


PROGRAMS = {firefox: ["firefox-esr"], webkit: ["WebKitWebDriver", "xvfb-run"]}


def is_installed(browser):
    return all(map(shutil.which, PROGRAMS[browser]))
