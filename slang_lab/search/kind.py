"""The same kind of sound: stretches whose counts of snips resemble the query's."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..snips import Snips


def same_kind(query: Snips, corpus: Sequence[Snips], k: int) -> list[tuple[int, int, int, float]]:
    """The best `k` stretches that do not overlap: recording, first frame, stop and score."""
    tables = []
    for column, book in enumerate(query.snipper.codebooks):
        shares = np.bincount(query[column], minlength=len(book)) / len(query)
        usual = (book.count + 1) / (book.count + 1).sum()
        tables.append(np.log(0.5 + 0.5 * (shares @ book.confusion) / usual))
    hits = []
    for index, snips in enumerate(corpus):
        width = min(len(query), len(snips))
        sums = np.r_[0, np.cumsum(sum(table[snips[at]] for at, table in enumerate(tables)))]
        scores = (sums[width:] - sums[:-width]) / width
        for _ in range(k):
            best = int(scores.argmax())
            if np.isfinite(scores[best]):
                hits.append((index, best, best + width, float(scores[best])))
                scores[max(best - width + 1, 0) : best + width] = -np.inf
    return sorted(hits, key=lambda hit: -hit[3])[:k]
