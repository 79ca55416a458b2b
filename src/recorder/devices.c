#include "recorder/devices.h"

#include "recorder/causal.h"

#include "causeway/gpu.h"

#define MAX_AGENTS 4096u

static bool is_same_device(const struct cw_record_agent *a, const struct cw_record_agent *b)
{
	/* CUDA_VISIBLE_DEVICES gives one GPU different numbers in different processes. */
	if (*a->pci_address || *b->pci_address)
		return !strcmp(a->pci_address, b->pci_address);
	return a->backend == b->backend && a->index == b->index && !strcmp(a->name, b->name);
}

static bool number_is_taken(const struct cw_recorder *recorder, uint32_t number)
{
	cw_vec_each(device, &recorder->devices)
		if ((*device)->number == number)
			return true;
	return false;
}

static void write_device(struct cw_catalog *catalog, const struct cw_task_device *device)
{
	const struct cw_record_agent *agent = &device->agent;
	const uint64_t numbers[] = { device->number,     agent->backend,   agent->compute_units,
		                     agent->wave_size,   agent->clock_mhz, agent->shared_bytes,
		                     agent->memory_bytes };

	for (size_t i = 0; i < CW_COUNT(numbers); i++)
		cw_buf_varint(&catalog->body, numbers[i]);
	cw_buf_text(&catalog->body, agent->name);
	cw_buf_text(&catalog->body, agent->architecture);
	cw_buf_text(&catalog->body, agent->pci_address);
	cw_entry_append(&catalog->entries, CW_ENTRY_DEVICE, &catalog->body);
}

/* A device gets its number when it is first used: the program's own, if that is free. */
static struct cw_task_device *device_of(struct cw_recorder *recorder, struct cw_task_agent *agent)
{
	cw_vec_each(known, &recorder->devices)
		if (is_same_device(&(*known)->agent, &agent->record))
			return *known;

	struct cw_task_device *device = cw_new(struct cw_task_device);

	*device = (struct cw_task_device){ agent->record, agent->record.index };
	while (number_is_taken(recorder, device->number))
		device->number++;
	cw_vec_push(&recorder->devices, device);
	write_device(&recorder->catalog, device);
	return device;
}

/* NULL for an id that the image has not defined. */
static struct cw_task_agent *find_agent(struct cw_recorder *recorder,
                                        const struct cw_task_image *image, uint32_t id)
{
	struct cw_task_agent *agent = id < image->agents.count ? &image->agents.items[id] : NULL;

	if (!agent || !agent->record.id)
		return NULL;
	if (!agent->device)
		agent->device = device_of(recorder, agent);
	return agent;
}

#define TERMINATE(text) ((text)[sizeof(text) - 1] = 0)

bool cw_take_agent(struct cw_recorder *recorder, struct cw_task_image *image,
                   const struct cw_record_agent *record)
{
	if (!record->id || record->id > MAX_AGENTS)
		return false;

	struct cw_task_agent *agent = cw_vec_at(&image->agents, record->id);

	*agent = (struct cw_task_agent){ .record = *record };
	TERMINATE(agent->record.name);
	TERMINATE(agent->record.architecture);
	TERMINATE(agent->record.pci_address);
	return true;
}

bool cw_take_code_object(struct cw_recorder *recorder, const struct cw_task_image *image,
                         const struct cw_decoded *record)
{
	const struct cw_task_agent *agent = find_agent(recorder, image, record->code_object.agent);
	cw_buf *body = &recorder->catalog.body;

	cw_buf_varint(body, image->process->id);
	cw_buf_varint(body, agent ? agent->device->number + UINT64_C(1) : 0);
	cw_buf_varint(body, record->code_object.bytes);
	cw_buf_blob(body, record->tail, record->tail_size);
	cw_entry_append(&recorder->catalog.entries, CW_ENTRY_CODE_OBJECT, body);
	return true;
}

static uint32_t queue_track(struct cw_recorder *recorder, struct cw_task_process *process,
                            const struct cw_task_agent *agent, uint32_t queue)
{
	struct cw_track_description track = { .kind = CW_TRACK_QUEUE,
		                              .process = process->id,
		                              .device = agent->device->number,
		                              .number = queue };

	return cw_catalog_find_track(&recorder->catalog, &process->queue_tracks,
	                             cw_map_key(track.device, queue), &track);
}

bool cw_take_operation(struct cw_recorder *recorder, struct cw_task_image *image,
                       const struct cw_record_operation *record)
{
	const struct cw_task_agent *agent = find_agent(recorder, image, record->agent);
	uint64_t origin_ns = recorder->session.timebase.origin_ns;
	uint32_t name = cw_recorder_id(&recorder->names, record->name);

	if (!name || !agent)
		return false;
	cw_encode_operation(
		&recorder->encoder,
		&(struct cw_encoded_operation){
			.track = queue_track(recorder, image->process, agent, record->queue),
			.start_ns = cw_excess(record->start_ns, origin_ns),
			.end_ns = cw_excess(record->end_ns, origin_ns),
			.correlation = record->correlation,
			.bytes = record->bytes,
			.name = name,
			.shape = cw_catalog_shape(&recorder->catalog, &record->shape),
			.flags = record->flags });
	cw_causal_see_whole_span(recorder, name, cw_excess(record->start_ns, origin_ns),
	                         cw_excess(record->end_ns, origin_ns));
	return true;
}

bool cw_take_wait(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                  const struct cw_decoded *record)
{
	const struct cw_record_wait *wait = &record->wait;
	const struct cw_task_image *image = thread->image;
	const struct cw_task_agent *waiter = find_agent(recorder, image, wait->waiting_agent);
	const struct cw_task_agent *awaited = find_agent(recorder, image, wait->agent);
	struct cw_encoded_wait encoded = { .ns = record->ns,
		                           .correlation = wait->correlation,
		                           .up_to = wait->up_to,
		                           .track = thread->track.id };

	if ((wait->waiting_agent && !waiter) || (wait->agent && !awaited))
		return false;
	if (waiter)
		encoded.track = queue_track(recorder, image->process, waiter, wait->waiting_queue);
	if (awaited)
		encoded.device = awaited->device->number + 1;
	if (awaited && wait->queue != CW_GPU_ALL_QUEUES)
		encoded.queue = queue_track(recorder, image->process, awaited, wait->queue);
	cw_encode_wait(&recorder->encoder, &encoded);
	return true;
}

bool cw_take_allocation(struct cw_recorder *recorder, struct cw_task_image *image,
                        const struct cw_decoded *record)
{
	uint32_t id = record->allocation.agent;
	/* Item 0, which is no agent, keeps the host's total. */
	struct cw_task_agent *agent =
		id ? find_agent(recorder, image, id) : cw_vec_at(&image->agents, 0);

	if (!agent)
		return false;
	agent->allocated_bytes += (uint64_t)record->allocation.bytes;
	if (!cw_recorder_wants(recorder, image->process, record->ns))
		return true;
	if (!agent->allocation_track) {
		char *name = id ? cw_format("GPU %u allocated memory", agent->device->number)
		                : cw_strdup("Pinned host memory");

		agent->allocation_track = cw_catalog_put_track(
			&recorder->catalog,
			&(struct cw_track_description){ .kind = CW_TRACK_COUNTER,
		                                        .process = image->process->id,
		                                        .name = name,
		                                        .unit = "bytes" });
		free(name);
	}
	/* One thread's free may be read before another's allocation. */
	cw_encode_metric(&recorder->encoder, agent->allocation_track, record->ns,
	                 (uint64_t)CW_MAX((int64_t)agent->allocated_bytes, 0));
	return true;
}
