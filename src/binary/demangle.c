#include "binary/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static void cut_suffixes(char *name)
{
	static const char *const suffixes[] = { ".cold",       ".part.",     ".isra.",
		                                ".constprop.", ".lto_priv.", ".llvm.",
		                                ".localalias", ".__uniq.",   "@@",
		                                "@GLIBC" };

	for (size_t i = 0; i < CW_COUNT(suffixes); i++) {
		char *found = strstr(name, suffixes[i]);
		size_t length = strlen(suffixes[i]);

		/* Rust's ".." for "::" is no suffix, and nor is a longer word. */
		if (found && found > name && found[-1] != '.' &&
		    (i || !found[length] || found[length] == '.'))
			*found = 0;
	}
}

char *cw_demangle(const char *symbol)
{
	char *name = cw_strdup(symbol), *plain = NULL;

	cut_suffixes(name);
	if (cw_text_starts_with(name, "_Z") || cw_text_starts_with(name, "_R"))
		plain = cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
	else if (cw_text_starts_with(name, "_D"))
		plain = cplus_demangle(name, DMGL_DLANG);
	if (!plain)
		return name;
	free(name);
	return plain;
}
