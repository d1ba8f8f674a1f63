"""Writing a run as tables, as a report or as a copy, without replacing any file that the user made or changed."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from convolens.core.errors import InputError, counted
from convolens.core.results.export import public_tables
from convolens.core.results.file import reading
from convolens.core.results.queries import ResultsFile
from convolens.core.storage import (
    has_valid_checksum,
    leads_outside,
    read_plain_file,
    replacing,
    with_checksum,
    write_atomically,
)
from convolens.pipelines.api.export_folder import ExportFolder
from convolens.pipelines.runtime.progress import Reporter


def export(file: Path, run_id: int, suffix: str, names: Sequence[str], output: Path | None, reporter: Reporter) -> Path:
    """Write the tables with these `names`, or all, as files that end in `suffix`. Returns their folder."""
    results = ResultsFile(file)
    path = output or results.path.parent / "export" / f"run-{run_id}"
    is_linked_elsewhere = output is None and leads_outside(path, results.path.parent)
    folder = ExportFolder(path, results, run_id, may_replace_run=not names and not is_linked_elsewhere)
    files = [f"{name.lower()}.{suffix}" for name in names or public_tables(file)]
    with reading(file), reporter.progress("Exporting", len(files)) as advance:
        exported = folder.write(files, advance)
    if exported.replaced:
        reporter.say(f"Removed {counted(exported.replaced, 'unchanged file')} of another run's export.", "warning")
    reporter.say(f"Wrote {counted(exported.tables, 'table')} of run {run_id} to {path}.", "success")
    return path


def report(file: Path, run_id: int, output: Path | None, reporter: Reporter) -> Path:
    """Write the run's report, and return its path."""
    from convolens.core.figures import report as page

    results = ResultsFile(file)
    run = results.runs().loc[run_id]
    target = output or results.path.parent / f"report-run-{run_id}.html"
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{target}: the report is a web page, so its name should end in .html.")
    with reading(file):  # One connection for all of the report's queries.
        content = with_checksum(page.report(results, run).encode())
    if (target.exists() or target.is_symlink()) and not has_valid_checksum(read_plain_file(target)):
        raise InputError(
            f"{target}: it would be overwritten, and may hold your own work. Move it away, or name a new file."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, content)
    reporter.say(f"Wrote {target}.", "success")
    return target


def copy(file: Path, target: Path) -> Path:
    """Copy the results file to a new one."""
    if target.exists() or target.is_symlink():
        raise InputError(f"{target}: there is already such a file. Name a new one.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as draft:
        shutil.copyfile(file, draft)
    return target
