/* A series of stacks, as the page's flame graph, function table and source lines read it. */
#include "export/page_parts.h"

struct tables {
	struct cw_numbering places, labels, files, modules;
};

/* What a flame graph merges by: a function, whatever the line, or a span's name. */
static uint64_t label_of(const struct cw_place *place)
{
	return cw_map_key(place->name, place->function);
}

static const char *kind_of(const struct cw_trace *trace, uint64_t label)
{
	const struct cw_function *function = &trace->functions.items[(uint32_t)label];

	if (label >> 32)
		return cw_category_name(trace->names.items[label >> 32].category);
	return function->marker || !label ? "marker" : "code";
}

static const char *name_of(const struct cw_trace *trace, uint64_t label)
{
	if (label >> 32)
		return trace->names.items[label >> 32].text;
	return label ? trace->functions.items[label].name : "[rare callees]";
}

static void write_places(struct cw_json *json, const struct cw_stack_series *series,
                         struct tables *tables)
{
	const struct cw_trace *trace = series->trace;
	const cw_u64_vec *places = &tables->places.ids, *labels = &tables->labels.ids;

	cw_number_of(&tables->files, 0);
	cw_json_open(json, "places", '{');
	cw_json_column(
		json, "label", cw_json_uint, id, places,
		cw_number_of(&tables->labels, label_of(cw_series_place(series, (uint32_t)*id))));
	cw_json_column(json, "file", cw_json_uint, id, places,
	               cw_number_of(&tables->files,
	                            (uintptr_t)cw_series_place(series, (uint32_t)*id)->file));
	cw_json_column(json, "line", cw_json_uint, id, places,
	               cw_series_place(series, (uint32_t)*id)->line);
	cw_json_column(json, "inlined", cw_json_uint, id, places,
	               cw_series_place(series, (uint32_t)*id)->is_inlined);
	cw_json_close(json, '}');

	cw_json_open(json, "labels", '{');
	cw_json_column(json, "name", cw_json_name, label, labels, name_of(trace, *label));
	cw_json_column(json, "kind", cw_json_text, label, labels, kind_of(trace, *label));
	cw_json_column(
		json, "module", cw_json_uint, label, labels,
		cw_number_of(&tables->modules, trace->functions.items[(uint32_t)*label].module));
	cw_json_close(json, '}');

	cw_json_column(json, "files", cw_json_text, file, &tables->files.ids,
	               *file ? (const char *)(uintptr_t)*file : "");
	cw_json_column(json, "modules", cw_json_text, id, &tables->modules.ids,
	               trace->modules.items[*id].path);
}

void cw_page_add_series(struct cw_page *page, const char *name,
                        const struct cw_stack_series *series)
{
	struct cw_page_part part;
	struct tables tables = { 0 };

	if (!series->moments.count)
		return;

	struct cw_json *json = cw_part_begin(&part);

	cw_json_open(json, NULL, '{');
	cw_json_uint(json, "stride", series->stride);
	cw_json_bool(json, "pruned", series->is_pruned);
	cw_json_open(json, "nodes", '{');
	cw_json_column(json, "up", cw_json_uint, branch, &series->tree.branches,
	               branch->id - branch->parent);
	cw_json_column(json, "place", cw_json_uint, branch, &series->tree.branches,
	               branch->id ? cw_number_of(&tables.places, branch->node.label) : 0);
	cw_json_column(json, "self", cw_json_uint, branch, &series->tree.branches,
	               branch->node.self);
	cw_json_close(json, '}');
	write_places(json, series, &tables);

	cw_json_open(json, "moments", '{');
	cw_json_column(json, "step", cw_json_int, at, &series->moments,
	               (int64_t)(at->ns - (at > series->moments.items ? at[-1].ns : 0)));
	cw_json_column(json, "weight", cw_json_uint, at, &series->moments, at->weight_ns);
	cw_json_column(json, "track", cw_json_uint, at, &series->moments, at->track);
	cw_json_column(json, "node", cw_json_uint, at, &series->moments, at->node);
	cw_json_close(json, '}');
	cw_json_close(json, '}');
	cw_page_add(page, name, &part);

	cw_numbering_free(&tables.places);
	cw_numbering_free(&tables.labels);
	cw_numbering_free(&tables.files);
	cw_numbering_free(&tables.modules);
}
