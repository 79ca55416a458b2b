"""Prints where, under the prefix that is given, this interpreter would look for packages."""

import site
import sys
from pathlib import Path

libraries = Path(sys.argv[1]).resolve() / "lib"
searched = [
    Path(folder).resolve() for folder in (*site.getsitepackages(), site.getusersitepackages())
]
usual = libraries / f"python3.{sys.version_info.minor}" / "site-packages"
chosen = next((folder for folder in searched if folder.parent.parent == libraries), usual)
print(chosen.relative_to(libraries.parent))
