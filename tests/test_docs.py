"""The manual's links lead somewhere, its commands parse, and each shipped model has a card."""

import re
import shlex
from pathlib import Path

import pytest
from gnuradio import cognitive

from gnuradio.cognitive.cli.main import _parser
from gnuradio.cognitive.core.shipped import bundled_models

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
SHIPPED = sorted(
    {
        re.sub(r"-\d+$", "", path.stem)  # weights come in numbered parts
        for path in (Path(cognitive.__file__).parent / "pretrained").iterdir()
    }
)
CARD = [
    "What it cannot see",
    "Scores on real signals",
    "Scores on generated signals",
    "Training",
    "How it works",
]


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link, as its file and its anchor."""
    for target in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.relative_to(ROOT)} links to {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_every_page_and_picture_has_a_link_to_it():
    linked = {path for page in PAGES for path, _ in links(page) if path != page}
    assert [path.name for path in DOCS.rglob("*.*") if path not in linked] == []


def test_the_pages_that_the_code_names_exist():
    sources = [*(ROOT / "python").rglob("*.py"), *(ROOT / "grc").glob("*.yml")]
    named = {
        name for path in sources for name in re.findall(r"docs/[a-z/-]+\.md", path.read_text())
    }
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_every_command_in_a_code_block_parses():
    code = "".join(text for page in PAGES for _, text in FENCED.findall(page.read_text()))
    commands = re.findall(
        r"(?:^|\$ |&& |\| )gr-cognitive ([^|>&#\n]*)", code.replace("\\\n", ""), re.M
    )
    assert len(commands) > 50
    parser = _parser()
    for command in commands:
        parser.parse_args(shlex.split(command))


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model_has_a_card(name):
    card = DOCS / "cards" / f"{name}.md"
    assert re.findall(r"^## (.*)", prose(card), re.MULTILINE) == CARD
    assert f"`gr-cognitive train {name}" in card.read_text()
    assert card in dict(links(DOCS / "models.md"))


@pytest.mark.parametrize("name", bundled_models())
def test_a_card_gives_the_command_that_its_file_records(name):
    command = cognitive.Model(name, provider="cpu").contract.provenance["command"]
    assert f"`{command}`" in (DOCS / "cards" / f"{name}.md").read_text()
