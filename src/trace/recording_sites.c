#include "trace/recording_sites.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "format/openmp.h"

#define SEVERAL_LINES UINT64_MAX

/* A target region's host version is __omp_offloading_DEVICE_FILE_FUNCTION_lLINE. A new string. */
static char *without_offload_marks(const char *function)
{
	int start = 0;
	const char *end = NULL;

	sscanf(function, "__omp_offloading_%*[0-9a-f]_%*[0-9a-f]_%n", &start);
	for (const char *at = function + start; start && (at = strstr(at, "_l")); at++)
		if (at[2] >= '0' && at[2] <= '9')
			end = at;
	return end ? cw_format("%.*s", (int)(end - function - start), function + start)
	           : cw_format("%.*s", (int)cw_openmp_own_length(function), function);
}

/* The innermost, but for the C++ library's, which a user's code only passes through. */
static const struct cw_frame *frame_of(const struct cw_trace *trace, const struct cw_site *site)
{
	const struct cw_location *location = &trace->locations.items[site->place];
	const struct cw_frame *frame = &trace->frames.items[location->first_frame];

	for (uint32_t i = 1; i < location->nr_frames && strstr(frame->file, "/include/c++/"); i++)
		frame++;
	return frame;
}

/* A new string. */
static char *text_of(const struct cw_trace *trace, const struct cw_site *site)
{
	const struct cw_location *location = &trace->locations.items[site->place];
	const struct cw_frame *frame = frame_of(trace, site);
	const char *function = trace->functions.items[frame->function].name;

	if (!location->module)
		return cw_format("%s @ 0x%" PRIx64, site->event, location->address);
	if (!cw_openmp_own_length(function))
		function = cw_text_basename(
			*frame->file ? frame->file : trace->modules.items[location->module].path);
	char *own = without_offload_marks(function), *text = cw_format("%s @ %s", site->event, own);

	free(own);
	return text;
}

static void note_line(const struct cw_trace *trace, const struct cw_site *site,
                      struct cw_intern *texts, cw_u64_vec *lines)
{
	char *text = text_of(trace, site);
	bool is_new;
	uint64_t *line = cw_vec_at(lines, cw_intern_text(texts, text, &is_new));

	*line = is_new || *line == frame_of(trace, site)->line ? frame_of(trace, site)->line
	                                                       : SEVERAL_LINES;
	free(text);
}

/* Sites in one function are told apart by their lines, where there are several. */
static uint32_t add_name(struct cw_trace *trace, const struct cw_site *site,
                         struct cw_intern *texts, const cw_u64_vec *lines)
{
	const struct cw_frame *frame = frame_of(trace, site);
	char *text = text_of(trace, site);
	char *numbered =
		frame->line && lines->items[cw_intern_text(texts, text, NULL)] == SEVERAL_LINES
			? cw_format("%s:%u", text, frame->line)
			: NULL;
	uint32_t id = cw_trace_name(trace, site->category, numbered ? numbered : text);

	trace->names.items[id].file = frame->file;
	trace->names.items[id].line = frame->line;
	free(numbered);
	free(text);
	return id;
}

void cw_name_sites(struct cw_trace *trace, struct cw_recording_file *files, size_t nr_files)
{
	struct cw_intern texts = { 0 };
	cw_u64_vec lines = { 0 }; /* by text */

	cw_vec_at(&lines, 0);
	for (struct cw_recording_file *file = files; file < files + nr_files; file++)
		cw_vec_each(site, &file->sites) {
			site->place = cw_recording_id(&file->locations, site->location);
			note_line(trace, site, &texts, &lines);
		}
	for (struct cw_recording_file *file = files; file < files + nr_files; file++)
		cw_vec_each(site, &file->sites)
			file->names.items[site->id] = add_name(trace, site, &texts, &lines);
	cw_intern_free(&texts);
	cw_vec_free(&lines);
}
