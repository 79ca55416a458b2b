/* For sources that were written for rocprof-sys. All is declared in one place. */
#include "user.h"
