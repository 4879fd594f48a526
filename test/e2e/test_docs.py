"""The manual's `sh` blocks run, page by page, in a folder that holds the sample model."""

import os
import re
import sys
from pathlib import Path

import pytest
from differential import ROOT
from trimming import BUILD, execute, make_sample

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands_in(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


@pytest.mark.plain_build
@pytest.mark.parametrize("page", list(filter(commands_in, PAGES)), ids=lambda page: page.name)
def test_commands(page, tmp_path):
    make_sample(tmp_path)
    path = os.pathsep.join([str(BUILD / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    execute("bash", "-euxo", "pipefail", "-c", commands_in(page), cwd=tmp_path, PATH=path)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = {page: re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()) for page in PAGES}
    assert not [(page.name, link) for page in PAGES for link in links[page] if not (page.parent / link).exists()]
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links[PAGES[0]])
