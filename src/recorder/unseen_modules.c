#include "recorder/unseen_modules.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"
#include "binary/elf_file.h"

/* A line of /proc/PID/maps. */
struct area {
	uint64_t start, end, offset;
	const char *path;
};

/* False unless it is code from a file. */
static bool read_area(char *line, struct area *area)
{
	char *at = line;

	line[strcspn(line, "\n")] = 0;
	area->start = strtoull(at, &at, 16);
	area->end = strtoull(at + (*at == '-'), &at, 16);
	if (strlen(at) < sizeof(" r-xp") || at[3] != 'x')
		return false;
	area->offset = strtoull(at + strlen(" r-xp"), &at, 16);
	return (area->path = strchr(at, '/'));
}

static const struct cw_mapping *find_overlap(const cw_mapping_vec *mappings,
                                             const struct area *area)
{
	cw_vec_each(mapping, mappings)
		if (mapping->start < area->end && area->start < mapping->end)
			return mapping;
	return NULL;
}

/* As the runtime would. False if the area is no segment of that file. */
static bool describe(Elf *elf, const struct area *area, struct cw_record_module *module)
{
	struct cw_cursor id = cw_elf_build_id(elf);
	uint64_t tables = 0;
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_GNU_EH_FRAME)
			tables = header.p_vaddr;
		if (header.p_type == PT_LOAD && header.p_flags & PF_X &&
		    header.p_offset / CW_PAGE_BYTES == area->offset / CW_PAGE_BYTES) {
			module->start = area->start + header.p_offset % CW_PAGE_BYTES;
			module->end = module->start + header.p_memsz;
			module->bias = module->start - header.p_vaddr;
		}
	}
	for (int i = 0; tables && gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_LOAD && tables - header.p_vaddr < header.p_memsz) {
			module->eh_frame_hdr = module->bias + tables;
			module->eh_segment_start = module->bias + header.p_vaddr;
			module->eh_segment_end = module->eh_segment_start + header.p_memsz;
		}
	}
	module->build_id_bytes = (uint32_t)CW_MIN(cw_cursor_left(&id), CW_MAX_BUILD_ID_BYTES);
	memcpy(module->build_id, id.at, module->build_id_bytes);
	return module->end;
}

static void add_module(struct cw_catalog *catalog, int32_t pid, const struct area *area,
                       cw_mapping_vec *mappings)
{
	char *path = cw_format("/proc/%d/root%s", pid, area->path);
	struct cw_elf_file file = cw_elf_open(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
	struct cw_record_module module = { 0 };

	if (file.elf && describe(file.elf, area, &module))
		cw_vec_push(mappings, cw_mapping_of(&module, cw_catalog_module(catalog, &module,
		                                                               area->path, pid)));
	cw_elf_close(&file);
	free(path);
}

/* What was found before is not opened again. */
static void take_area(struct cw_catalog *catalog, struct cw_task_image *image,
                      const cw_mapping_vec *earlier, const struct area *area)
{
	const struct cw_mapping *found = find_overlap(earlier, area);

	if (find_overlap(&image->mappings, area) || cw_text_starts_with(area->path, "/dev/"))
		return;
	if (found && cw_text_starts_with(area->path, found->file->path))
		cw_vec_push(&image->mappings, *found);
	else
		add_module(catalog, image->process->pid, area, &image->mappings);
}

static void search(struct cw_recorder *recorder, struct cw_task_image *image)
{
	char *path = cw_format("/proc/%d/maps", image->process->pid), *line = NULL;
	FILE *maps = fopen(path, "re");
	cw_mapping_vec earlier = image->mappings;
	struct area area;

	image->searched_ns = cw_recorder_now(recorder);
	image->search_due_ns = 0;
	image->mappings = (cw_mapping_vec){ 0 };
	cw_vec_each(mapping, &earlier)
		if (mapping->id)
			cw_vec_push(&image->mappings, *mapping);
	for (size_t capacity = 0; maps && getline(&line, &capacity, maps) > 0;)
		if (read_area(line, &area))
			take_area(&recorder->catalog, image, &earlier, &area);
	if (maps)
		fclose(maps);
	cw_vec_free(&earlier);
	free(line);
	free(path);
}

void cw_find_unseen_modules(struct cw_recorder *recorder, struct cw_task_image *image,
                            uint64_t max_age_ns)
{
	uint64_t due_ns = image->searched_ns + max_age_ns;

	if (!image->searched_ns || due_ns < cw_recorder_now(recorder))
		search(recorder, image);
	else if (!image->search_due_ns || due_ns < image->search_due_ns)
		image->search_due_ns = due_ns;
}

uint64_t cw_modules_digest(struct cw_recorder *recorder, struct cw_task_image *image)
{
	uint64_t digest = 0;

	if (image->search_due_ns && image->search_due_ns < cw_recorder_now(recorder))
		search(recorder, image);
	cw_vec_each(mapping, &image->mappings)
		digest += cw_hash_u64(cw_hash_u64(mapping->start) + mapping->file->id);
	return digest;
}
