#include "recorder/catalog.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpu.h"
#include "base/text.h"
#include "recorder/procfs.h"

#define MAX_PROBLEMS 200u
#define DELETED " (deleted)"
/* With a location's id, a frame. No Python frame of the runtime's gets this far. */
#define BARE_FRAME CW_FRAME_IN_PYTHON

static uint32_t name_id(struct cw_catalog *catalog, uint32_t category, const char *text,
                        uint32_t location)
{
	cw_buf *body = &catalog->body;
	bool is_new;

	/* The key is the category's byte, the text with its NUL, then the location. */
	cw_vec_push(body, (uint8_t)category);
	cw_buf_append(body, text, strlen(text) + 1);
	cw_buf_varint(body, location);

	uint32_t id = cw_intern_bytes(&catalog->names, body->items, body->count, &is_new);

	body->count = 0;
	if (is_new) {
		cw_buf_varint(body, id);
		cw_buf_varint(body, category);
		cw_buf_text(body, text);
		if (location)
			cw_buf_varint(body, location);
		cw_entry_append(&catalog->entries, CW_ENTRY_NAME, body);
	}
	return id;
}

uint32_t cw_catalog_name(struct cw_catalog *catalog, uint32_t category, const char *text)
{
	return name_id(catalog, category, text, 0);
}

const char *cw_catalog_name_text(const struct cw_catalog *catalog, uint32_t name)
{
	return cw_intern_get(&catalog->names, name) + 1;
}

uint32_t cw_catalog_name_location(const struct cw_catalog *catalog, uint32_t name)
{
	const char *text = cw_catalog_name_text(catalog, name);
	struct cw_cursor rest = cw_cursor_of(text + strlen(text) + 1, CW_VARINT_MAX_BYTES);

	return (uint32_t)cw_read_varint(&rest);
}

uint32_t cw_catalog_put_track(struct cw_catalog *catalog, struct cw_track_description *track)
{
	cw_buf *body = &catalog->body;

	if (!track->id)
		track->id = ++catalog->nr_tracks;
	cw_buf_varint(body, track->id);
	cw_buf_varint(body, track->kind);
	cw_buf_varint(body, track->process);
	cw_buf_varint(body, track->number);
	cw_buf_varint(body, track->device);
	cw_buf_text(body, track->name);
	cw_buf_text(body, track->unit);
	cw_buf_varint(body, track->start_ns);
	cw_buf_varint(body, track->end_ns);
	cw_buf_varint(body, track->cpu_ns);
	cw_entry_append(&catalog->entries, CW_ENTRY_TRACK, body);
	return track->id;
}

uint32_t cw_catalog_find_track(struct cw_catalog *catalog, struct cw_map *tracks, uint64_t key,
                               struct cw_track_description *track)
{
	uint32_t id = (uint32_t)cw_map_get(tracks, key);

	if (!id)
		cw_map_put(tracks, key, id = cw_catalog_put_track(catalog, track));
	return id;
}

uint32_t cw_catalog_shape(struct cw_catalog *catalog, const struct cw_shape *shape)
{
	uint32_t fields[CW_SHAPE_FIELDS];
	bool is_new;

	if (!shape->grid[0])
		return 0;

	uint32_t id = cw_intern_bytes(&catalog->shapes, shape, sizeof(*shape), &is_new);

	if (is_new) {
		memcpy(fields, shape, sizeof(fields));
		cw_buf_varint(&catalog->body, id);
		for (size_t i = 0; i < CW_COUNT(fields); i++)
			cw_buf_varint(&catalog->body, fields[i]);
		cw_entry_append(&catalog->entries, CW_ENTRY_SHAPE, &catalog->body);
	}
	return id;
}

/* Frees `path`. */
static int open_unless_open(int fd, char *path)
{
	if (fd < 0)
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	free(path);
	return fd;
}

static int open_module(const struct cw_record_module *record, const char *path, int pid)
{
	if (!cw_procfs_is_ours())
		return open_unless_open(-1, cw_strdup(path));

	/* The mapping itself is surest, but takes privilege. Then the process's own root. */
	int fd = open_unless_open(-1, cw_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
	                                        record->start & ~(uint64_t)(CW_PAGE_BYTES - 1),
	                                        cw_round_up(record->end, CW_PAGE_BYTES)));

	fd = open_unless_open(fd, cw_format("/proc/%d/root%s", pid, path));
	fd = open_unless_open(fd, cw_strdup(path));
	return record->is_executable ? open_unless_open(fd, cw_format("/proc/%d/exe", pid)) : fd;
}

static struct cw_module_file *add_module(struct cw_catalog *catalog,
                                         const struct cw_record_module *record, const char *path,
                                         int pid)
{
	struct cw_module_file *file = cw_new(struct cw_module_file);
	struct rlimit limit = { 0 };

	file->id = (uint32_t)catalog->modules.count + 1;
	file->path = cw_strndup(
		path, strlen(path) - (cw_text_ends_with(path, DELETED) ? strlen(DELETED) : 0));
	file->build_id_bytes = CW_MIN(record->build_id_bytes, CW_MAX_BUILD_ID_BYTES);
	memcpy(file->build_id, record->build_id, file->build_id_bytes);
	/* Past a share of our descriptors, files are opened by name when needed. */
	getrlimit(RLIMIT_NOFILE, &limit);
	file->is_source = !record->end;
	file->fd = *path == '/' && !file->is_source && file->id < limit.rlim_cur / 4
	                   ? open_module(record, path, pid)
	                   : -1;
	cw_vec_push(&catalog->modules, file);
	cw_buf_varint(&catalog->body, file->id);
	cw_buf_text(&catalog->body, file->path);
	cw_buf_blob(&catalog->body, file->build_id, file->build_id_bytes);
	cw_entry_append(&catalog->entries, CW_ENTRY_MODULE, &catalog->body);
	return file;
}

