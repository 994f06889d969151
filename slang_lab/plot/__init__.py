"""plotly figures."""
