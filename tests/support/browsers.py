"""Headless Chromium and Firefox, driven on local files with real keys, clicks and touches."""

import base64
import json
import os
import shutil
import socket
import subprocess
import time
from itertools import count

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
KEYS = {
    # The key code that Chromium wants, and WebDriver's character.
    " ": (32, " "), "End": (35, "\ue010"), "Home": (36, "\ue011"), "ArrowLeft": (37, "\ue012"),
    "ArrowUp": (38, "\ue013"), "ArrowRight": (39, "\ue014"), "ArrowDown": (40, "\ue015"),
    "Control": (2, "\ue009"), "Shift": (8, "\ue008"),
}  # fmt: skip
PATIENCE = 120


def installed(name):
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None) if os.name == "posix" else None


class Chromium:
    """By the DevTools protocol, over a pipe."""

    FLAGS = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--no-proxy-server --disable-component-update --disable-sync --remote-debugging-pipe"
    )

    def __init__(self, profile):
        flags = [*self.FLAGS.split(), *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={profile}"]
        offline = "--host-resolver-rules=MAP * ~NOTFOUND"
        command = [
            "sh",
            "-c",
            'exec "$@" 3<&0 4>&1 >/dev/null 2>&1',
            "sh",
            installed("chromium"),
            *flags,
            offline,
        ]
        self._pipe, theirs = socket.socketpair()
        self._pipe.settimeout(PATIENCE)
        with theirs:
            self._process = subprocess.Popen([*command, "about:blank"], stdin=theirs, stdout=theirs)
        self._ids, self._heard, self._session = count(1), b"", {}
        tab = self._ask("Target.createTarget", url="about:blank")
        self._session = self._ask("Target.attachToTarget", flatten=True, **tab)
        self._ask("Page.enable")

    def _next(self):
        while b"\0" not in self._heard:
            more = self._pipe.recv(1 << 20)
            assert more, "Chromium has gone"
            self._heard += more
        message, _, self._heard = self._heard.partition(b"\0")
        return json.loads(message)

    def _ask(self, method, **params):
        number = next(self._ids)
        self._pipe.sendall(
            json.dumps({"id": number, "method": method, "params": params, **self._session}).encode() + b"\0"
        )
        answer = next(each for each in iter(self._next, None) if each.get("id") == number)
        assert "error" not in answer, answer
        return answer["result"]

    def resize(self, width, height):
        self._ask(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def load(self, url):
        self._ask("Page.navigate", url=url)
        next(each for each in iter(self._next, None) if each.get("method") == "Page.loadEventFired")

    def run(self, script):
        answer = self._ask("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def key(self, name, held=None):
        for kind in ("keyDown", "keyUp"):
            code, modifiers = KEYS[name][0], KEYS[held][0] if held else 0
            self._ask(
                "Input.dispatchKeyEvent", type=kind, key=name, windowsVirtualKeyCode=code, modifiers=modifiers
            )

    def click(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self._ask("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def touch(self, *fingers):
        """Each finger is the spots that it passes through."""
        for step, spots in enumerate(zip(*fingers, strict=True)):
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(spots)]
            self._ask(
                "Input.dispatchTouchEvent", type="touchMove" if step else "touchStart", touchPoints=points
            )
        self._ask("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def screenshot(self):
        return base64.b64decode(self._ask("Page.captureScreenshot")["data"])

    def close(self):
        self._pipe.close()
        self._process.terminate()
        self._process.wait(PATIENCE)


class Firefox:
    """By Marionette, on a loopback port that Firefox chooses."""

    PREFERENCES = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "fission.autostart": False,
        "dom.ipc.processPrelaunch.enabled": False,
        "toolkit.legacyUserProfileCustomizations.stylesheets": True,
    }
    NO_TOOLBARS = ":root, body { min-width: 0 !important } #navigator-toolbox { display: none !important }"

    def __init__(self, profile):
        (profile / "chrome").mkdir()
        (profile / "chrome" / "userChrome.css").write_text(self.NO_TOOLBARS)
        lines = (
            f"user_pref({json.dumps(key)}, {json.dumps(value)});" for key, value in self.PREFERENCES.items()
        )
        (profile / "user.js").write_text("\n".join(lines))
        command = [installed("firefox"), "--headless", "--marionette", "--no-remote", "--profile", profile]
        self._process = subprocess.Popen(
            command,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"HOME": str(profile)},
        )
        port, deadline = profile / "MarionetteActivePort", time.monotonic() + PATIENCE
        while not (port.exists() and port.read_text()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                self._process.kill()
                raise RuntimeError("Firefox did not start")
            time.sleep(0.1)
        with socket.create_connection(("127.0.0.1", int(port.read_text())), PATIENCE) as link:
            self._link, self._ids = link.makefile("rwb"), count(1)
        self._next()
        self._ask("NewSession")

    def _next(self):
        return json.loads(self._link.read(int(b"".join(iter(lambda: self._link.read(1) or b":", b":")))))

    def _ask(self, command, **params):
        message = json.dumps([0, next(self._ids), f"WebDriver:{command}", params]).encode()
        self._link.write(b"%d:%s" % (len(message), message))
        self._link.flush()
        _, _, error, result = self._next()
        assert not error, error
        return result

    def resize(self, width, height):
        across, down = self.run("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self._ask("SetWindowRect", width=width + across, height=height + down)

    def load(self, url):
        self._ask("Navigate", url=url)

    def run(self, script):
        return self._ask("ExecuteScript", script=f"return ({script})", args=[])["value"]

    def key(self, name, held=None):
        keys = [KEYS[each][1] for each in (held, name) if each]
        steps = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp") for key in keys]
        self._ask("PerformActions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def _point(self, kind, paths):
        sources = []
        for index, spots in enumerate(paths):
            first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in spots)
            steps = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
            sources.append(
                {
                    "type": "pointer",
                    "id": f"{kind}{index}",
                    "parameters": {"pointerType": kind},
                    "actions": steps,
                }
            )
        self._ask("PerformActions", actions=sources)

    def click(self, x, y):
        self._point("mouse", [[(x, y)]])

    def touch(self, *fingers):
        self._point("touch", fingers)

    def screenshot(self):
        return base64.b64decode(self._ask("TakeScreenshot", full=False)["value"])

    def close(self):
        self._link.close()
        self._process.terminate()
        self._process.wait(PATIENCE)


BROWSERS = {"chromium": Chromium, "firefox": Firefox}
