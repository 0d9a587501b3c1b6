"""pages.py GRIDFOLD FOLDER: lays out in FOLDER the pages and settings from which MkDocs builds the site."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import references

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DOCS = ROOT / "docs"

# Code comes first in the pattern, so that nothing inside it is taken for a link.
CODE_OR_LINK = re.compile(r"```.*?```|`[^`\n]*`|\]\((?!\w+:)(?P<path>[^)#\s]+)", re.DOTALL)
GENERATED = re.compile(r"<!-- generated: (\w+) -->")


def place(file: Path) -> Path:
    """Where a file of the repository lies among the pages. One outside docs/ becomes a page of its own."""
    if file.is_relative_to(DOCS):
        return file.relative_to(DOCS)
    return Path("source", str(file.relative_to(ROOT)).removesuffix(".md") + ".md")


def copy(file: Path, pages: Path, generated: dict[str, str]) -> None:
    """Copies a file, and then each one that it links to."""
    target = pages / place(file)
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, target)

    def relink(match: re.Match[str]) -> str:
        if match["path"] is None:
            return match[0]
        linked = (file.parent / match["path"]).resolve()
        if not (linked.is_file() and linked.is_relative_to(ROOT)):
            sys.exit(f"{file.relative_to(ROOT)} links to {match['path']}, which is no file of the repository")
        copy(linked, pages, generated)
        return "](" + os.path.relpath(pages / place(linked), target.parent)

    if file.suffix == ".md":
        text = GENERATED.sub(lambda match: generated[match[1]], file.read_text())
        target.write_text(CODE_OR_LINK.sub(relink, text))
    elif not file.is_relative_to(DOCS):
        target.write_text(f"# `{file.relative_to(ROOT)}`\n\n{references.fenced('text', file.read_text())}\n")


def menu() -> list[object]:
    """The sections and lists of the index, which must hold every page."""
    entries: list[object] = ["index.md"]
    listed = {DOCS / "index.md"}
    for section in (DOCS / "index.md").read_text().split("\n## ")[1:]:
        paths = re.findall(r"^- \[.*?\]\((.*?)\)", section, re.MULTILINE)
        entries.append({section.splitlines()[0]: paths})
        listed |= {DOCS / path for path in paths}
    if missing := sorted(str(page.relative_to(ROOT)) for page in set(DOCS.rglob("*.md")) - listed):
        sys.exit(f"docs/index.md does not list {', '.join(missing)}")
    return entries


def main(gridfold: Path, folder: Path) -> None:
    generated = {
        "options": references.options(gridfold),
        "headers": references.headers(ROOT / "include" / "gridfold"),
    }
    # The README goes in so that its links are checked too.
    for start in DOCS / "index.md", ROOT / "README.md":
        copy(start, folder / "pages", generated)
    settings = (HERE / "mkdocs.yml").read_text()
    (folder / "mkdocs.yml").write_text(f"{settings}docs_dir: pages\nnav: {json.dumps(menu())}\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
