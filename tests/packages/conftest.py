import shutil

import pytest
from roots import slowly
from support import ROOT


@pytest.fixture(scope="session")
def repository(workshop):
    """The working tree as it is now, committed to a repository of its own."""
    folder = workshop / "repository"
    listing = slowly("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listing.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=Test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "-f", "."], [*author, "commit", "-m", "Snapshot"]):
        slowly("git", *command, cwd=folder)
    return folder
