#include "runtime/real.h"

struct cw_real cw_real;

/* All at once, since a signal handler or a vfork child could not call dlsym() later. */
void cw_real_resolve(void)
{
#define RESOLVE(name) cw_real.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)
	CW_REAL_FUNCTIONS(RESOLVE);
}
