"""`slang-lab lab`: JupyterLab on a working copy of the notebooks."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from ..._base.errors import InputError
from ..._base.files import written_atomically
from ..._base.progress import say
from ..application import app
from ..compiling import FOR_THE_TOUR, compiling_ahead

PACKAGE = Path(__file__).parents[2]


@app.command()
def lab(
    audio: Annotated[
        Path | None,
        typer.Argument(
            envvar="SLANG_LAB_AUDIO", help="Your own file or folder. By default that of last time."
        ),
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Go back to the generated audio.")] = False,
    folder: Annotated[
        Path, typer.Option(metavar="DIR", help="Where your notebooks and projects are kept.")
    ] = Path("slang-lab"),
    port: Annotated[int, typer.Option(help="The first port to try.")] = 8888,
    browser: Annotated[bool, typer.Option(help="Whether to open a browser.")] = True,
) -> None:
    """Open the notebooks in JupyterLab. Those that you already have are never overwritten."""
    from jupyterlab.labapp import LabApp

    from ...course._audio import existing

    if audio and demo:
        raise InputError("Give either audio or --demo.")
    chosen = audio and existing(audio)
    first = copy_notebooks(folder)[0]
    os.chdir(folder)
    choose_audio(chosen, demo)
    options = [
        "--ServerApp.ip=127.0.0.1",
        f"--ServerApp.port={port}",
        f"--ServerApp.root_dir={Path.cwd()}",
        "--ServerApp.allow_root=True",  # Containers run as root.
        f"--LabApp.default_url=/lab/tree/{first.name}",
        *quiet_widgets(),
        *([] if browser else ["--no-browser"]),
    ]
    with compiling_ahead(FOR_THE_TOUR):
        LabApp.launch_instance(options)


def choose_audio(audio: Path | None, demo: bool) -> None:
    """Each set of audio has its own project, so a silent switch would seem to lose the labels."""
    from ... import course
    from ...course._audio import AUDIO_VARIABLE

    os.environ.pop(AUDIO_VARIABLE, None)
    if audio or demo:
        course.use(audio)
    if course.is_demo():
        say("The notebooks use generated audio. For your own: slang-lab lab my/folder")
    else:
        there = "" if course.audio().exists() else ", which is not there now"
        say(f"The notebooks use {course.audio()}{there}. For generated audio: slang-lab lab --demo")
    # Kernels must read the saved setting, so that a notebook can change it for the others.
    del os.environ[AUDIO_VARIABLE]


def quiet_widgets() -> list[str]:
    """Server options that spare JupyterLab a redrawing of its status for each widget message."""
    from jupyter_server.services.kernels.kernelmanager import MappingKernelManager

    kinds = [*MappingKernelManager().untracked_message_types, "comm_msg"]
    return [f"--MappingKernelManager.untracked_message_types={kind}" for kind in kinds]


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy in the notebooks that `folder` lacks, and list them all in order."""
    # A wheel carries them inside the package, and a checkout beside it.
    shipped = next(
        path for path in (PACKAGE / "notebooks", PACKAGE.parent / "notebooks") if path.is_dir()
    )
    originals = sorted(shipped.glob("*.ipynb"))
    for original in originals:
        if not (folder / original.name).exists():
            with written_atomically(folder / original.name) as file:
                file.write(original.read_bytes())
    return [folder / original.name for original in originals]
