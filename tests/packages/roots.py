"""Running commands in another root, with mounts that end with the command."""

import os

import pytest
from installed import output_of

LONG_S = 1800
ENTER = """
root=$1 shared=$2
shift 2
for folder in /proc /sys /dev "$shared"; do
    mkdir -p "$root$folder" && mount --rbind "$folder" "$root$folder" || exit
done
exec unshare --root="$root" --wd="$PWD" "$@"
"""

needs_root = pytest.mark.skipif(os.getuid() != 0, reason="entering another root takes root")


def slowly(*command, **options):
    return output_of(*command, timeout=LONG_S, **options)


def inside(root, shared):
    """What to put before a command. The shared folder, which it starts in, keeps its path."""
    return ["unshare", "--mount", "sh", "-c", ENTER, "sh", root, shared]
