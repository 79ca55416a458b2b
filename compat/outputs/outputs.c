#include "outputs/outputs.h"

#include <unistd.h>

#include "analysis/coverage.h"
#include "base/text.h"
#include "cli/input.h"
#include "export/export.h"
#include "outputs/coverage.h"
#include "outputs/metadata.h"
#include "outputs/profile.h"
#include "outputs/recording_place.h"
#include "recorder/job_folder.h"
#include "settings/path_keys.h"

/* A job's ranks each write their own files, and the last to finish writes those that all share. */
enum share { OWN_FILES = 1, SHARED_FILES = 2 };

struct writing {
	const struct cw_output_request *request;
	const char *recording;
	unsigned shares;
	struct cw_files files;
	struct cw_view view;
};

static bool is_component(const struct cw_component *component, const char *name)
{
	return cw_compat_is_among(name, component->name, ' ') ||
	       cw_compat_is_among(name, component->other_names, ' ');
}

static bool is_wanted(const struct cw_component *component)
{
	if (component->kind != CW_GRAPH_CALLS)
		return CW_IS_ON(USE_SAMPLING) && (CW_IS_ON(PROFILE) || !CW_SETTING(PROFILE)->given);

	cw_text_vec names = cw_compat_split(CW_TEXT(TIMEMORY_COMPONENTS), CW_LIST_SEPARATORS);
	bool is_named = false;

	cw_vec_each(name, &names)
		is_named |= is_component(component, *name);
	cw_text_vec_free(&names);
	return is_named && CW_IS_ON(PROFILE);
}

void cw_outputs_tell_unmatched(void)
{
	cw_text_vec names = cw_compat_split(CW_TEXT(TIMEMORY_COMPONENTS), CW_LIST_SEPARATORS);

	cw_vec_each(name, &names) {
		const struct cw_component *component = cw_components;
		char *what = cw_format("%s, in %s,", *name, CW_SETTING(TIMEMORY_COMPONENTS)->where);

		while (component->name && !is_component(component, *name))
			component++;
		if (!component->name)
			cw_compat_tell(
				what, "there are wall_clock and trip_count; `causeway run --events "
				      "task-clock,page-faults` totals others by region");
		free(what);
	}
	cw_text_vec_free(&names);
}

/* Points the keys at that rank or process, and returns what its files' names end in. */
static int turn_to(int32_t rank, int32_t pid, bool is_shared)
{
	cw_path_keys.rank = is_shared ? CW_MIN(rank, 0) : rank;
	cw_path_keys.pid = pid;
	if (is_shared || !CW_IS_ON(USE_PID))
		return -1;
	return rank >= 0 ? rank : pid;
}

/* Without suffixes the files would overwrite each other, unless a key keeps them apart. */
static bool are_apart(void)
{
	struct cw_path_keys own = cw_path_keys;

	turn_to(0, 1, false);

	char *one = cw_output_path("", -1, "");

	turn_to(1, 2, false);

	char *other = cw_output_path("", -1, "");
	bool differ = strcmp(one, other) != 0;

	free(one);
	free(other);
	cw_path_keys = own;
	return differ || CW_IS_ON(USE_PID);
}

static enum share share_of(bool is_merged)
{
	return is_merged || !are_apart() ? SHARED_FILES : OWN_FILES;
}

static void write_trace(struct writing *writing, int32_t rank, int suffix)
{
	char *name = cw_keys_expand(CW_TEXT(PERFETTO_FILE), true),
	     *dot = strrchr(cw_text_basename(name), '.');
	char *extension = cw_strdup(dot ? dot : ".proto");
	struct cw_error error;

	if (dot)
		*dot = 0;

	FILE *out = cw_files_open(&writing->files, cw_output_path(name, suffix, extension));

	cw_view_choose(&writing->view, rank);
	if (out)
		cw_files_close(&writing->files,
		               cw_export_perfetto_as(&writing->view.selection,
		                                     cw_scope_category_name, out, &error),
		               &error);
	cw_view_choose(&writing->view, CW_EVERY_RANK);
	free(extension);
	free(name);
}

