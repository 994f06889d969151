"""Nested dataclasses as the flat, named arrays that a model file holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from itertools import count, takewhile
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np


def flattened(value: Any, name: str, *left_out: Any) -> dict[str, np.ndarray]:
    """Fields are arrays, numbers, dataclasses or tuples of those, or else among `left_out`."""
    if any(value is each for each in left_out):
        return {}
    if is_dataclass(value):
        parts = [(each.name, getattr(value, each.name)) for each in fields(value)]
    elif isinstance(value, tuple):
        parts = [(str(at), each) for at, each in enumerate(value)]
    else:
        return {name: np.asarray(value)}
    return {
        key: array
        for part, each in parts
        for key, array in flattened(each, f"{name}.{part}", *left_out).items()
    }


def unflattened(kind: Any, arrays: Mapping[str, np.ndarray], name: str, *given: Any) -> Any:
    """The inverse of `flattened`. A field of the type of something `given` gets that."""
    for each in given:
        if type(each) is kind:
            return each
    if get_origin(kind) is tuple:
        names = (f"{name}.{at}" for at in count())
        held = takewhile(lambda at: any(f"{key}.".startswith(f"{at}.") for key in arrays), names)
        return tuple(unflattened(get_args(kind)[0], arrays, each, *given) for each in held)
    if isinstance(kind, type) and is_dataclass(kind):
        hints, names = get_type_hints(kind), (each.name for each in fields(kind))
        return kind(*(unflattened(hints[each], arrays, f"{name}.{each}", *given) for each in names))
    return kind(arrays[name]) if kind in (int, float, bool, str) else arrays[name]
