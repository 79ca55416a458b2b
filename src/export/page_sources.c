/* The text of source files, read from where the recording says that they were. */
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "export/page_parts.h"

#define MAX_FILE_BYTES (1u << 20)
#define MAX_TOTAL_BYTES (4u << 20)

/* A page is made to be passed on, and a recording can name any file. */
#define SOURCE_FILES                                                                            \
	"@(*.@(c|h|cc|hh|cpp|hpp|cxx|hxx|c++|inc|inl|ipp|tcc|def|cu|cuh|hip|cl|py|pyx|rs|go|s|" \
	"zig|d|jl|f|for|f77|f90|f95|f03|f08|java|js|mjs|ts|lua)|*/include/c++/*)"

void cw_page_sources_note(struct cw_page_sources *sources, const char *path, double share)
{
	if (path && *path)
		cw_map_add(&sources->weights, cw_intern_text(&sources->paths, path, NULL),
		           (uint64_t)(share * 1e9) + 1);
}

/* A file counts for the time of its own lines, and for a tenth of what they call. */
void cw_page_sources_note_series(struct cw_page_sources *sources,
                                 const struct cw_stack_series *series)
{
	const struct cw_branch *branches = series->tree.branches.items;
	size_t count = series->tree.branches.count;
	double *below = cw_alloc(count + 1, sizeof(*below)), whole = 1;

	cw_vec_each(branch, &series->tree.branches)
		whole += (double)branch->node.self;
	for (size_t id = count; id-- > 1;) {
		double self = (double)branches[id].node.self / whole;

		below[branches[id].parent] += below[id] + self;
		cw_page_sources_note(sources,
		                     cw_series_place(series, branches[id].node.label)->file,
		                     self + below[id] / 10);
	}
	free(below);
}

static bool read_source(const char *path, size_t max_bytes, cw_buf *text, struct stat *status)
{
	char *real = realpath(path, NULL);
	bool is_wanted = real && !fnmatch(SOURCE_FILES, real, FNM_EXTMATCH | FNM_CASEFOLD) &&
	                 !stat(real, status) && S_ISREG(status->st_mode) && status->st_size &&
	                 (size_t)status->st_size <= max_bytes;
	int fd = is_wanted ? open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;

	free(real);
	if (fd < 0)
		return false;
	cw_vec_reserve(text, (size_t)status->st_size);
	text->count = (size_t)status->st_size;

	bool is_read = !cw_file_read_at(fd, text->items, text->count, 0);

	close(fd);
	return is_read;
}

static int compare_weights(const void *left, const void *right)
{
	const struct cw_map_slot *a = left, *b = right;

	return a->value != b->value ? CW_ORDER(b->value, a->value) : CW_ORDER(a->key, b->key);
}

size_t cw_page_add_sources(struct cw_page *page, const struct cw_page_sources *sources,
                           const struct cw_trace *trace)
{
	CW_VEC(struct cw_map_slot) order = { 0 };
	const struct cw_map_slot *slot;
	struct cw_page_part part;
	struct cw_json *json = cw_part_begin(&part);
	size_t room = MAX_TOTAL_BYTES, count = 0;
	cw_buf text = { 0 };

	for (size_t position = 0; (slot = cw_map_next(&sources->weights, &position));)
		cw_vec_push(&order, *slot);
	cw_vec_sort(&order, compare_weights);
	cw_json_open(json, NULL, '[');
	cw_vec_each(file, &order) {
		const char *path = cw_intern_get(&sources->paths, (uint32_t)file->key);
		struct stat status;

		if (!read_source(path, CW_MIN(room, MAX_FILE_BYTES), &text, &status))
			continue;
		room -= text.count;
		count++;
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "path", path);
		cw_json_bytes(json, "text", text.items, text.count);
		cw_json_bool(json, "changed",
		             trace->realtime_ns &&
		                     (uint64_t)status.st_mtime > trace->realtime_ns / CW_NS_PER_S);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	cw_page_add(page, "sources", &part);
	cw_vec_free(&text);
	cw_vec_free(&order);
	return count;
}

void cw_page_sources_free(struct cw_page_sources *sources)
{
	cw_intern_free(&sources->paths);
	cw_map_free(&sources->weights);
}
