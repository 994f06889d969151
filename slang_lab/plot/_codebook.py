"""Each snip's mean spectrum and count."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .._base.progress import spoken_frequency
from ..project import Project
from .colors import css_colors
from .style import heat, styled


def codebook(project: Project, alphabet: str | None = None) -> go.Figure:
    """Every snip's mean spectrum in the alphabet's order, above how often it was sampled.

    Parameters
    ----------
    project : Project
        A learned project.
    alphabet : str, optional
        Which alphabet to show. By default it is the first, `timbre`.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, which a notebook shows.

    Examples
    --------
    >>> figure = sl.plot.codebook(project, "texture")
    """
    book = project.codebook(alphabet)
    letters, bands = book.letters[1:], book.grid.frequencies
    figure = make_subplots(2, shared_xaxes=True, row_heights=[4, 1], vertical_spacing=0.02)
    spectra = book.spectrum[1:].T
    heatmap = go.Heatmap(
        z=spectra,
        x=letters,
        zmin=np.percentile(spectra, 10),
        zmax=np.percentile(spectra, 99.9),
        colorscale=heat(),
        showscale=False,
        hovertemplate="%{x}: %{z:.0f} dB<extra></extra>",
    )
    bars = go.Bar(x=letters, y=book.count[1:], marker_color=css_colors(len(book))[1:], name="")
    figure.add_trace(heatmap, 1, 1).add_trace(bars, 2, 1)
    ticks = np.linspace(0, len(bands) - 1, 6).round().astype(int)
    figure.update_yaxes(tickvals=ticks, ticktext=list(map(spoken_frequency, bands[ticks])), row=1)
    figure.update_yaxes(title="frames", row=2)
    _, firsts = np.unique(letters.astype("U1"), return_index=True)
    figure.update_xaxes(
        tickvals=letters[firsts], ticktext=letters[firsts].astype("U1"), tickangle=0
    )
    return styled(figure, height=380, bargap=0)
