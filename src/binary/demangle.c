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

/* A module's procedure as gfortran, Flang and Intel's compilers name it; or NULL. */
static char *demangle_fortran(const char *name)
{
	static const struct {
		const char *prefix, *middle, *suffix;
	} forms[] = { { "__", "_MOD_", "" }, { "_QM", "P", "" }, { "", "_mp_", "_" } };
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";

	for (size_t i = 0; i < CW_COUNT(forms); i++) {
		if (!cw_text_starts_with(name, forms[i].prefix) ||
		    !cw_text_ends_with(name, forms[i].suffix))
			continue;

		const char *module = name + strlen(forms[i].prefix),
			   *middle = strstr(module, forms[i].middle);
		const char *procedure = middle ? middle + strlen(forms[i].middle) : "";

		if (*procedure >= 'a' && *procedure <= 'z' && *module >= 'a' &&
		    module + strspn(module, letters) >= middle)
			return cw_format("%.*s::%.*s", (int)(middle - module), module,
			                 (int)(strlen(procedure) - strlen(forms[i].suffix)),
			                 procedure);
	}
	return NULL;
}

char *cw_demangle(const char *symbol)
{
	char *name = cw_strdup(symbol), *plain = NULL;

	cut_suffixes(name);
	if (cw_text_starts_with(name, "_Z") || cw_text_starts_with(name, "_R"))
		plain = cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
	else if (cw_text_starts_with(name, "_D"))
		plain = cplus_demangle(name, DMGL_DLANG);
	else
		plain = demangle_fortran(name);
	if (!plain)
		return name;
	free(name);
	return plain;
}
