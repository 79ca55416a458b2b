#include <math.h>

#include "export/json.h"
#include "outputs/profile.h"
#include "settings/settings.h"

struct writer {
	struct cw_json json;
	const struct cw_component_profile *profile;
};

/* Never 0, which marks the root. */
static uint64_t hash_of(const struct cw_call_node *node)
{
	return node->name ? cw_hash_bytes(node->name, strlen(node->name)) | 1 : 0;
}

static void write_laps(struct writer *writer, const struct cw_section *section,
                       const struct cw_laps *laps)
{
	struct cw_json *json = &writer->json;
	struct cw_statistics row = cw_statistics_of(writer->profile, section, laps);
	enum cw_quantity quantity = writer->profile->component->quantity;

	cw_json_open(json, "entry", '{');
	cw_json_uint(json, "laps", row.count);
	for (int i = 0; i < 2; i++) {
		if (quantity == CW_QUANTITY_PERCENT)
			cw_json_real(json, i ? "accum" : "value", row.sum);
		else
			cw_json_uint(json, i ? "accum" : "value",
			             quantity == CW_QUANTITY_TIME ? (uint64_t)laps->sum
			                                          : row.count);
	}
	cw_json_real(json, "repr_data", row.sum);
	cw_json_real(json, "repr_display", row.sum);
	cw_json_close(json, '}');
	cw_json_open(json, "stats", '{');
	cw_json_real(json, "sum", row.sum);
	cw_json_uint(json, "count", row.count);
	cw_json_real(json, "min", row.min);
	cw_json_real(json, "max", row.max);
	cw_json_real(json, "sqr", row.squares);
	cw_json_real(json, "mean", row.mean);
	cw_json_real(json, "stddev", sqrt(row.variance));
	cw_json_close(json, '}');
}

static void write_rows(struct writer *writer, const struct cw_section *section)
{
	struct cw_json *json = &writer->json;
	uint64_t *path_hashes = cw_alloc(section->graph->nodes.count, sizeof(*path_hashes));

	for (uint32_t id = 0; (id = cw_call_graph_next(section->graph, id));) {
		const struct cw_call_node *node = &section->graph->nodes.items[id];
		char *label = cw_row_label(writer->profile, section, node);

		cw_json_open(json, NULL, '{');
		cw_json_uint(json, "hash", hash_of(node));
		cw_json_text(json, "prefix", label);
		cw_json_uint(json, "depth", node->depth - 1);
		write_laps(writer, section, &node->inclusive);
		cw_json_uint(json, "rolling_hash",
		             path_hashes[id] = path_hashes[node->parent] + hash_of(node));
		cw_json_close(json, '}');
		free(label);
	}
	free(path_hashes);
}

static void write_flat(struct writer *writer, const struct cw_profile_rank *rank)
{
	struct cw_json *json = &writer->json;
	size_t size = 0;

	cw_vec_each(section, &rank->sections)
		size += section->graph->nodes.count - 1;
	cw_json_open(json, NULL, '{');
	cw_json_int(json, "rank", rank->rank);
	cw_json_uint(json, "graph_size", size);
	cw_json_open(json, "graph", '[');
	cw_vec_each(section, &rank->sections)
		write_rows(writer, section);
	cw_json_close(json, ']');
	cw_json_close(json, '}');
}

static void write_one(struct cw_json *json, const char *key, int value)
{
	cw_json_open(json, key, '[');
	cw_json_int(json, NULL, value);
	cw_json_close(json, ']');
}

/* Leaves its list of children open. */
static void open_node(struct writer *writer, const struct cw_section *section,
                      const struct cw_call_node *node, int pid)
{
	struct cw_json *json = &writer->json;

	cw_json_open(json, NULL, '{');
	cw_json_open(json, "node", '{');
	cw_json_uint(json, "hash", hash_of(node));
	cw_json_text(json, "prefix", node->name ? node->name : "unknown-hash=0");
	write_one(json, "tid", 0);
	write_one(json, "pid", pid);
	cw_json_uint(json, "depth", node->depth);
	cw_json_bool(json, "is_dummy", false);
	cw_json_open(json, "inclusive", '{');
	write_laps(writer, section, &node->inclusive);
	cw_json_close(json, '}');
	cw_json_open(json, "exclusive", '{');
	write_laps(writer, section, &node->exclusive);
	cw_json_close(json, '}');
	cw_json_close(json, '}');
	cw_json_open(json, "children", '[');
}

