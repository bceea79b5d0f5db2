"""This checkout and an earlier release, installed by pip without the network."""

import io
import subprocess
import sys
import sysconfig
import tarfile
import tomllib
import venv
import zipfile
from pathlib import Path

PROJECT = Path(__file__).parents[2]
EARLIER_RELEASE = "3619cf6"


def has_earlier_release():
    """A shallow clone and a source archive lack it."""
    command = ["git", "cat-file", "-e", f"{EARLIER_RELEASE}^{{commit}}"]
    return subprocess.run(command, cwd=PROJECT, capture_output=True).returncode == 0


def earlier_wheel(folder):
    command = ["git", "archive", EARLIER_RELEASE, "pyproject.toml", "refcoord", "hooks"]
    archive = subprocess.run(command, cwd=PROJECT, check=True, stdout=subprocess.PIPE).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "source", filter="data")
    return _wheel(folder / "source", folder, version="1")


def current_wheel(folder):
    return _wheel(PROJECT, folder, version="2")


def _wheel(source, folder, version):
    """Packed here, because a build would download its backend. `version` is only for pip."""
    settings = tomllib.loads((source / "pyproject.toml").read_text(encoding="utf-8"))
    packages = {"refcoord": "refcoord"} | settings["tool"]["setuptools"].get("package-dir", {})
    scripts = "".join(f"{name} = {call}\n" for name, call in settings["project"]["scripts"].items())
    metadata = {
        "METADATA": f"Metadata-Version: 2.1\nName: refcoord\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": f"[console_scripts]\n{scripts}",
        "RECORD": "",
    }
    path = folder / f"refcoord-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for package, home in packages.items():
            for file in (source / home).rglob("*"):
                if file.is_file() and "__pycache__" not in file.parts:
                    wheel.write(file, Path(*package.split("."), file.relative_to(source / home)))
        for name, text in metadata.items():
            wheel.writestr(f"refcoord-{version}.dist-info/{name}", text)
    return path


class Installation:
    """A virtual environment with a refcoord of its own. It borrows the running one's libraries."""

    def __init__(self, folder, wheel):
        venv.create(folder, symlinks=sys.platform != "win32")
        paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
        self.scripts = Path(paths["scripts"])
        self.site = Path(paths["purelib"])
        libraries = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}
        (self.site / "libraries.pth").write_text("\n".join(libraries))
        self.install(wheel)

    def install(self, wheel):
        """Replaces the refcoord that is there."""
        pip = [self.scripts / "python", "-I", "-m", "pip", "--isolated", "--quiet"]
        options = ["--no-index", "--no-deps", "--no-compile", "--disable-pip-version-check"]
        done = subprocess.run([*pip, "install", *options, wheel], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
