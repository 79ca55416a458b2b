/* The builder's names, processes, tracks and devices. */
#include "base/text.h"
#include "binary/demangle.h"
#include "import/builder.h"

enum key_kind { KEY_PROCESS = CW_NR_TRACK_KINDS, KEY_SCOPE };

struct key {
	uint64_t kind, parts[3];
};

/* Where the id of that thing is kept. It is 0 at first. */
static uint32_t *id_of(struct cw_builder *builder, struct key key)
{
	uint32_t place = cw_intern_bytes(&builder->keys, &key, sizeof(key), NULL);

	return cw_vec_at(&builder->ids_by_key, place);
}

const char *cw_builder_text(struct cw_builder *builder, struct cw_slice text)
{
	return cw_trace_text(builder->trace, cw_cursor_of(text.at, text.size));
}

static char *plain_kernel_name(struct cw_slice symbol)
{
	/* AMD's tools name a kernel by its descriptor. */
	if (!cw_slice_take_suffix(&symbol, " [clone .kd]") &&
	    !cw_slice_take_suffix(&symbol, " (.kd)"))
		cw_slice_take_suffix(&symbol, ".kd");

	char *name = cw_strndup(symbol.at, symbol.size);

	if (!cw_text_starts_with(name, "_Z"))
		return name;

	char *plain = cw_demangle(name);

	free(name);
	return plain;
}

uint32_t cw_builder_name(struct cw_builder *builder, enum cw_category category,
                         struct cw_slice text)
{
	struct cw_name_cache *cache = &builder->names[category];
	bool is_new;
	uint32_t place = cw_intern_bytes(&cache->texts, text.at, text.size, &is_new) - 1;

	if (is_new) {
		char *name = category == CW_CATEGORY_KERNEL ? plain_kernel_name(text)
		                                            : cw_strndup(text.at, text.size);

		cw_vec_push(&cache->ids,
		            cw_trace_name(builder->trace, category, *name ? name : "[unnamed]"));
		free(name);
	}
	return cache->ids.items[place];
}

uint32_t cw_builder_scope(struct cw_builder *builder, uint32_t outer, struct cw_slice text)
{
	struct key key = { KEY_SCOPE, { outer, (uintptr_t)cw_builder_text(builder, text) } };

	return cw_intern_bytes(&builder->keys, &key, sizeof(key), NULL);
}

static uint32_t new_process(struct cw_builder *builder)
{
	struct cw_trace *trace = builder->trace;
	const char *command =
		cw_builder_text(builder, cw_slice_of(cw_text_basename(builder->file)));

	cw_vec_push(&trace->processes, (struct cw_process){ builder->likely_pid, .status = -1,
	                                                    .rank = -1, .command = command });
	return (uint32_t)trace->processes.count - 1;
}

uint32_t cw_builder_process(struct cw_builder *builder, int64_t pid)
{
	struct key key = { KEY_PROCESS, { builder->run, (uint64_t)pid } };
	uint32_t id = *id_of(builder, key);

	if (id)
		return id;
	if (pid == CW_MAIN_PID || cw_map_get(&builder->named_mains, builder->run)) {
		id = new_process(builder);
	} else {
		id = cw_builder_process(builder, CW_MAIN_PID);
		cw_map_put(&builder->named_mains, builder->run, id);
	}
	if (pid != CW_MAIN_PID)
		builder->trace->processes.items[id].pid = (int32_t)pid;
	return *id_of(builder, key) = id;
}

void cw_builder_name_process(struct cw_builder *builder, uint32_t process, const char *command)
{
	if (command && *command)
		builder->trace->processes.items[process].command =
			cw_builder_text(builder, cw_slice_of(command));
}

uint32_t cw_builder_new_track(struct cw_builder *builder, enum cw_track_kind kind)
{
	uint32_t id = (uint32_t)builder->trace->tracks.count;

	cw_vec_push(&builder->trace->tracks, (struct cw_track){ kind, .name = "", .unit = "" });
	*cw_vec_at(&builder->times, id) = (struct cw_track_times){ .first_ns = UINT64_MAX };
	return id;
}

static uint32_t find_track(struct cw_builder *builder, uint64_t key, struct cw_track track)
{
	uint32_t *id =
		id_of(builder, (struct key){ track.kind, { track.process, track.device, key } });

	if (!*id) {
		*id = cw_builder_new_track(builder, track.kind);
		track.name = track.name ? track.name : "";
		track.unit = track.unit ? track.unit : "";
		builder->trace->tracks.items[*id] = track;
	}
	return *id;
}

uint32_t cw_builder_thread(struct cw_builder *builder, uint32_t process, int64_t tid)
{
	return find_track(builder, (uint64_t)tid,
	                  (struct cw_track){ CW_TRACK_THREAD, process, (uint32_t)tid });
}

uint32_t cw_builder_ranges(struct cw_builder *builder, uint32_t process)
{
	return find_track(builder, 0, (struct cw_track){ CW_TRACK_RANGES, process });
}

uint32_t cw_builder_counter(struct cw_builder *builder, uint32_t process, struct cw_slice name,
                            const char *unit)
{
	const char *text = cw_builder_text(builder, name);

	return find_track(
		builder, (uintptr_t)text,
		(struct cw_track){ CW_TRACK_COUNTER, process, .name = text, .unit = unit });
}

uint32_t cw_builder_queue(struct cw_builder *builder, uint32_t process, uint32_t device,
                          uint64_t number)
{
	return find_track(builder, number,
	                  (struct cw_track){ CW_TRACK_QUEUE, process, (uint32_t)number, device });
}

uint32_t cw_builder_device(struct cw_builder *builder, uint32_t key, uint32_t number,
                           enum cw_gpu_backend backend)
{
	uint32_t id = cw_trace_device(builder->trace, builder->host, key);

	builder->trace->devices.items[id].number = number;
	builder->trace->devices.items[id].backend = backend;
	return id;
}

void cw_builder_describe(struct cw_builder *builder, uint32_t key, const struct cw_device *device)
{
	struct cw_device_description description = { builder->host, key, *device };

	description.device.name = device->name ? device->name : "";
	description.device.architecture = device->architecture ? device->architecture : "";
	description.device.pci_address = "";
	cw_vec_push(&builder->descriptions, description);
}