struct cw_module_file *cw_catalog_module(struct cw_catalog *catalog,
                                         const struct cw_record_module *record, const char *path,
                                         int pid)
{
	cw_buf *key = &catalog->body;
	struct stat status = { 0 };
	bool is_new;

	cw_buf_text(key, path);
	cw_buf_append(key, record->build_id, sizeof(record->build_id));
	if (!record->build_id_bytes && !stat(path, &status))
		cw_buf_varint(key, cw_timespec_ns(status.st_ctim));

	uint32_t id = cw_intern_bytes(&catalog->module_keys, key->items, key->count, &is_new);

	key->count = 0;
	return is_new ? add_module(catalog, record, path, pid) : catalog->modules.items[id - 1];
}

struct cw_module_file *cw_catalog_source_file(struct cw_catalog *catalog, const char *path)
{
	bool is_new;
	uint32_t id = cw_intern_text(&catalog->module_keys, path, &is_new);

	return is_new ? add_module(catalog, &(struct cw_record_module){ 0 }, path, 0)
	              : catalog->modules.items[id - 1];
}

static uint32_t add_location(struct cw_catalog *catalog, uint64_t frame, uint64_t address)
{
	uint32_t id = (uint32_t)catalog->locations.count + 1, module = cw_frame_module(frame);

	cw_map_put(&catalog->locations, frame, id);
	if (!catalog->new_locations.count)
		cw_buf_varint(&catalog->new_locations, id);
	cw_buf_varint(&catalog->new_locations, module);
	cw_buf_varint(&catalog->new_locations, address);
	if (module && !catalog->modules.items[module - 1]->is_source)
		cw_symbolizer_request(catalog->symbolizer, id, catalog->modules.items[module - 1],
		                      address);
	return id;
}

uint32_t cw_catalog_location(struct cw_catalog *catalog, uint64_t frame)
{
	uint32_t id = (uint32_t)cw_map_get(&catalog->locations, frame);

	return id ? id
	          : add_location(catalog, frame, cw_frame_module(frame) ? (uint32_t)frame : frame);
}

uint64_t cw_catalog_bare_frame(struct cw_catalog *catalog, uint64_t address)
{
	uint64_t frame = BARE_FRAME | (catalog->locations.count + 1);

	add_location(catalog, frame, address);
	return frame;
}

void cw_catalog_name_frame(struct cw_catalog *catalog, uint64_t frame, const char *function,
                           uint32_t line)
{
	static struct cw_module_file no_file;
	uint32_t module = cw_frame_module(frame);

	if (!module)
		cw_map_put(&catalog->bare_names, frame, (uintptr_t)cw_strdup(function));
	cw_symbolizer_dictate(catalog->symbolizer, cw_catalog_location(catalog, frame),
	                      module ? catalog->modules.items[module - 1] : &no_file, function,
	                      line);
}

uint32_t cw_catalog_site_name(struct cw_catalog *catalog, uint32_t category, const char *event,
                              uint64_t frame)
{
	return name_id(catalog, category, event, cw_catalog_location(catalog, frame));
}

uint32_t cw_catalog_stack(struct cw_catalog *catalog, uint32_t parent, uint64_t frame)
{
	return cw_catalog_stack_at(catalog, parent, cw_catalog_location(catalog, frame));
}

uint32_t cw_catalog_stack_at(struct cw_catalog *catalog, uint32_t parent, uint32_t location)
{
	uint32_t id = (uint32_t)cw_map_get(&catalog->stacks, cw_map_key(parent, location));

	if (id)
		return id;
	id = (uint32_t)catalog->stacks.count + 1;
	cw_map_put(&catalog->stacks, cw_map_key(parent, location), id);
	if (!catalog->new_stacks.count)
		cw_buf_varint(&catalog->new_stacks, id);
	cw_buf_varint(&catalog->new_stacks, id - parent);
	cw_buf_varint(&catalog->new_stacks, location);
	return id;
}

void cw_catalog_problem(struct cw_catalog *catalog, bool events_lost, const char *format, ...)
{
	static const char *const overflow[] = { "there are more notes than can be listed",
		                                "more events are missing than can be listed" };
	va_list arguments;
	bool is_new;

	va_start(arguments, format);
	char *own = cw_vformat(format, arguments);
	va_end(arguments);

	const char *text =
		catalog->problems.entries.count < MAX_PROBLEMS ? own : overflow[events_lost];

	cw_intern_text(&catalog->problems, text, &is_new);
	if (is_new) {
		cw_buf_varint(&catalog->body, events_lost);
		cw_buf_text(&catalog->body, text);
		cw_entry_append(&catalog->entries, CW_ENTRY_PROBLEM, &catalog->body);
	}
	free(own);
}

void cw_catalog_flush(struct cw_catalog *catalog, struct cw_writer *writer, bool wait)
{
	if (catalog->new_locations.count)
		cw_entry_append(&catalog->entries, CW_ENTRY_LOCATIONS, &catalog->new_locations);
	if (catalog->new_stacks.count)
		cw_entry_append(&catalog->entries, CW_ENTRY_STACKS, &catalog->new_stacks);
	cw_symbolizer_collect(catalog->symbolizer, &catalog->entries, wait);
	cw_writer_put_definitions(writer, &catalog->entries);
	catalog->entries.count = 0;
}
