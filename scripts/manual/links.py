"""links.py SITE: checks the site's links and anchors, and the paths of pages anywhere in the repository."""

import re
import subprocess
import sys
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parents[2]
PAGE_PATH = re.compile(rb"\bdocs/[\w/.-]+\.md\b")


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors: set[str] = set()
        self.links: set[str] = set()
        self.feed(path.read_text())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name == "id":
                self.anchors.add(value)
            elif value and (tag, name) in {("a", "href"), ("img", "src")}:
                self.links.add(value)


def broken_links(site: Path) -> Iterator[str]:
    # The page for errors has absolute links, since a server shows it at any address.
    pages = {path: Page(path) for path in sorted(site.rglob("*.html")) if path.name != "404.html"}
    if not pages:
        yield f"{site} holds no pages"
    for path, page in pages.items():
        for link in map(urlsplit, sorted(page.links)):
            if link.scheme:
                continue
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            if not target.exists():
                yield f"{path.relative_to(site)}: {link.geturl()} does not exist"
            elif link.fragment and target in pages and unquote(link.fragment) not in pages[target].anchors:
                yield f"{path.relative_to(site)}: {link.geturl()} names no heading"


def stale_paths() -> Iterator[str]:
    """Comments, scripts and error messages name pages too."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if not (ROOT / name).is_file():
            continue
        for number, line in enumerate((ROOT / name).read_bytes().splitlines(), 1):
            for page in map(bytes.decode, PAGE_PATH.findall(line)):
                if not (ROOT / page).is_file():
                    yield f"{name}:{number}: {page} does not exist"


if __name__ == "__main__":
    sys.exit("\n".join([*broken_links(Path(sys.argv[1]).resolve()), *stale_paths()]) or None)
