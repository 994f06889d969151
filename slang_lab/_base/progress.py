"""What long work tells the person who waits for it."""

from __future__ import annotations

import html
import sys
from typing import Any

from tqdm import tqdm


def progress(description: str, total: float) -> tqdm:
    """A bar with the time left. It appears only once the work has lasted a second."""
    return (_NotebookBar if _in_notebook() else tqdm)(
        desc=description,
        total=total,
        delay=1,
        mininterval=0.1 if _in_notebook() or sys.stderr.isatty() else 10,  # Spare log files.
        leave=False,
        bar_format="{desc}: {percentage:3.0f}% {bar} {remaining} left",
    )


class _NotebookBar(tqdm):
    """tqdm's own is a widget, which a saved notebook would keep after it has closed."""

    _output: Any = None

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        from IPython.display import display

        shown = {"text/html": self._html()}
        if self._output:
            self._output.update(shown, raw=True)
        else:
            self._output = display(shown, raw=True, display_id=True)
        return True

    def close(self) -> None:
        super().close()
        if self._output:
            self._output.update({}, raw=True)
            self._output = None

    def _html(self) -> str:
        told = self.format_meter(**self.format_dict | {"bar_format": "{remaining} left"})
        bar = f'<progress value="{self.n}" max="{self.total}"></progress>'
        return f"{html.escape(self.desc)} {bar} {told}"

    @staticmethod
    def status_printer(file: Any) -> None:
        """Nothing is written to a stream."""


def say(message: str) -> None:
    """Show a remark, away from any table on stdout and without a notebook's red background."""
    print(message, file=sys.stdout if _in_notebook() else sys.stderr)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")  # Importing it here would slow every command.
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def counted(count: int, noun: str) -> str:
    """For example "1 recording" or "2,400 recordings"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spoken_duration(seconds: float) -> str:
    """For example "80 ms", "12.5 s", "16 min" or "2.4 h"."""
    if seconds < 1:
        return f"{seconds * 1000:.3g} ms"
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.3g} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def spoken_frequency(hertz: float) -> str:
    """For example "30 Hz" or "11 kHz"."""
    return f"{hertz:.3g} Hz" if hertz < 1000 else f"{hertz / 1000:.3g} kHz"
