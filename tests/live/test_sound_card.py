"""The real PortAudio, on an ALSA device whose sound comes from a file."""

import ctypes.util
import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile as sf

RATE = 48_000
DEVICE = 'pcm.default {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{}" }}'
LISTEN = """
import sys, slang_lab as sl
pipeline = sl.live.Pipeline()
pipeline.record(sys.argv[1])
pipeline.start(sl.live.sound_card(sample_rate=48_000))
while pipeline.stream.history.duration < 1 and not pipeline.stream.stopped.wait(0.01):
    pass
pipeline.stop()
"""


@pytest.mark.skipif(
    sys.platform != "linux" or not ctypes.util.find_library("portaudio"), reason="needs PortAudio"
)
def test_a_sound_card_is_recorded_sample_for_sample(tmp_path):
    samples = np.random.default_rng(0).uniform(-0.5, 0.5, 2 * RATE).astype("<f4")
    samples.tofile(tmp_path / "input.raw")
    (tmp_path / "alsa.conf").write_text(DEVICE.format(tmp_path / "input.raw"))
    # ALSA reads its settings once in a process.
    settings = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    subprocess.run([sys.executable, "-c", LISTEN, tmp_path / "takes"], env=settings, check=True)
    recorded, rate = sf.read(min((tmp_path / "takes").iterdir()), frames=RATE)
    assert rate == RATE
    assert np.allclose(recorded, samples[:RATE], atol=1e-6)
