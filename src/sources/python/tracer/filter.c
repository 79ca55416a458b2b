#include "sources/python/tracer/filter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct pattern {
	struct pattern *next;
	pcre2_code *code;
	pcre2_match_data *match;
	char text[];
};

static struct pattern *lists[CW_NR_PYTHON_PATTERN_LISTS];

static void free_patterns(struct pattern *pattern)
{
	for (struct pattern *next; pattern; pattern = next) {
		next = pattern->next;
		pcre2_match_data_free(pattern->match);
		pcre2_code_free(pattern->code);
		free(pattern);
	}
}

static bool append(struct pattern **end, const char *text)
{
	struct pattern *pattern = calloc(1, sizeof(*pattern) + strlen(text) + 1);
	PCRE2_UCHAR reason[128];
	PCRE2_SIZE place;
	int failure;

	if (!pattern || !(pattern->match = pcre2_match_data_create(1, NULL))) {
		free(pattern);
		return PyErr_NoMemory();
	}
	stpcpy(pattern->text, text);
	pattern->code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
	                              PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &failure, &place, NULL);
	if (!pattern->code) {
		free_patterns(pattern);
		pcre2_get_error_message(failure, reason, sizeof(reason));
		return PyErr_Format(PyExc_ValueError,
		                    "\"%.200s\" is no regular expression: %s, at character %zu",
		                    text, reason, place);
	}
	while (*end)
		end = &(*end)->next;
	*end = pattern;
	return true;
}

bool cw_filter_add(enum cw_python_pattern_list list, const char *text)
{
	return list < CW_NR_PYTHON_PATTERN_LISTS && append(&lists[list], text);
}

bool cw_filter_set(enum cw_python_pattern_list list, PyObject *texts)
{
	struct pattern *patterns = NULL;
	const char *text;

	for (Py_ssize_t i = 0; i < PyList_Size(texts); i++) {
		if (!PyArg_Parse(PyList_GetItem(texts, i), "s", &text) ||
		    !append(&patterns, text)) {
			free_patterns(patterns);
			return false;
		}
	}
	free_patterns(lists[list]);
	lists[list] = patterns;
	return true;
}

PyObject *cw_filter_get(enum cw_python_pattern_list list)
{
	PyObject *texts = PyList_New(0);

	for (const struct pattern *pattern = lists[list]; texts && pattern;
	     pattern = pattern->next) {
		CW_OWNED *text = PyUnicode_FromString(pattern->text);

		if (!text || PyList_Append(texts, text)) {
			Py_DecRef(texts);
			return NULL;
		}
	}
	return texts;
}

static bool matches(enum cw_python_pattern_list list, const char *text)
{
	for (const struct pattern *pattern = lists[list]; pattern; pattern = pattern->next)
		if (pcre2_match(pattern->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0,
		                pattern->match, NULL) >= 0)
			return true;
	return false;
}

static enum cw_verdict judge_module(const char *module)
{
	if (lists[CW_PYTHON_RESTRICT_MODULES])
		return matches(CW_PYTHON_RESTRICT_MODULES, module) ? CW_VERDICT_TRACE
		                                                   : CW_VERDICT_SKIP;
	if (!matches(CW_PYTHON_INCLUDE_MODULES, module) &&
	    matches(CW_PYTHON_EXCLUDE_MODULES, module))
		return CW_VERDICT_SKIP;
	return CW_VERDICT_TRACE;
}

static enum cw_verdict judge(const char *function, const char *module)
{
	bool is_restricted = lists[CW_PYTHON_RESTRICT_FUNCTIONS];
	bool is_forced =
		matches(is_restricted ? CW_PYTHON_RESTRICT_FUNCTIONS : CW_PYTHON_INCLUDE_FUNCTIONS,
	                function);

	if (is_forced)
		return CW_VERDICT_TRACE;
	if (is_restricted)
		return CW_VERDICT_SKIP;
	/* Leaving out <module> or <lambda> is not meant to take their callees along. */
	if (matches(CW_PYTHON_EXCLUDE_FUNCTIONS, function))
		return *function == '<' && function[strlen(function) - 1] == '>' ? CW_VERDICT_SKIP
		                                                                 : CW_VERDICT_MUTE;
	return judge_module(module);
}

/* The program's own folder may have one of our packages' names too. */
static bool is_in_our_package(const char *file)
{
	static const char *const folders[] = { "/causeway/", "/rocprofsys/", "/omnitrace/" };
	static const char extension[] = "../causeway/_native.abi3.so";
	const char *slash = strrchr(file, '/');
	size_t length = slash ? (size_t)(slash + 1 - file) : 0;
	char path[CW_PYTHON_MAX_TEXT_BYTES + sizeof(extension)];
	bool has_our_name = false;

	for (size_t i = 0; i < CW_COUNT(folders); i++)
		has_our_name |=
			length >= strlen(folders[i]) && !strncmp(file + length - strlen(folders[i]),
		                                                 folders[i], strlen(folders[i]));
	if (!has_our_name || length > CW_PYTHON_MAX_TEXT_BYTES)
		return false;
	stpcpy(mempcpy(path, file, length), extension);
	return !access(path, F_OK);
}

enum cw_verdict cw_filter_judge(const char *function, const char *module)
{
	/* First, so that a pattern meant for the program's `wrapper` does not mute ours. */
	if (!cw_tracer.options.internal && is_in_our_package(module))
		return CW_VERDICT_INTERNAL;

	enum cw_verdict verdict = judge(function, module);

	if (verdict == CW_VERDICT_TRACE)
		cw_tracer_say(2, "tracing %s in %s", function, module);
	else
		cw_tracer_say(1, "leaving out %s in %s%s", function, module,
		              verdict == CW_VERDICT_MUTE ? ", and all that it calls" : "");
	return verdict;
}
