#include "cli/python_options.h"

#include <unistd.h>

#include "base/pattern.h"

static int choose_label(const char *list, uint32_t *label, struct cw_error *error)
{
	const struct cw_setting parts = { .value = CW_PYTHON_LABEL_NAMES,
		                          .parse = cw_parse_choice };
	char *copy = cw_strdup(list), *rest = copy;
	int result = 0;

	for (const char *word; !result && (word = strtok_r(NULL, ", ", &rest));) {
		struct cw_error expected;
		uint32_t part = 0;

		if (cw_parse_choice(&parts, word, &part, &expected))
			result = cw_fail(error, "--python-label: expected %s, not \"%.200s\"",
			                 expected.message, word);
		*label |= 1u << part;
	}
	free(copy);
	return result;
}

static int pack_patterns(const cw_text_vec *lists, struct cw_python_settings *python,
                         struct cw_error *error)
{
	static const char *const flags[CW_NR_PYTHON_PATTERN_LISTS] = {
		"--python-restrict",        "--python-include",        "--python-exclude",
		"--python-restrict-module", "--python-include-module", "--python-exclude-module",
	};
	char *out = python->patterns;

	for (unsigned list = 0; list < CW_NR_PYTHON_PATTERN_LISTS; list++) {
		cw_vec_each(text, &lists[list]) {
			struct cw_pattern *pattern = cw_pattern_new(*text, flags[list], error);

			if (!pattern)
				return -EINVAL;
			cw_pattern_free(pattern);
			if (strlen(*text) + 2 >=
			    sizeof(python->patterns) - (size_t)(out - python->patterns))
				return cw_fail(
					error,
					"%s: the patterns may have at most %zu bytes together",
					flags[list], sizeof(python->patterns));
			*out++ = (char)(list + 1);
			out = stpcpy(out, *text) + 1;
		}
	}
	return 0;
}

int cw_complete_python_options(struct cw_settings *settings, struct cw_error *error)
{
	struct cw_run_options *options = &settings->run;
	struct cw_python_settings *python = &options->settings.python;
	uint32_t added = settings->added_sources, dropped = settings->dropped_sources & ~added;

	python->is_off = dropped & CW_SOURCE_PYTHON;
	python->torch = added & CW_SOURCE_TORCH;
	python->gil = (python->torch || added & CW_SOURCE_GIL) && !(dropped & CW_SOURCE_GIL);
	python->calls |= python->options.c_calls && !options->is_for_script;
	if (python->is_off && (python->calls || python->torch || python->gil))
		return cw_fail(error, "--python-calls, --trace torch and --trace gil need python, "
		                      "which --no-trace leaves out");
	if (options->is_for_script) {
		options->settings.script_pid = getppid();
		/* A descendant may well be waiting for the script, which is waiting for us. */
		options->grace_ns = 0;
	}
	if (options->python_label &&
	    choose_label(options->python_label, &python->options.label, error))
		return -EINVAL;
	return pack_patterns(options->python_patterns, python, error);
}
