"""What `learn` was asked for, in a form that can be stored and compared."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

import numpy as np

from .._base import checks
from .._base.errors import InputError, unknown
from ..audio import Sound
from ..features import DEFAULT_ALPHABETS, PRESETS, Featurizer, Grid, chunk, default_alphabets
from ..features.featurizers import FeaturizerLike
from ..snips.learn import DEFAULT_SIZE, checked_alphabets

Band = tuple[float, float] | Literal["auto"]


@dataclass(frozen=True)
class Settings:
    preset: str | Grid = "auto"
    alphabets: tuple[str, ...] = DEFAULT_ALPHABETS
    size: int = DEFAULT_SIZE
    seed: int = 0
    signatures: tuple[str, ...] = ()
    """One for each of the user's own featurizers, so that an edited function is noticed."""
    band: tuple[float, float] | None = None
    """In hertz, in place of the preset's."""

    def changed(
        self,
        preset: str | Grid | None,
        alphabets: Sequence[FeaturizerLike] | None,
        size: int | None,
        seed: int | None,
        band: Band | None = None,
    ) -> tuple[Settings, list[Featurizer]]:
        """These settings with the given ones in their place, and the user's own featurizers."""
        given = {"preset": preset, "size": size, "seed": seed}
        new = replace(self, **{name: v for name, v in given.items() if v is not None})  # type: ignore[arg-type]
        if not isinstance(new.preset, Grid) and new.preset not in ("auto", *PRESETS):
            raise unknown("preset", new.preset, ["auto", *PRESETS])
        if not isinstance(new.seed, int | np.integer) or new.seed < 0:
            raise InputError(f"seed must be a whole number from 0, not {new.seed!r}.")
        chosen = checked_alphabets(DEFAULT_ALPHABETS if alphabets is None else alphabets, new.size)
        new = replace(new, size=int(new.size), seed=int(new.seed))
        new = new if band is None else replace(new, band=_checked_band(band))
        if alphabets is None:
            if self.alphabets == default_alphabets(self.preset):
                new = replace(new, alphabets=default_alphabets(new.preset))
            return new, []
        own = [each for each in chosen if not each.is_built_in]
        signatures = tuple(_signature(each, new.preset) for each in own)
        return replace(
            new, alphabets=tuple(each.name for each in chosen), signatures=signatures
        ), own

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Settings:
        stored = json.loads(text)
        preset = stored["preset"]
        return cls(
            preset if isinstance(preset, str) else Grid(**preset),
            tuple(stored["alphabets"]),
            stored["size"],
            stored["seed"],
            tuple(stored["signatures"]),
            tuple(stored["band"]) if stored.get("band") else None,
        )


def _checked_band(band: Band) -> tuple[float, float] | None:
    if isinstance(band, str) and band == "auto":
        return None
    if isinstance(band, str) or np.shape(band) != (2,):
        raise InputError(f'band is (low, high) in hertz, or "auto", not {band!r}.')
    low = checks.number("The band's low end", band[0], unit="hertz")
    return low, checks.number("The band's high end", band[1], low, above=True, unit="hertz")


def _signature(featurizer: Featurizer, preset: str | Grid) -> str:
    """A hash of what the function makes of a fixed swelling noise."""
    grid = preset if isinstance(preset, Grid) else PRESETS.get(preset, PRESETS["general"])
    if preset == "bats":  # Signatures are stored, so they stay on the frames of format 1.
        grid = replace(grid, window=0.002, hop=0.001)
    rate = int(np.ceil(2 * grid.high))
    length = 32 * grid.width(rate)
    noise = np.random.default_rng(0).uniform(-1, 1, length) * np.geomspace(1e-4, 1, length)
    (frames, *_) = chunk(Sound(noise.astype(np.float32), rate), grid, featurizer.context)
    described = f"{featurizer.context} {featurizer.divergence}".encode()
    return hashlib.sha256(described + featurizer(frames).tobytes()).hexdigest()[:16]
