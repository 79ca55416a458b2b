"""The table of folders in docs/architecture.md is true of the code."""

import re

from support import ROOT

SEARCH_PATH = [ROOT / "src", ROOT / "include", ROOT / "compat"]
C_ENDINGS = {".c", ".h", ".S", ".def", ".inc"}


def read_table():
    """From the top: each folder, with the names of those that it uses."""
    page = (ROOT / "docs" / "architecture.md").read_text()
    section = page.split("## Folders")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `([\w/]+)` \|.*\|(.*)\|$", section, re.MULTILINE)
    return {ROOT / folder: re.findall(r"`(\w+)`", uses) for folder, uses in rows}


def includes_of(path):
    for name in re.findall(r'^#\s*include ["<](.+?)[">]', path.read_text(), re.MULTILINE):
        found = [base / name for base in [path.parent, *SEARCH_PATH] if (base / name).is_file()]
        if found:
            yield found[0].resolve()


def test_the_table_has_every_folder():
    assert {path.parent for path in ROOT.glob("src/*/*.[ch]")} <= set(read_table())
    assert all(folder.is_dir() for folder in read_table())


def test_includes_point_down_the_table():
    reach, faults, checked = {}, [], 0
    for folder, uses in reversed(read_table().items()):
        assert set(uses) <= set(reach), f"{folder.name} uses a folder that is not below it"
        allowed = reach[folder.name] = {folder}.union(*(reach[name] for name in uses))
        for path in (path for path in folder.rglob("*") if path.suffix in C_ENDINGS):
            for header in includes_of(path):
                checked += 1
                if allowed.isdisjoint(header.parents):
                    faults.append(f"{path.relative_to(ROOT)} includes {header.relative_to(ROOT)}")
    assert checked and not faults, "\n".join(faults)
