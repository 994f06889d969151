"""A hash of every sample, which cores can work out in parts."""

from __future__ import annotations

import numpy as np
import xxhash

DIGEST_SAMPLES = 1 << 18  # A core reads up to this far past its own piece.
SHORT_VALUES = 1 << 19  # Reading this many takes no longer than a few seeks.


class DigestPart:
    """A digest is a sum of hashes of fixed blocks, so it is the same however cores share a file."""

    def __init__(self, samples: range) -> None:
        """`samples` starts on a multiple of DIGEST_SAMPLES."""
        self.left, self.total = samples, 0
        self._hash = xxhash.xxh3_128(seed=samples.start)

    def update(self, at: int, block: np.ndarray) -> None:
        """Take what comes next from a block of (samples, channels) that starts at sample `at`."""
        while self.left and at <= (start := self.left.start) < at + len(block):
            edge = min(start - start % DIGEST_SAMPLES + DIGEST_SAMPLES, self.left.stop)
            stop = min(edge, at + len(block))
            self._hash.update(canonical(block[start - at : stop - at]))
            self.left = range(stop, self.left.stop)
            if stop == edge:
                self.total += self._hash.intdigest()
                self._hash = xxhash.xxh3_128(seed=stop)


def joined_digest(total: int) -> str:
    """The digest whose parts add up to `total`."""
    return f"{total % (1 << 128):032x}"


def canonical(block: np.ndarray) -> memoryview:
    """Both decoders give 16-bit samples as they are. Others they give in different types."""
    if block.dtype == np.int32:
        block = block.astype(np.float32) / np.float32(1 << 31)
    return np.ascontiguousarray(block, "<i2" if block.dtype == np.int16 else "<f4").data
