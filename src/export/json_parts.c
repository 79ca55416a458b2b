#include "export/json_parts.h"

#include "export/labels.h"

void cw_json_hotspots(struct cw_json *json, const struct cw_trace *trace,
                      const struct cw_group *group, enum cw_hotspot_key key, bool in_ns)
{
	cw_hotspot_vec hotspots = cw_hotspots(trace, group, key);

	cw_json_open(json, key == CW_BY_LINE ? "lines" : "functions", '[');
	cw_vec_each(hotspot, &hotspots) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", trace->functions.items[hotspot->frame.function].name);
		cw_json_text(json, "module", cw_function_module(trace, hotspot->frame.function));
		cw_json_uint(json, in_ns ? "self_ns" : "self", hotspot->self);
		cw_json_uint(json, in_ns ? "total_ns" : "total", hotspot->total);
		cw_json_bool(json, "inlined", hotspot->is_inlined);
		cw_json_text(json, "file", hotspot->frame.file);
		cw_json_uint(json, "line", hotspot->frame.line);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	cw_vec_free(&hotspots);
}

void cw_json_tree(struct cw_json *json, const char *key, const struct cw_trace *trace,
                  const cw_tree *tree, bool of_spans)
{
	cw_json_open(json, key, '[');
	cw_vec_each(node, tree) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name",
		             of_spans ? trace->names.items[node->label].text
		                      : trace->functions.items[node->label].name);
		cw_json_uint(json, "depth", node->depth);
		if (of_spans)
			cw_json_uint(json, "count", node->count);
		cw_json_uint(json, of_spans ? "self_ns" : "self", node->self);
		cw_json_uint(json, of_spans ? "total_ns" : "total", node->total);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

void cw_json_annotations(struct cw_json *json, const uint8_t *blob)
{
	struct cw_annotation_view view;

	for (struct cw_cursor in = cw_annotations_in(blob); cw_annotation_next(&in, &view);) {
		char *key = cw_strndup((const char *)view.key.at, cw_cursor_left(&view.key));

		if (view.type == CW_VALUE_INTEGER)
			cw_json_int(json, key, view.integer);
		else if (view.type == CW_VALUE_REAL)
			cw_json_real(json, key, view.real);
		else
			cw_json_bytes(json, key, view.text.at, cw_cursor_left(&view.text));
		free(key);
	}
}
