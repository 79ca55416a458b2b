#include "cli/causal_scope.h"

#include "base/pattern.h"
#include "base/text.h"

struct scope {
	const struct cw_causal_settings *settings;
	CW_VEC(struct cw_pattern *) patterns[CW_NR_CAUSAL_PATTERNS];
};

/* A name is found as it is written, too, since those of C++ are full of brackets. */
static bool matches(const struct scope *scope, enum cw_causal_patterns list, const char *text)
{
	for (size_t i = 0; i < scope->patterns[list].count; i++)
		if (!strcmp(scope->settings->patterns[list].items[i], text) ||
		    cw_pattern_finds(scope->patterns[list].items[i], text, strlen(text)))
			return true;
	return false;
}

static bool is_of_system(const struct cw_code_place *place)
{
	static const char *const folders[] = { "/lib/",         "/lib64/",   "/usr/lib/",
		                               "/usr/lib64/",   "/opt/rocm", "/usr/local/cuda",
		                               "/usr/include/", "/rustc/",   "<frozen " };
	static const char *const parts[] = { "/lib/python3", "/lib64/python3", "/libpython3",
		                             "/bin/python",  "/include/c++/",  "/lib/gcc/",
		                             "/lib/clang/",  "/libcuda.so",    "/libgomp",
		                             "/libomp.so",   "/libmpi",        "/libstdc++" };

	for (size_t i = 0; i < CW_COUNT(folders); i++)
		if (cw_text_starts_with(place->module, folders[i]) ||
		    cw_text_starts_with(place->file, folders[i]))
			return true;
	for (size_t i = 0; i < CW_COUNT(parts); i++)
		if (strstr(place->module, parts[i]) || strstr(place->file, parts[i]))
			return true;
	return cw_text_starts_with(place->module, "linux-vdso");
}

static bool is_ours(const struct cw_code_place *place)
{
	return cw_text_starts_with(cw_text_basename(place->module), "libcauseway-") ||
	       strstr(place->module, "/libcupti") || strstr(place->module, "/causeway/_") ||
	       cw_text_ends_with(place->file, "/causeway.h");
}

/* Speeding one of these up is speeding the whole program up, but their lines are worth trying. */
static bool is_main(const char *function)
{
	return !strcmp(function, "main") || !strcmp(function, "<module>") ||
	       !strcmp(function, "MAIN__");
}

/* What the system runs a program or a thread from. */
static bool is_root(const char *function)
{
	function += strspn(function, "_");
	return !strcmp(function, "start_thread") || !strcmp(function, "clone") ||
	       !strcmp(function, "clone3") || !strcmp(function, "execute_native_thread_routine") ||
	       cw_text_starts_with(function, "libc_start");
}

static bool passes(const struct scope *scope, enum cw_causal_patterns only,
                   enum cw_causal_patterns excluded, const char *text, const char *other)
{
	return (!scope->patterns[only].count || matches(scope, only, text) ||
	        matches(scope, only, other)) &&
	       !matches(scope, excluded, text) && !matches(scope, excluded, other);
}

static enum cw_causal_scope scope_of(void *context, const struct cw_code_place *place)
{
	const struct scope *scope = context;
	char *line = cw_format("%s:%u", place->file, place->line);
	bool by_line = scope->settings->by_line;
	bool is_in = !is_ours(place) &&
	             passes(scope, CW_ONLY_FUNCTIONS, CW_EXCLUDED_FUNCTIONS, place->function,
	                    by_line ? line : place->function) &&
	             passes(scope, CW_ONLY_BINARIES, CW_EXCLUDED_BINARIES, place->module,
	                    place->module) &&
	             passes(scope, CW_ONLY_SOURCES, CW_EXCLUDED_SOURCES, place->file, line);

	free(line);
	if (!is_in)
		return CW_OUT_OF_SCOPE;
	if (scope->patterns[CW_ONLY_FUNCTIONS].count)
		return CW_CHOSEN;
	if ((!by_line && is_main(place->function)) || !strcmp(place->function, "_start") ||
	    (is_of_system(place) && is_root(place->function)))
		return CW_OUT_OF_SCOPE;
	if (scope->patterns[CW_ONLY_BINARIES].count || scope->patterns[CW_ONLY_SOURCES].count)
		return CW_IN_SCOPE;
	return is_of_system(place) ? CW_OF_SYSTEM : CW_IN_SCOPE;
}

/* The name of an OpenMP construct comes with its line, which a pattern may leave out. */
static bool names_span(const struct scope *scope, enum cw_causal_patterns list, const char *name)
{
	const char *colon = strstr(name, " @ ") ? strrchr(name, ':') : NULL;
	char *shorter = cw_strndup(name, colon ? (size_t)(colon - name) : strlen(name));
	bool is_named = matches(scope, list, name) || matches(scope, list, shorter);

	free(shorter);
	return is_named;
}

static unsigned use_of_span(void *context, const char *name)
{
	return (names_span(context, CW_PROGRESS_SPANS, name) ? CW_COUNTS_VISITS : 0) |
	       (names_span(context, CW_LATENCY_SPANS, name) ? CW_COUNTS_LATENCY : 0);
}

int cw_causal_scope_make(struct cw_causal_options *options,
                         const struct cw_causal_settings *settings, struct cw_error *error)
{
	static const char *const flags[CW_NR_CAUSAL_PATTERNS] = {
		"--only",         "--exclude",        "--binary-scope", "--binary-exclude",
		"--source-scope", "--source-exclude", "--progress",     "--latency",
	};
	static struct scope scope;

	scope.settings = settings;
	for (size_t list = 0; list < CW_NR_CAUSAL_PATTERNS; list++)
		cw_vec_each(text, &settings->patterns[list]) {
			struct cw_pattern *pattern = cw_pattern_new(*text, flags[list], error);

			if (!pattern)
				return -EINVAL;
			cw_vec_push(&scope.patterns[list], pattern);
		}
	options->context = &scope;
	options->scope_of = scope_of;
	if (scope.patterns[CW_PROGRESS_SPANS].count || scope.patterns[CW_LATENCY_SPANS].count)
		options->use_of_span = use_of_span;
	return 0;
}
