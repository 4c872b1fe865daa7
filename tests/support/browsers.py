"""Chromium and Firefox behind one small interface, with real clicks and keys. Neither can reach the network."""

import json
import shutil
import socket
import subprocess
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path

import pytest
from waiting import eventually

WIDE = 1280
_HEIGHT = 900
_PATIENCE = 60  # seconds


class Browser:
    """One tab. A subclass has `_load`, `reload`, `run`, `click`, `press`, `write` and `screenshot`."""

    downloads: Path

    def open(self, path, fragment="", width=WIDE):
        """Loads a file afresh. From then on, `errors` has what its scripts throw or its security policy blocks."""
        self._load(path.as_uri() + fragment, width)
        self.run("""
            const note = (text) => (document.documentElement.dataset.errors += text);
            document.documentElement.dataset.errors = "";
            window.addEventListener("error", (event) => note(event.message));
            window.addEventListener("securitypolicyviolation", (event) => note(event.blockedURI));
        """)
        return self

    def errors(self):
        return self.run("return document.documentElement.dataset.errors ?? ''")

    def texts(self, selector):
        """The visible text of each element that is shown."""
        script = "return [...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility())"
        return [" ".join(text.split()) for text in self.run(script + ".map((e) => e.innerText)", selector)]

    def text(self, selector):
        return " ".join(self.texts(selector))

    def click_on(self, selector, text):
        """Clicks the first element that has this text in it."""
        script = """
            document.querySelector("[data-chosen]")?.removeAttribute("data-chosen");
            const elements = [...document.querySelectorAll(arguments[0])];
            elements.find((element) => element.innerText.includes(arguments[1])).dataset.chosen = "";
        """
        self.run(script, selector, text)
        self.click("[data-chosen]")

    def paste(self, selector, text):
        script = """
            const field = document.querySelector(arguments[0]);
            field.value = arguments[1];
            for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind));
        """
        self.run(script, selector, text)

    def back(self):
        self.run("""
            const {dataset} = document.documentElement;
            delete dataset.moved;
            window.addEventListener("popstate", () => (dataset.moved = "yes"), {once: true});
            history.back();
        """)
        eventually(lambda: self.run("return document.documentElement.dataset.moved"))

    def download(self, selector):
        """Clicks, and returns the text of the CSV file that this saves."""
        self.click(selector)
        file = eventually(self._downloaded)
        text = file.read_bytes().decode()
        file.unlink()
        return text

    def _downloaded(self):
        files = list(self.downloads.iterdir())  # a download that is under way has a file of another name
        return len(files) == 1 and files[0].suffix == ".csv" and files[0].stat().st_size and files[0]


class Chromium(Browser):
    """Driven by Playwright."""

    def __init__(self, page, downloads):
        self._page, self.downloads = page, downloads
        self.reload, self.click = page.reload, page.click
        self.press, self.write, self.screenshot = page.keyboard.press, page.keyboard.type, page.screenshot

    def run(self, body, *arguments):
        return self._page.evaluate(f"(values) => (function () {{ {body} }})(...values)", list(arguments))

    def _load(self, url, width):
        self._page.goto("about:blank")
        self._page.set_viewport_size({"width": width, "height": _HEIGHT})
        self._page.goto(url)

    def download(self, selector):
        with self._page.expect_download() as started:
            self.click(selector)
        return started.value.path().read_bytes().decode()


class Firefox(Browser):
    """Driven over Marionette, its own WebDriver protocol: Playwright needs a patched build."""

    _KEYS = {"Tab": "\ue004", "Enter": "\ue006", "ArrowLeft": "\ue012", "ArrowRight": "\ue014"}  # noqa: RUF012

    def __init__(self, stream, downloads):
        self._stream, self.downloads = stream, downloads
        self._receive()  # the greeting
        self._ask("NewSession")
        self._ask("SetWindowRect", width=WIDE, height=_HEIGHT)

    def run(self, body, *arguments):
        return self._ask("ExecuteScript", script=body, args=arguments)

    def reload(self):
        self._ask("Refresh")

    def click(self, selector):
        [element] = self._ask("FindElement", using="css selector", value=selector).values()
        self._ask("ElementClick", id=element)

    def press(self, key):
        self.write(self._KEYS.get(key, key))

    def write(self, text):
        strokes = [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        self._ask("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def screenshot(self):
        return b64decode(self._ask("TakeScreenshot", full=False))

    def _load(self, url, width):
        self._ask("Navigate", url="about:blank")
        if width == WIDE:
            self._ask("Navigate", url=url)
            return
        frame = self.downloads.with_name("frame.html")  # its window cannot be as narrow as a phone
        frame.write_text(f'<iframe src="{url}" width="{width}" height="{_HEIGHT - 120}" frameborder="0"></iframe>')
        self._ask("Navigate", url=frame.as_uri())
        self._ask("SwitchToFrame", id=0)

    def _ask(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return (result or {}).get("value")

    def _receive(self):
        """A message is its length, a colon, and JSON."""
        length = b""
        while (byte := self._stream.read(1)) not in (b":", b""):
            length += byte
        return json.loads(self._stream.read(int(length)))


@contextmanager
def _closed_port():
    """A loopback port that is ours and takes no connection: as a proxy, it stops every request."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def chromium(folder):
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with _closed_port() as port, playwright.sync_playwright() as driver:
        offline = [f"--proxy-server=127.0.0.1:{port}", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        browser = driver.chromium.launch(executable_path=program, args=offline + quiet)
        yield Chromium(browser.new_page(), folder)
        browser.close()


@contextmanager
def firefox(folder):
    program = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("firefox is not on PATH")
    profile, downloads = folder / "profile", folder / "downloads"
    profile.mkdir()
    downloads.mkdir()
    with _closed_port() as port:
        lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _settings(port, downloads)]
        (profile / "user.js").write_text("\n".join(lines))
        argv = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
        with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                port_file = profile / "MarionetteActivePort"
                address = "127.0.0.1", int(eventually(lambda: port_file.exists() and port_file.read_text()))
                with socket.create_connection(address, _PATIENCE) as connection, connection.makefile("rwb") as stream:
                    yield Firefox(stream, downloads)
            finally:
                process.terminate()


def _settings(proxy_port, downloads):
    return {
        "marionette.port": 0,
        "network.proxy.type": 1,
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": proxy_port,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": proxy_port,
        "network.proxy.allow_bypass": False,
        "network.proxy.failover_direct": False,
        "network.dns.disabled": True,
        "network.trr.mode": 5,  # no DNS over HTTPS
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "datareporting.policy.dataSubmissionEnabled": False,
        "datareporting.healthreport.uploadEnabled": False,
        "toolkit.telemetry.enabled": False,
        "browser.download.folderList": 2,  # the folder below
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }.items()
