"""Whatever a page points at is there."""

import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.manual import MANUAL, PROJECT, Page, page, pages


def resolves(source, link):
    url = urlsplit(link)
    target = source.path.parent / unquote(url.path) if url.path else source.path
    return target.exists() and (not url.fragment or url.fragment in Page(target).anchors)


@pytest.mark.parametrize("source", MANUAL + pages("CHANGELOG.md") + pages("spec/*.md"), ids=str)
def test_relative_links_and_their_anchors_resolve(source):
    relative = [link for link in source.links if not urlsplit(link).scheme]
    assert [link for link in relative if not resolves(source, link)] == []


def test_the_readme_lists_every_page():
    listed = "".join(row[0] for row in page("README.md").table("Page"))
    assert [str(each) for each in pages("docs/*.md") if f"({each})" not in listed] == []


@pytest.mark.parametrize("source", MANUAL, ids=str)
def test_the_make_targets_modules_and_files_that_a_page_names_exist(source):
    code = "\n".join(source.code)
    targets = re.findall(r"^([\w./-]+):", (PROJECT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"^make ([\w./-]+)", code, re.MULTILINE)) <= set(targets)

    for module in re.findall(r"-m ((?:tests|refcoord)\.[\w.]+)", code):
        path = PROJECT.joinpath(*module.split("."))
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), module

    files = re.findall(r"(?<![\w/])(?:tests|hooks)/[\w./-]*\w", code)
    assert [file for file in files if not (PROJECT / file).exists()] == []
