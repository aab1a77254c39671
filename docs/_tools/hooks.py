"""MkDocs hooks that bring files from outside `docs/` into the site.

The pages are written to be read in a clone too, so their links are paths in the repository. The
site gets the README as its first page, and a copy of each other file that a page links to.
"""

import os
import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
README = ROOT / "README.md"
# The path in a Markdown link, without any anchor.
LINKED_PATH = re.compile(r"(?<=\]\()[^):#\s]+(?=[)#])")


def place_in_site(path: Path) -> str:
    if path == README:
        return "index.md"
    return path.relative_to(DOCS if path.is_relative_to(DOCS) else ROOT).as_posix()


def linked_files(page: Path) -> set[Path]:
    targets = LINKED_PATH.findall(page.read_text("utf-8"))
    return set(filter(Path.is_file, ((page.parent / target).resolve() for target in targets)))


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = {*ROOT.glob("*.md"), *ROOT.glob("examples/*.md"), *DOCS.rglob("*.md")}
    for path in sorted(pages.union(*map(linked_files, pages))):
        if not path.is_relative_to(DOCS):
            files.append(File.generated(config, place_in_site(path), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    folder = Path(page.file.abs_src_path or "").parent

    def relinked(link: re.Match[str]) -> str:
        target = place_in_site((folder / link[0]).resolve())
        return os.path.relpath(target, Path(page.file.src_uri).parent)

    return LINKED_PATH.sub(relinked, markdown)
