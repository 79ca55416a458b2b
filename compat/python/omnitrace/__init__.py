"""The rocprofsys package under its older name, with OMNITRACE_* settings."""

import sys

from rocprofsys import *  # noqa: F403
from rocprofsys import libpyrocprofsys as libpyomnitrace  # noqa: F401
from rocprofsys._session import Spelling

__version__ = "1.11.2"

Spelling.command = Spelling.package = "omnitrace"
Spelling.user_library = "libomnitrace-user.so.1.11"

sys.modules.update(
    {
        name.replace("rocprofsys", __name__): module
        for name, module in list(sys.modules.items())
        if name.startswith("rocprofsys.") and "._" not in name
    }
)
