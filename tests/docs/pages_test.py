"""The manual's links lead somewhere, and its checks refuse what they should."""

import re

import pytest
from manual import GIVEN, PAGES, ROOT, anchor, matches, parse, read


def links(page):
    prose = re.sub("`[^`]*`", "", page.prose)
    return [link for link in re.findall(r"\]\(([^)]*)\)", prose) if "://" not in link]


def leads_somewhere(start, link):
    file, _, fragment = link.partition("#")
    path = (ROOT / start).parent / file if file else ROOT / start
    if not path.exists():
        return False
    return not fragment or fragment in map(anchor, read(path).headings)


@pytest.mark.parametrize("name", PAGES)
def test_links_and_paths_exist(name):
    page = read(name)
    assert [link for link in links(page) if not leads_somewhere(name, link)] == []
    folders = "backends|dsl|examples|jit|runtime|tests|tools"
    paths = re.findall(rf"`((?:{folders})/[\w./-]*)[` ]", page.prose)
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - set(links(read("README.md"))) == set()


def test_what_is_given_has_a_place():
    places = [heading for heading in read(GIVEN).headings if "/" in heading]
    assert [place for place in places if not leads_somewhere("README.md", place)] == []


def test_a_broken_link_is_found():
    assert leads_somewhere("docs/memory.md", "#arenas")
    assert not leads_somewhere("docs/memory.md", "#arena")
    assert not leads_somewhere("README.md", "memory.md")


@pytest.mark.parametrize("info", ["", "rust", "text", "cmake", "cpp ingot", "cpp file", "sh on=x"])
def test_a_block_of_unknown_kind_is_refused(info):
    with pytest.raises(ValueError, match="page:3: "):
        parse("page", f"# Title\n```{info}\ncode\n```\n")


def test_output_must_match_but_for_what_is_left_out():
    assert matches("a\n...\nd  e", "a\nb\nc\nd e\n")
    assert not matches("a\n...\nd", "a\nb\nd\ne\n")
    assert not matches("[1 2]", "[1 3]")
    assert not matches("a", "")
