#include "recorder/openmp.h"

#include <dlfcn.h>
#include <link.h>

#include "format/openmp.h"

char *cw_openmp_find_libomp(void)
{
	static const char *const names[] = { "libomp.so.5", "libomp.so", "libiomp5.so" };
	char *path = NULL;

	for (size_t i = 0; !path && i < CW_COUNT(names); i++) {
		void *library = dlopen(names[i], RTLD_LAZY);
		struct link_map *map;

		if (!library)
			continue;
		/* The loader preloads no path with a space or colon. */
		if (!dlinfo(library, RTLD_DI_LINKMAP, &map))
			path = cw_strdup(strpbrk(map->l_name, " :") ? names[i] : map->l_name);
		dlclose(library);
	}
	return path;
}

/* LLVM's runtime has libgomp's entry points too, so it need only come first. */
void cw_openmp_prepare_launch(const struct cw_session *session)
{
	if (!session->options->use_libomp)
		return;

	const char *others = getenv("LD_PRELOAD");
	char *libomp = cw_openmp_find_libomp();

	if (!libomp) {
		cw_say("--libomp cannot find libomp.so, so the program runs on its own runtime. "
		       "Install "
		       "LLVM's (on Debian, libomp5), or add its folder to LD_LIBRARY_PATH");
		return;
	}

	char *preload = others && *others ? cw_format("%s:%s", others, libomp) : cw_strdup(libomp);

	setenv("LD_PRELOAD", preload, 1);
	setenv(CW_OPENMP_SWAP_VARIABLE, "1", 1);
	free(preload);
	free(libomp);
}