static void print_profile(const struct writing *writing, const struct cw_component_profile *profile)
{
	FILE *console = fdopen(dup(writing->request->console_fd), "w");

	if (console) {
		cw_component_profile_text(profile, console);
		fclose(console);
	}
}

static void write_profile(struct writing *writing, const struct cw_component_profile *profile,
                          int suffix)
{
	struct cw_files *files = &writing->files;
	const char *name = profile->component->name;
	FILE *out;

	if (CW_IS_ON(FILE_OUTPUT) && CW_IS_ON(JSON_OUTPUT) &&
	    (out = cw_files_open(files, cw_output_path(name, suffix, ".json")))) {
		cw_component_profile_json(profile, out);
		cw_files_close(files, 0, NULL);
	}
	if (CW_IS_ON(FILE_OUTPUT) && CW_IS_ON(TEXT_OUTPUT) &&
	    (out = cw_files_open(files, cw_output_path(name, suffix, ".txt")))) {
		cw_component_profile_text(profile, out);
		cw_files_close(files, 0, NULL);
	}
	if (CW_IS_ON(COUT_OUTPUT))
		print_profile(writing, profile);
}

static void write_profiles(struct writing *writing, const struct cw_unit *units, size_t count,
                           int suffix)
{
	for (const struct cw_component *component = cw_components; component->name; component++) {
		struct cw_component_profile profile;

		if (!is_wanted(component))
			continue;
		cw_component_profile_make(&profile, component, units, count);
		if (profile.nr_rows)
			write_profile(writing, &profile, suffix);
		else if (units->has_events || writing->view.trace.processes.count == 2)
			cw_say("there is no %s, since nothing was recorded for it",
			       component->name);
		cw_component_profile_free(&profile);
	}
}

static void write_rest(struct writing *writing, int32_t rank, int suffix)
{
	cw_view_choose(&writing->view, rank);
	if (cw_trace_has_coverage(&writing->view.trace))
		cw_write_coverage(&writing->files, &writing->view.selection, suffix);
	cw_view_choose(&writing->view, CW_EVERY_RANK);
	cw_write_metadata(&writing->files, &writing->view.trace, writing->recording, suffix);
}

/* Ranks first, in order. */
static int compare_units(const void *left, const void *right)
{
	const struct cw_unit *a = left, *b = right;

	return a->rank != b->rank ? CW_ORDER((uint32_t)a->rank, (uint32_t)b->rank)
	                          : CW_ORDER(a->pid, b->pid);
}

/* A launcher or a shell's helper that did nothing gets no files. */
static void choose_units(const cw_unit_vec *all, cw_unit_vec *chosen)
{
	bool has_ranks = false;

	cw_vec_each(unit, all)
		has_ranks |= unit->rank >= 0;
	cw_vec_each(unit, all)
		if (has_ranks ? unit->rank >= 0 : unit == all->items || unit->has_events)
			cw_vec_push(chosen, *unit);
	if (has_ranks)
		cw_vec_sort(chosen, compare_units);
}

