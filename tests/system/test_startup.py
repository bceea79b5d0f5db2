"""The hook's cache of compiled modules, on a copy of the package."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import refcoord


@pytest.fixture
def package(tmp_path):
    copy = tmp_path / "refcoord"
    shutil.copytree(Path(refcoord.__file__).parent, copy, ignore=shutil.ignore_patterns("__py*"))
    return copy


def complaint(package):
    program = f"import sys; sys.path.append({str(package.parent)!r}); import refcoord.hook as h; "
    command = [sys.executable, "-I", "-S", "-c", program + "h.main()"]
    return subprocess.run(command, input="[]", capture_output=True, text=True, check=True).stdout


def cache_of(package):
    [cache] = package.parent.glob("__pycache__/refcoord.*")
    return cache


def test_it_is_made_by_the_first_hook_and_serves_the_next(package):
    first = complaint(package)
    made = cache_of(package).stat().st_mtime_ns
    shutil.rmtree(package / "clients" / "__pycache__")
    assert complaint(package) == first
    assert not (package / "clients" / "__pycache__").exists()
    assert cache_of(package).stat().st_mtime_ns == made


def test_an_upgrade_takes_effect_at_once(package):
    complaint(package)
    source = package / "clients" / "base.py"
    source.write_text(source.read_text().replace("not a JSON object", "upgraded"))
    assert "upgraded" in complaint(package)
    assert b"upgraded" in cache_of(package).read_bytes()


@pytest.mark.parametrize("kept", [0, 3, 100, -100])
def test_a_damaged_cache_is_made_again(package, kept):
    first = complaint(package)
    whole = cache_of(package).read_bytes()
    cache_of(package).write_bytes(whole[:kept])
    assert complaint(package) == first
    assert cache_of(package).read_bytes() != whole[:kept]


def test_a_cache_from_another_release_of_its_reader_is_not_read(package):
    first = complaint(package)
    cache = cache_of(package)
    cache.write_bytes(cache.read_bytes().replace(b"not a JSON object", b"from an old cache"))
    assert complaint(package) != first
    with (package / "system" / "startup.py").open("a") as source:
        source.write("# changed\n")
    assert complaint(package) == first


def test_no_package_holds_code_since_the_cache_would_skip_it():
    for source in Path(refcoord.__file__).parent.glob("*/__init__.py"):
        assert compile(source.read_text(), source, "exec").co_names == ("__doc__",)
