/* For sources that were written for Omnitrace. All is declared in one place. */
#include "user.h"