static void write_units(struct writing *writing, const cw_unit_vec *units)
{
	const struct cw_unit *first = units->items;
	bool is_job = first->rank >= 0 && (units->count > 1 || cw_path_keys.size > 1);
	enum share traces = share_of(is_job && CW_IS_ON(PERFETTO_COMBINE_TRACES));
	enum share profiles =
		share_of((is_job || units->count > 1) && CW_IS_ON(COLLAPSE_PROCESSES));
	unsigned shares = writing->shares;

	if (CW_IS_ON(TRACE) && shares & traces & SHARED_FILES)
		write_trace(writing, CW_EVERY_RANK, turn_to(first->rank, first->pid, true));
	if (shares & profiles & SHARED_FILES)
		write_profiles(writing, first, units->count,
		               turn_to(first->rank, first->pid, true));
	if (shares & share_of(false) & SHARED_FILES)
		write_rest(writing, CW_EVERY_RANK, turn_to(first->rank, first->pid, true));
	cw_vec_each(unit, units) {
		int suffix = turn_to(unit->rank, unit->pid, false);
		/* The program's descendants are in its trace. */
		bool leads = unit == first || unit->rank >= 0;

		if (CW_IS_ON(TRACE) && shares & traces & OWN_FILES && leads)
			write_trace(writing, is_job ? unit->rank : CW_EVERY_RANK, suffix);
		if (shares & profiles & OWN_FILES)
			write_profiles(writing, unit, 1, suffix);
		if (shares & share_of(false) & OWN_FILES && leads)
			write_rest(writing, is_job ? unit->rank : CW_EVERY_RANK, suffix);
	}
}

/* A rank reads its file alone, so it is no loss that the others are missing. */
static void warn_of_own_losses(const struct cw_trace *trace)
{
	for (size_t i = 0; i < trace->nr_losses; i++)
		if (!strstr(trace->problems.items[i], " of the job's "))
			cw_say("%s is incomplete: %s", trace->path, trace->problems.items[i]);
}

static void point_to_recording(const char *recording)
{
	if (CW_NUMBER(VERBOSE) >= 0)
		cw_say("for more: causeway report %s", recording);
}

static void write_from(struct writing *writing, const char *path, unsigned shares)
{
	struct cw_opened_input input;
	struct cw_error error;
	cw_unit_vec all = { 0 }, chosen = { 0 };

	writing->shares = shares;
	if (cw_input_open(&input, path, &(struct cw_settings){ 0 }, &error)) {
		cw_files_fail(&writing->files, &error);
		return;
	}
	cw_view_open(&writing->view, &input.trace, &writing->request->scope,
	             writing->request->program);
	if (cw_units_compute(&all, &writing->view, CW_IS_ON(PROFILE), &error))
		cw_files_fail(&writing->files, &error);
	choose_units(&all, &chosen);
	if (chosen.count)
		write_units(writing, &chosen);
	if (shares == OWN_FILES)
		warn_of_own_losses(&input.trace);
	else if (shares & OWN_FILES)
		cw_input_warn_of_losses(&input.trace);
	cw_vec_free(&chosen);
	cw_units_free(&all);
	cw_view_close(&writing->view);
	cw_input_close(&input);
}

static void write_for_rank(struct writing *writing)
{
	struct cw_job job = cw_job_find();
	bool is_last = cw_job_folder_leave(writing->recording, &job, false);
	char *own = cw_job_file(writing->recording, job.rank);

	write_from(writing, own, OWN_FILES);
	if (is_last && share_of(CW_IS_ON(PERFETTO_COMBINE_TRACES) ||
	                        CW_IS_ON(COLLAPSE_PROCESSES)) == SHARED_FILES)
		write_from(writing, writing->recording, SHARED_FILES);
	if (is_last)
		point_to_recording(writing->recording);
	free(own);
}

static void write_for_program(struct writing *writing)
{
	struct cw_trace trace;
	struct cw_error error;

	if (!cw_trace_open(&trace, writing->recording, &error) && trace.processes.count > 1)
		cw_path_keys.pid = trace.processes.items[1].pid;
	cw_trace_close(&trace);

	char *moved = cw_recording_move(writing->recording);

	write_from(writing, writing->recording = moved, OWN_FILES | SHARED_FILES);
	point_to_recording(moved);
	free(moved);
}

bool cw_outputs_write(const struct cw_output_request *request, const char *recording)
{
	struct writing writing = { request, recording };

	(cw_path_keys.size > 1 ? write_for_rank : write_for_program)(&writing);
	cw_text_vec_free(&writing.files.written);
	return !writing.files.has_failed;
}