/* All threads are given as the first, since Hatchet fails on a process that has several. */
static void write_tree(struct writer *writer, const struct cw_profile_rank *rank,
                       const struct cw_call_graph *outline)
{
	struct cw_call_graph graph = { 0 };
	struct cw_section whole = { &graph };
	uint32_t nr_open = 1;

	cw_call_graph_merge(&graph, outline);
	cw_call_graph_merge(&graph, &rank->merged);
	cw_vec_each(section, &rank->sections)
		whole.whole_ns += section->whole_ns;
	cw_json_open(&writer->json, NULL, '[');
	open_node(writer, &whole, &(struct cw_call_node){ 0 }, rank->pid);
	for (uint32_t id = 0; nr_open;) {
		id = cw_call_graph_next(whole.graph, id);
		for (; nr_open > (id ? whole.graph->nodes.items[id].depth : 0); nr_open--) {
			cw_json_close(&writer->json, ']');
			cw_json_close(&writer->json, '}');
		}
		if (id) {
			open_node(writer, &whole, &whole.graph->nodes.items[id], rank->pid);
			nr_open++;
		}
	}
	cw_json_close(&writer->json, ']');
	cw_call_graph_free(&graph);
}

/* Every rank gets all ranks' nodes, since Hatchet fails under pandas 3 where one lacks any. */
static void write_trees(struct writer *writer)
{
	const struct cw_component_profile *profile = writer->profile;
	struct cw_call_graph outline = { 0 };

	cw_vec_each(rank, &profile->ranks)
		if (profile->ranks.count > 1 && !CW_IS_ON(TIMELINE_PROFILE))
			cw_call_graph_merge(&outline, &rank->merged);
	cw_vec_each(node, &outline.nodes)
		node->inclusive = node->exclusive = (struct cw_laps){ 0 };
	cw_json_open(&writer->json, profile->ranks.count > 1 ? "mpi" : "graph", '[');
	cw_vec_each(rank, &profile->ranks)
		write_tree(writer, rank, &outline);
	cw_json_close(&writer->json, ']');
	cw_call_graph_free(&outline);
}

static void write_properties(struct cw_json *json, const struct cw_component_profile *profile)
{
	const struct cw_component *component = profile->component;
	size_t nr_threads = 1;

	cw_vec_each(rank, &profile->ranks)
		nr_threads = CW_MAX(nr_threads, rank->nr_threads);
	cw_json_open(json, "properties", '{');
	cw_json_text(json, "id", component->name);
	cw_json_close(json, '}');
	cw_json_text(json, "type", component->name);
	cw_json_text(json, "description", component->description);
	cw_json_uint(json, "unit_value", (uint64_t)profile->unit_ns);
	cw_json_text(json, "unit_repr", profile->unit);
	cw_json_bool(json, "thread_scope_only", false);
	cw_json_uint(json, "thread_count", nr_threads);
	cw_json_uint(json, "concurrency", nr_threads);
	cw_json_uint(json, "mpi_size", profile->ranks.count);
	cw_json_uint(json, "upcxx_size", 1);
	cw_json_uint(json, "process_count", profile->ranks.count);
	cw_json_uint(json, "num_ranks", profile->ranks.count);
}

void cw_component_profile_json(const struct cw_component_profile *profile, FILE *out)
{
	struct writer writer = { { out, .break_depth = 6 }, profile };
	struct cw_json *json = &writer.json;

	cw_json_open(json, NULL, '{');
	cw_json_open(json, "timemory", '{');
	cw_json_open(json, profile->component->name, '{');
	write_properties(json, profile);
	cw_json_open(json, "ranks", '[');
	cw_vec_each(rank, &profile->ranks)
		write_flat(&writer, rank);
	cw_json_close(json, ']');
	if (CW_IS_ON(TREE_OUTPUT))
		write_trees(&writer);
	cw_json_close(json, '}');
	cw_json_close(json, '}');
	cw_json_close(json, '}');
}
