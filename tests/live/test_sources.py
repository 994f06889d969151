"""Where live sound comes from."""

import builtins
import io
import sys
import threading
import time
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest
from events import RATE, heard

import slang_lab as sl
from slang_lab.live import sources
from slang_lab.live.stream import Stream

STEREO = np.random.default_rng(0).integers(-30_000, 30_000, (500, 2)).astype("<i2")


def blocks_of(source):
    return source.blocks(threading.Event())


class Dribble(io.BytesIO):
    def read1(self, size):
        return super().read1(7)


def test_raw_pcm_survives_a_pipe_that_splits_samples():
    source = sl.live.pcm(RATE, channels=2, file=Dribble(STEREO.tobytes()))
    samples = np.concatenate([block for _, block in blocks_of(source)])
    assert np.allclose(samples, STEREO.mean(axis=1) / 32768)
    for given, words in [(b"RIFF" + bytes(40), "not raw PCM"), (b"", "before any sound")]:
        with pytest.raises(sl.SlangError, match=words):
            next(blocks_of(sl.live.pcm(RATE, file=io.BytesIO(given))))


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="it needs to set the time zone")
def test_the_clock_follows_summer_time(monkeypatch):
    stream = Stream(sl.live.pcm(RATE))
    stream.clock = datetime(2026, 3, 29, 1, 30)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        later = stream.clock_at(3600)
    time.tzset()
    assert later == datetime(2026, 3, 29, 3, 30)


@pytest.mark.parametrize("speed", [1, 4])
def test_a_replay_gives_each_block_when_its_sound_is_over(monkeypatch, speed):
    monkeypatch.setattr(sources, "time", SimpleNamespace(monotonic=lambda: 5.0))
    waits, source = [], sl.live.replay(heard(np.zeros(RATE, np.float32)), speed=speed)
    ends = [first + len(it) for first, it in source.blocks(SimpleNamespace(wait=waits.append))]
    assert waits == pytest.approx(np.array(ends) / RATE / speed)
    assert len(ends) > 5


class Card:
    """Stands in for `sounddevice`. It gives `script`'s blocks at once, and is then unplugged."""

    PortAudioError, active, is_open = OSError, False, False

    def __init__(self, script):
        self.script = script

    def query_devices(self, device, kind):
        if device:
            raise ValueError(f"No {kind} device matching {device!r}")
        return {"default_samplerate": 1000.0}

    def InputStream(self, callback, blocksize, **_):
        for second, overflowed in self.script:
            times = SimpleNamespace(inputBufferAdcTime=second)
            status = SimpleNamespace(input_overflow=overflowed)
            callback(np.ones((blocksize, 1), np.float32), blocksize, times, status)
        return self

    def __enter__(self):
        self.is_open = True
        return self

    def __exit__(self, *_):
        self.is_open = False


def test_a_sound_card_counts_its_overflows_and_is_released(monkeypatch):
    card = Card([(7, False), (7.04, False), (7.58, True)])
    monkeypatch.setitem(sys.modules, "sounddevice", card)
    pipeline = sl.live.Pipeline()
    with pytest.raises(sl.SlangError, match="unplugged"):
        pipeline.run(sl.live.sound_card())
    assert (pipeline.lost, pipeline.stream.history.length, card.is_open) == (0.5, 620, False)
    with pytest.raises(sl.SlangError, match="No input device matching 'USB'"):
        sl.live.sound_card("USB")


def test_a_sound_card_buffers_a_bounded_time(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", Card([(0, False)] * 600))
    taken = []
    with pytest.raises(sl.SlangError, match="unplugged"):
        taken.extend(len(block) for _, block in blocks_of(sl.live.sound_card()))
    assert sum(taken) == sources.CARD_SECONDS * 1000


@pytest.mark.parametrize(("error", "words"), [(ImportError, "sound-card"), (OSError, "PortAudio")])
def test_a_sound_card_says_what_to_install(monkeypatch, error, words):
    def load(name, *more, usual=builtins.__import__, **options):
        if name == "sounddevice":
            raise error
        return usual(name, *more, **options)

    monkeypatch.setattr(builtins, "__import__", load)
    with pytest.raises(sl.SlangError, match=words):
        sl.live.sound_card()
