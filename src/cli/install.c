#include "cli/install.h"

#include <string.h>
#include <sys/auxv.h>

#include "base/alloc.h"

char *cw_install_prefix(void)
{
	char *prefix = realpath("/proc/self/exe", NULL);

	/* A container may have no /proc. */
	if (!prefix && getauxval(AT_EXECFN))
		prefix = realpath((const char *)getauxval(AT_EXECFN), NULL);

	/* Off come the program's name and "bin". */
	for (int i = 0; prefix && i < 2 && strrchr(prefix, '/'); i++)
		*strrchr(prefix, '/') = 0;
	return prefix ? prefix : cw_strdup(CW_INSTALL_PREFIX);
}

char *cw_library_folder(void)
{
	char *prefix = cw_install_prefix(), *folder = cw_format("%s/lib", prefix);

	free(prefix);
	return folder;
}
