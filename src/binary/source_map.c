#include "binary/source_map.h"

#include <dwarf.h>

#include "base/buf.h"
#include "base/intern.h"
#include "base/text.h"
#include "binary/signature.h"

struct cw_source_map {
	struct cw_debug_info *info;
	struct cw_intern paths;
	struct cw_map path_ids; /* by libdw's string, which belongs to one unit */
};

struct cw_source_map *cw_source_map_new(struct cw_debug_info *info)
{
	struct cw_source_map *map = cw_new(struct cw_source_map);

	map->info = info;
	return map;
}

void cw_source_map_free(struct cw_source_map *map)
{
	cw_intern_free(&map->paths);
	cw_map_free(&map->path_ids);
	free(map);
}

/* Without "." and "name/..", so that a header has one name whoever includes it. */
static char *tidy_path(char *path, cw_buf *tidy)
{
	size_t nr_names = 0;

	for (char *rest = path, *name; (name = strtok_r(rest, "/", &rest));) {
		if (!strcmp(name, "..") && nr_names) {
			while (tidy->count && tidy->items[--tidy->count] != '/')
				continue;
			nr_names--;
		} else if (strcmp(name, ".") != 0) {
			if (tidy->count || *path == '/')
				cw_vec_push(tidy, '/');
			cw_buf_append(tidy, name, strlen(name));
			nr_names += strcmp(name, "..") != 0;
		}
	}
	return cw_buf_terminate(tidy);
}

static const char *path_of(struct cw_source_map *map, Dwarf_Die *unit, const char *file)
{
	uint32_t id = (uint32_t)cw_map_get(&map->path_ids, (uintptr_t)file);

	if (file && !id) {
		char *path = cw_debug_info_path(unit, file);
		cw_buf tidy = { 0 };

		id = cw_intern_text(&map->paths, tidy_path(path, &tidy), NULL);
		cw_map_put(&map->path_ids, (uintptr_t)file, id);
		cw_vec_free(&tidy);
		free(path);
	}
	return id ? cw_intern_get(&map->paths, id) : NULL;
}

/* Not dwarf_decl_file(), which takes file 0 for none. In DWARF 5 it is the unit's own. */
static const char *declaring_file(struct cw_source_map *map, Dwarf_Die *unit, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Die home;

	if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &number) ||
	    !dwarf_cu_die(attribute.cu, &home, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&home, &files, NULL))
		return NULL;
	return path_of(map, dwarf_hasattr(&home, DW_AT_comp_dir) ? &home : unit,
	               dwarf_filesrc(files, number, NULL, NULL));
}

struct cw_declaration cw_source_map_declaration(struct cw_source_map *map, uint64_t address,
                                                const char *name)
{
	struct cw_declaration declaration = { 0 };
	Dwarf_Die *function = NULL;
	Dwarf_Die *unit = map->info ? cw_debug_info_unit(map->info, address, &function) : NULL;
	int line = 0;

	if (function && !dwarf_decl_line(function, &line))
		declaration.file = declaring_file(map, unit, function);

	Dwarf_Line *row = unit && !declaration.file ? dwarf_getsrc_die(unit, address) : NULL;

	if (row && !dwarf_lineno(row, &line) && line > 0)
		declaration.file = path_of(map, unit, dwarf_linesrc(row, NULL, NULL));
	declaration.line = declaration.file ? (uint32_t)line : 0;
	declaration.signature = cw_signature(function, name);
	return declaration;
}

static uint64_t address_of(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
	return address;
}

static size_t count_rows_before(Dwarf_Lines *lines, size_t count, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (address_of(lines, middle) < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* GCC gives the epilogue to the closing brace. If a value is returned, gcov has no line there. */
static void drop_closing_brace(Dwarf_Die *unit, Dwarf_Die *function, cw_line_rows *rows)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));

	if (!producer || !cw_text_starts_with(producer, "GNU C") || rows->count < 2 ||
	    !dwarf_hasattr_integrate(function, DW_AT_type))
		return;

	struct cw_line_row *last = cw_vec_last(rows);

	for (const struct cw_line_row *row = rows->items; row < last; row++)
		if (row->file == last->file && row->line >= last->line)
			return;
	if (last->file == rows->items[0].file)
		last->line = 0;
}

void cw_source_map_rows(struct cw_source_map *map, uint64_t start, uint64_t end, cw_line_rows *rows)
{
	Dwarf_Die *function;
	Dwarf_Die *unit = map->info ? cw_debug_info_unit(map->info, start, &function) : NULL;
	Dwarf_Lines *lines;
	size_t count;

	rows->count = 0;
	if (!unit || dwarf_getsrclines(unit, &lines, &count))
		return;
	for (size_t i = count_rows_before(lines, count, start);
	     i < count && address_of(lines, i) < end; i++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, i);
		const char *file = path_of(map, unit, dwarf_linesrc(row, NULL, NULL));
		bool is_end = false;
		int line = 0;

		dwarf_lineendsequence(row, &is_end);
		dwarf_lineno(row, &line);
		if (!is_end)
			cw_vec_push(rows, (struct cw_line_row){ address_of(lines, i), file,
			                                        file ? (uint32_t)line : 0 });
	}
	if (function)
		drop_closing_brace(unit, function, rows);
}
