#include "import/late_symbols.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>

#include "base/text.h"
#include "binary/elf_file.h"
#include "binary/symbols.h"
#include "trace/recording.h"

#define MAX_BUILD_ID_BYTES 64u

enum richness { HAS_NOTHING, HAS_EXPORTS, HAS_SYMBOLS, HAS_LINES };

struct candidate {
	char *path;
	enum richness richness;
};

struct search {
	struct cw_intern build_ids;    /* of the modules that lack something */
	CW_VEC(struct candidate) best; /* by those ids */
	size_t nr_settled;
};

static const struct cw_frame *outer_frame(const struct cw_trace *trace,
                                          const struct cw_location *location)
{
	return &trace->frames.items[location->first_frame + location->nr_frames - 1];
}

static bool lacks_lines(const struct cw_trace *trace, const struct cw_location *location)
{
	return *trace->modules.items[location->module].build_id &&
	       !outer_frame(trace, location)->line;
}

static int open_file(const char *path)
{
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static void consider(struct search *search, const char *path)
{
	struct cw_elf_file file = cw_elf_open(open_file(path));
	struct cw_cursor build_id = cw_elf_build_id(file.elf);
	size_t size = CW_MIN(cw_cursor_left(&build_id), MAX_BUILD_ID_BYTES);
	char hex[2 * MAX_BUILD_ID_BYTES + 1];

	for (size_t i = 0; i < size; i++)
		snprintf(hex + 2 * i, 3, "%02x", build_id.at[i]);

	uint32_t id = size ? cw_intern_find(&search->build_ids, hex, 2 * size) : 0;
	struct candidate *best = cw_vec_at(&search->best, id);
	enum richness richness = !id                                             ? HAS_NOTHING
	                         : cw_elf_section(file.elf, ".debug_info", NULL) ? HAS_LINES
	                         : cw_elf_section(file.elf, ".symtab", NULL)     ? HAS_SYMBOLS
	                                                                         : HAS_EXPORTS;

	if (richness > best->richness) {
		free(best->path);
		*best = (struct candidate){ cw_strdup(path), richness };
		search->nr_settled += richness == HAS_LINES;
	}
	cw_elf_close(&file);
}

/* Links to files are followed, and links to folders are not. */
static int search_folder(struct search *search, char *folder, struct cw_error *error)
{
	struct stat status;

	if (stat(folder, &status))
		return cw_fail_errno(error, "--debug-dir: cannot read %s", folder);
	for (uint32_t id = 1; id <= search->build_ids.entries.count; id++) {
		const char *hex = cw_intern_get(&search->build_ids, id);
		char *path = cw_format("%s/.build-id/%.2s/%s.debug", folder, hex, hex + 2);

		consider(search, path);
		free(path);
	}

	FTS *tree = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
	                     NULL);

	for (FTSENT *entry; tree && search->nr_settled < search->build_ids.entries.count &&
	                    (entry = fts_read(tree));)
		if (entry->fts_info == FTS_F ||
		    (entry->fts_info == FTS_SL && !stat(entry->fts_path, &status) &&
		     S_ISREG(status.st_mode)))
			consider(search, entry->fts_path);
	if (tree)
		fts_close(tree);
	return 0;
}

static const char *keep_text(struct cw_trace *trace, const char *text)
{
	return text ? cw_trace_text(trace, cw_cursor_of(text, strlen(text))) : "";
}

/* Returns whether the file has a name for any of the module's addresses. */
static bool name_locations(struct cw_trace *trace, uint32_t module, struct cw_symbols *symbols)
{
	cw_source_frames found = { 0 };
	bool has_named = false;

	cw_vec_each(location, &trace->locations) {
		if (location->module == module && lacks_lines(trace, location) &&
		    cw_symbols_find(symbols, location->address, &found)) {
			has_named = true;
			location->first_frame = (uint32_t)trace->frames.count;
			location->nr_frames = (uint32_t)found.count;
			cw_vec_each(source, &found) {
				struct cw_frame frame = {
					cw_trace_function(
						trace,
						(struct cw_function){ source->function, module }),
					source->line, keep_text(trace, source->file)
				};

				cw_vec_push(&trace->frames, frame);
			}
		}
		cw_source_frames_clear(&found);
	}
	cw_vec_free(&found);
	return has_named;
}

/* The recorder's note that it could not read the file no longer holds. */
static void withdraw_complaint(struct cw_trace *trace, const char *lack, const char *path)
{
	char *start = cw_format("no %s for %s: ", lack, path);
	size_t kept = trace->nr_losses;

	for (size_t i = kept; i < trace->problems.count; i++)
		if (!cw_text_starts_with(trace->problems.items[i], start))
			trace->problems.items[kept++] = trace->problems.items[i];
	trace->problems.count = kept;
	free(start);
}

static bool use_file(struct cw_trace *trace, uint32_t module, const char *path)
{
	const char *own_path = trace->modules.items[module].path;
	struct cw_symbols *symbols =
		cw_symbols_open(open_file(path), own_path, cw_cursor_of(NULL, 0), NULL);
	bool has_named = symbols && name_locations(trace, module, symbols);

	if (has_named)
		withdraw_complaint(trace, "symbols", own_path);
	if (has_named && !cw_symbols_lack_room(symbols))
		withdraw_complaint(trace, "lines", own_path);
	cw_symbols_close(symbols);
	return has_named;
}

int cw_find_late_symbols(struct cw_trace *trace, const char *folders, struct cw_error *error)
{
	struct search search = { 0 };
	char *list = cw_strdup(folders), *rest = list;
	bool has_named = false;
	int result = 0;

	cw_vec_each(location, &trace->locations)
		if (lacks_lines(trace, location))
			cw_intern_text(&search.build_ids,
			               trace->modules.items[location->module].build_id, NULL);
	for (char *folder; !result && (folder = strtok_r(rest, ":", &rest));)
		result = search_folder(&search, folder, error);
	for (uint32_t module = 1; !result && module < trace->modules.count; module++) {
		const char *hex = trace->modules.items[module].build_id;
		const char *path =
			cw_vec_at(&search.best, cw_intern_find(&search.build_ids, hex, strlen(hex)))
				->path;

		has_named |= path && use_file(trace, module, path);
	}
	if (has_named)
		cw_recording_rename_sites(trace);
	cw_vec_each(candidate, &search.best)
		free(candidate->path);
	cw_vec_free(&search.best);
	cw_intern_free(&search.build_ids);
	free(list);
	return result;
}
