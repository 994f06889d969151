import numpy as np
import pytest
from sounds import write


@pytest.fixture(scope="session")
def quiet_card(tmp_path_factory):
    """a.wav and b.wav, a minute each, and the stereo night/c.wav. Do not change it."""
    folder = tmp_path_factory.mktemp("quiet")
    rng = np.random.default_rng(0)
    for name, channels in (("a.wav", 1), ("b.wav", 1), ("night/c.wav", 2)):
        write(folder / name, rng.normal(0, 0.05, (60 * 8000, channels)), 8000)
    return folder


@pytest.fixture
def file(tmp_path):
    """Saves text or bytes, and gives the path."""

    def save(content, name="labels.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="session")
def rows():
    """A table as tuples of recording, start, end and label, or of the named columns."""

    def listed(table, *names):
        columns = list(names or ("recording", "start", "end", "label"))
        return list(table[columns].itertuples(index=False, name=None))

    return listed
