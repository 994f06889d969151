"""What a shared page must not hold, and ways to read one."""

import base64
import json
import re
from html import unescape

import numpy as np

HOSTILE = "<img src=x onerror=alert(1)> & {{x}}"
USER = "qxname"
SONGS = [f"{HOSTILE}_20240518_060000.wav", f"{USER}_51.50735_-0.12776_20240519_213000.wav"]
TALKING, TALKS_AT = "talk_20240518_120000.wav", 12
SECRETS = ("private-place", USER, "51.50735", "-0.12776")
CATCH_SOUND = """
    const copy = AudioBuffer.prototype.copyToChannel;
    AudioBuffer.prototype.copyToChannel = function (samples, channel) {
      window.heard = { samples: Array.from(samples), rate: this.sampleRate };
      document.documentElement.dataset.heard = "";
      copy.call(this, samples, channel);
    };
"""


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text("utf-8"))[1])


def words_of(path):
    body = re.search(r"<main>(.*)</main>", path.read_text("utf-8"), re.DOTALL)[1]
    return " ".join(unescape(re.sub(r"<[^>]+>", "", body)).split())


def sections_of(path):
    return re.findall(r'<section id="([\w-]+)"', path.read_text("utf-8"))


def downloads(path):
    links = re.findall(r'download="([^"]+)" href="[^,]+,([^"]*)"', path.read_text("utf-8"))
    return {name: base64.b64decode(text).decode() for name, text in links}


def leaks(path):
    text = re.sub(r"[\w+/]{200,}", "", path.read_text("utf-8"))  # Encoded bytes spell anything.
    return [each for each in SECRETS if each in text]


def opened(page, path):
    page.add_init_script(CATCH_SOUND)
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]", state="attached")
    page.wait_for_selector(".sl-view:not([data-ready])", state="detached")
    assert page.locator(".sl-problem:visible").all_inner_texts() == []
    return page


def heard(page, target):
    """The strongest frequency and the length of what a click plays."""
    page.evaluate("delete document.documentElement.dataset.heard")
    target.click()
    page.wait_for_selector("html[data-heard]", state="attached")
    sound = page.evaluate("window.heard")
    samples, rate = np.array(sound["samples"]), sound["rate"]
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples), len(samples) / rate
