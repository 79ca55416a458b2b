#include "recorder/python_sites.h"

uint64_t cw_python_site_frame(struct cw_catalog *catalog, const char *function, const char *file,
                              uint32_t line)
{
	struct cw_module_file *module = cw_catalog_source_file(catalog, file);
	char *key = cw_format("%u %u %s", module->id, line, function);
	bool is_new;
	uint64_t frame =
		cw_frame_in_module(module->id, cw_intern_text(&catalog->sites, key, &is_new));

	free(key);
	if (is_new)
		cw_catalog_name_frame(catalog, frame, function, line);
	return frame;
}

const char *cw_python_site_function(const struct cw_catalog *catalog, uint64_t frame,
                                    uint32_t *line)
{
	char *rest;

	*line = (uint32_t)strtoul(strchr(cw_intern_get(&catalog->sites, (uint32_t)frame), ' '),
	                          &rest, 10);
	return rest + 1;
}

bool cw_take_python_site(struct cw_recorder *recorder, const struct cw_decoded *record)
{
	cw_buf texts = { 0 };

	cw_buf_append(&texts, record->tail, record->tail_size);

	const char *function = cw_buf_terminate(&texts);
	bool is_sound = strlen(function) < texts.count;

	if (is_sound)
		cw_map_put(&recorder->python_frames, record->python_site.frame,
		           cw_python_site_frame(&recorder->catalog, function,
		                                function + strlen(function) + 1,
		                                record->python_site.line));
	cw_vec_free(&texts);
	return is_sound;
}
