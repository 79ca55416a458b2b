/* Lets <causeway.h> stand for <causeway/causeway.h>. */
#include "causeway/causeway.h"
