import ast
import subprocess
import sys
import zipfile

import psutil

from convolens.core import ROOT
from tests.browser import chromium, server, settled

SHIPPED = ("core", "pages", "pipelines", "data", ".streamlit")


def test_the_wheel_holds_everything_under_one_name(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    files = [path for folder in SHIPPED for path in (ROOT / folder).rglob("*") if "__pycache__" not in path.parts]
    expected = [path.relative_to(ROOT).as_posix() for path in files if path.is_file()]
    assert names == {f"convolens/{name}" for name in [*expected, "__init__.py", "app.py", "launch.py", "py.typed"]}


def test_the_wheel_imports_beside_a_users_own_core_and_adds_no_other_name(installed, finished_study, tmp_path):
    for name in ("core", "pipelines"):
        (tmp_path / f"{name}.py").write_text("MINE = True\n")
    code = (
        "import sys, convolens; assert 'pandas' not in sys.modules; "
        f"print(len(convolens.open_results({str(finished_study)!r}).table('runs'))); "
        "import core, pipelines, importlib.util; print(core.MINE, pipelines.MINE, importlib.util.find_spec('pages'))"
    )
    done = subprocess.run([installed / "python", "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["1", "True", "True", "None"], done.stderr


def test_the_installed_dashboard_works_and_is_private(installed, finished_study, tmp_path):
    with server(finished_study, command=(installed / "convolens", "serve"), cwd=tmp_path) as (address, process):
        listening = {one.laddr.ip for one in psutil.Process(process.pid).net_connections() if one.status == "LISTEN"}
        assert listening == {"127.0.0.1"}
        with chromium() as browser:
            page = browser.new_page()
            page.goto(f"{address}/stability")
            settled(page, "Stability")


def test_pages_load_no_heavy_library():
    files = [ROOT / "app.py", *(ROOT / "pages").rglob("*.py")]
    imports = [
        node for path in files for node in ast.parse(path.read_text("utf-8")).body if isinstance(node, ast.ImportFrom)
    ]
    heavy = "{'torch', 'shap', 'opensmile', 'sklearn', 'numba'}"
    code = "\n".join([*map(ast.unparse, imports), f"import sys; print({heavy} & set(sys.modules))"])
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stdout == "set()\n"


def test_the_command_line_starts_without_the_slowest_imports():
    slow = "{'torch', 'shap', 'sklearn', 'scipy.stats'}"
    code = f"import sys, convolens.pipelines.api.study; print({slow} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stdout == "set()\n"
