"""The `convolens` command. In a clone that is not installed, `python launch.py` does the same."""

import gc
import os
import sys
from pathlib import Path


def _distrust_current_folder() -> None:
    """It can be someone else's study, so nothing started from here looks in it for modules or programs."""
    os.environ["PYTHONSAFEPATH"] = "1"  # Workers start with `python -m`.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # For Windows.
    os.environ["PATH"] = os.pathsep.join(entry for entry in os.get_exec_path() if Path(entry).is_absolute())


def _restart_in_utf8() -> None:
    """DuckDB and Arrow write file names in UTF-8 whatever the locale, so Python has to as well."""
    if sys.getfilesystemencoding() != "utf-8" and os.environ.get("PYTHONUTF8") != "1":
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})


def main() -> None:
    """The `convolens` command."""
    _restart_in_utf8()
    _distrust_current_folder()
    gc.set_threshold(20_000)  # At Python's default of 700 new objects, collecting takes a seventh of the start-up.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    from convolens.pipelines.cli import commands

    commands.main()


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent))  # So that a clone runs its own code, installed or not.
    main()
