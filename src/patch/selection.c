#include "patch/selection.h"

#include "base/pattern.h"
#include "base/text.h"

struct cw_function_selection {
	CW_VEC(struct cw_pattern *) lists[CW_NR_FUNCTION_LISTS];
};

struct cw_function_selection *cw_function_selection_new(const struct cw_function_options *options,
                                                        struct cw_error *error)
{
	static const char *const flags[CW_NR_FUNCTION_LISTS] = {
		"--functions",
		"--functions-include",
		"--functions-exclude",
		"--functions-restrict-module",
		"--functions-include-module",
		"--functions-exclude-module",
		"--functions-count",
	};
	struct cw_function_selection *selection = cw_new(struct cw_function_selection);

	for (unsigned list = 0; list < CW_NR_FUNCTION_LISTS; list++) {
		cw_vec_each(text, &options->patterns[list]) {
			struct cw_pattern *pattern = cw_pattern_new(*text, flags[list], error);

			if (!pattern) {
				cw_function_selection_free(selection);
				return NULL;
			}
			cw_vec_push(&selection->lists[list], pattern);
		}
	}
	return selection;
}

void cw_function_selection_free(struct cw_function_selection *selection)
{
	for (unsigned list = 0; selection && list < CW_NR_FUNCTION_LISTS; list++) {
		cw_vec_each(pattern, &selection->lists[list])
			cw_pattern_free(*pattern);
		cw_vec_free(&selection->lists[list]);
	}
	free(selection);
}

static bool list_finds(struct cw_function_selection *selection, enum cw_function_list list,
                       const char *text, size_t size)
{
	cw_vec_each(pattern, &selection->lists[list])
		if (cw_pattern_finds(*pattern, text, size))
			return true;
	return false;
}

static bool module_matches(struct cw_function_selection *selection, enum cw_function_list list,
                           const char *path)
{
	const char *name = cw_text_basename(path);

	return list_finds(selection, list, path, strlen(path)) ||
	       list_finds(selection, list, name, strlen(name));
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !cw_text_starts_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

enum cw_module_choice cw_choose_module(struct cw_function_selection *selection, const char *path,
                                       bool is_executable)
{
	static const char *const forbidden[] = {
		"ld-linux",   "ld-2.",       "linux-vdso", "libcauseway", "libgcc_s",
		"libunwind",  "libasan.",    "libtsan.",   "liblsan.",    "libubsan.",
		"libhwasan.", "libclang_rt", NULL,
	};
	static const char *const language[] = {
		"libc.",       "libc-2.",  "libm.",  "libm-2.",  "libmvec",   "libpthread",
		"libdl.",      "libdl-2.", "librt.", "librt-2.", "libstdc++", "libc++",
		"libgfortran", "libgomp",  "libomp", NULL,
	};
	static const char *const system[] = { "/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/",
		                              NULL };
	const char *name = cw_text_basename(path);

	if (starts_with_any(name, forbidden))
		return CW_MODULE_FORBIDDEN;
	if (module_matches(selection, CW_INCLUDE_MODULES, path))
		return CW_MODULE_WANTED;
	if (module_matches(selection, CW_EXCLUDE_MODULES, path))
		return CW_MODULE_EXCLUDED;
	if (selection->lists[CW_RESTRICT_MODULES].count)
		return module_matches(selection, CW_RESTRICT_MODULES, path) ? CW_MODULE_WANTED
		                                                            : CW_MODULE_EXCLUDED;
	if (is_executable)
		return CW_MODULE_WANTED;
	if (starts_with_any(name, language))
		return CW_MODULE_LANGUAGE_LIBRARY;
	return starts_with_any(path, system) ? CW_MODULE_SYSTEM_LIBRARY : CW_MODULE_OWN_LIBRARY;
}

size_t cw_length_without_parameters(const char *name)
{
	const char *at = strrchr(name, ')');

	for (int depth = 0; at && at > name; at--)
		if (!(depth += (*at == ')') - (*at == '(')))
			return (size_t)(at - name);
	return 0;
}

/* As the source spells it: ns::Box<int>::get<2> gives ns::Box::get. */
static bool finds_without_templates(struct cw_function_selection *selection,
                                    enum cw_function_list list, const char *name, size_t size)
{
	char *bare = cw_alloc(size + 1, 1);
	size_t length = 0, depth = 0;

	for (const char *at = name; at < name + size; at++) {
		bool is_operator = !depth && *at == '<' &&
		                   (cw_text_ends_with(bare, "operator") ||
		                    cw_text_ends_with(bare, "operator<"));

		if (*at == '<' && !is_operator)
			depth++;
		else if (depth)
			depth -= *at == '>';
		else
			bare[length++] = *at;
	}
	/* A space parts operator< from its arguments. */
	length -= length && bare[length - 1] == ' ';

	bool is_found = list_finds(selection, list, bare, length);

	free(bare);
	return is_found;
}

bool cw_function_matches(struct cw_function_selection *selection, enum cw_function_list list,
                         const char *name, const char *symbol)
{
	if (!selection->lists[list].count)
		return false;

	size_t shorter = cw_length_without_parameters(name);

	return list_finds(selection, list, name, strlen(name)) ||
	       (shorter && list_finds(selection, list, name, shorter)) ||
	       (strchr(name, '<') &&
	        finds_without_templates(selection, list, name, shorter ? shorter : strlen(name))) ||
	       (symbol && list_finds(selection, list, symbol, strlen(symbol)));
}

enum cw_function_choice cw_choose_function(struct cw_function_selection *selection,
                                           const char *name, const char *symbol)
{
	if (cw_function_matches(selection, CW_INCLUDE_FUNCTIONS, name, symbol))
		return CW_FUNCTION_INCLUDED;
	if (cw_function_matches(selection, CW_EXCLUDE_FUNCTIONS, name, symbol))
		return CW_FUNCTION_EXCLUDED;
	if (!selection->lists[CW_RESTRICT_FUNCTIONS].count)
		return CW_FUNCTION_UNDECIDED;
	return cw_function_matches(selection, CW_RESTRICT_FUNCTIONS, name, symbol)
	               ? CW_FUNCTION_MATCHED
	               : CW_FUNCTION_EXCLUDED;
}
