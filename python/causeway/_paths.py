"""Where the rest of this installation is."""

import os

from . import _native

LIBRARIES = os.path.dirname(os.path.realpath(_native.library_path()))
RUNTIME = os.path.join(LIBRARIES, "libcauseway-runtime.so")
COMMAND = os.path.join(os.path.dirname(LIBRARIES), "bin", "causeway")
COLUMNS_COMMAND = os.path.join(LIBRARIES, "causeway-columns")
