/* The records that say what exists: processes, names and modules. */
#include <unistd.h>

#include "binary/demangle.h"
#include "recorder/devices.h"
#include "recorder/plugins.h"
#include "recorder/python_sites.h"
#include "recorder/server.h"
#include "recorder/values.h"

/* Ids come from a counter in the arena. One further ahead than this was scribbled. */
#define MAX_ID_LEAP (1u << 20)

static char *tail_text(const struct cw_decoded *record)
{
	return cw_strndup((const char *)record->tail, record->tail_size);
}

static char *command_line(const struct cw_decoded *record)
{
	cw_buf arguments = { 0 }, line = { 0 };

	cw_buf_append(&arguments, record->tail, record->tail_size);
	for (const char *start = cw_buf_terminate(&arguments), *word = start;
	     word < start + arguments.count; word += strlen(word) + 1) {
		if (word > start)
			cw_vec_push(&line, ' ');
		cw_buf_append(&line, word, strlen(word));
	}
	cw_vec_free(&arguments);
	return cw_buf_terminate(&line);
}

static void replace_text(char **field, char *text)
{
	free(*field);
	*field = text;
}

static void take_fork(struct cw_recorder *recorder, const struct cw_task_image *parent,
                      uint32_t child, uint64_t ns)
{
	struct cw_awaited_fork fork = { child, ns, cw_strdup(parent->process->command), { 0 } };

	/* Copied now: the parent may be gone by the time that the child appears. */
	cw_vec_each(mapping, &parent->mappings)
		cw_vec_push(&fork.mappings, *mapping);
	cw_vec_push(&recorder->forks, fork);
}

static void inherit(struct cw_recorder *recorder, struct cw_task_image *image, uint32_t parent_id)
{
	const struct cw_task_image *parent = cw_map_get_pointer(&recorder->tasks.images, parent_id);
	size_t i = 0;

	while (i < recorder->forks.count && recorder->forks.items[i].image != image->id)
		i++;
	if (i == recorder->forks.count && parent)
		take_fork(recorder, parent, image->id, 0);
	if (i == recorder->forks.count)
		return;
	replace_text(&image->process->command, recorder->forks.items[i].command);
	image->mappings = recorder->forks.items[i].mappings;
	recorder->forks.items[i] = recorder->forks.items[--recorder->forks.count];
}

/* The process that has that pid now. An earlier one that had it must have ended. */
static struct cw_task_process *current_process(struct cw_recorder *recorder, int32_t pid,
                                               bool is_new, uint64_t ns)
{
	struct cw_task_process *process = cw_process_find(recorder, pid);

	/* A short life may be over, and known to be, before its first record is read. */
	if (process && !is_new && (process->awaited_program || !process->has_exited) &&
	    (!process->is_gone || process->end_ns >= ns) && !process->is_retired)
		return process;
	if (process)
		cw_process_mark_gone(recorder, process);
	return cw_process_add(recorder, pid, ns);
}

static bool take_image(struct cw_recorder *recorder, uint32_t id, const struct cw_decoded *record)
{
	const struct cw_record_image *fields = &record->image;
	struct cw_announcement announced = { fields->pid, -1 };

	if (cw_map_get(&recorder->tasks.images, id) || fields->pid <= 0)
		return false;
	cw_server_take_announcement(recorder->server, id, &announced);

	struct cw_task_process *process =
		current_process(recorder, announced.pid, fields->parent_image, record->ns);
	struct cw_task_image *image = cw_image_add(recorder, process, id, record->ns);

	image->own_pid = fields->pid;
	image->perf_fd = announced.fd;
	if (!process->parent_pid)
		process->parent_pid = fields->parent_pid;
	if (recorder->options->is_for_script && id == 1)
		process->earlier_cpu_ns = fields->cpu_ns;
	process->startup_ns += cw_excess(fields->cpu_ns, process->exec_cpu_ns);
	replace_text(&process->awaited_program, NULL);
	if (fields->parent_image)
		inherit(recorder, image, fields->parent_image);
	else
		replace_text(&process->command, command_line(record));
	if (fields->paused || process->pauses.count)
		cw_switch_history_add(&process->pauses, record->ns, fields->paused);
	process->was_ever_paused |= fields->paused;
	cw_process_describe(recorder, process);
	return true;
}

/* Inside a pid namespace, a child's number means nothing to us. */
static bool shares_our_pids(const struct cw_task_image *image)
{
	return image->own_pid == image->process->pid;
}

static struct cw_task_process *process_named(const struct cw_recorder *recorder,
                                             const struct cw_task_image *image, int32_t pid)
{
	if (pid == image->own_pid)
		return image->process;
	return shares_our_pids(image) ? cw_process_find(recorder, pid) : NULL;
}

/* NULL if there is nothing to wait for. */
static struct cw_task_process *child_about_to_exec(struct cw_recorder *recorder,
                                                   const struct cw_task_image *parent, int32_t pid,
                                                   uint64_t ns)
{
	struct cw_task_process *child = cw_process_find(recorder, pid);

	/* A spawned child can attach before its parent gets to say that it will. */
	if (!shares_our_pids(parent) || (child && child->image_start_ns > ns))
		return NULL;
	child = current_process(recorder, pid, child && child->was_followed, ns);
	child->parent_pid = parent->process->pid;
	return child;
}

static void take_exec(struct cw_recorder *recorder, const struct cw_task_image *image,
                      const struct cw_decoded *record)
{
	struct cw_task_process *process = image->process;

	if (record->exec.pid == image->own_pid)
		process->exec_cpu_ns = record->exec.cpu_ns;
	else if (!(process = child_about_to_exec(recorder, image, record->exec.pid, record->ns)))
		return;
	replace_text(&process->awaited_program, tail_text(record));
}

static void take_pause(struct cw_recorder *recorder, struct cw_task_image *image,
                       const struct cw_decoded *record)
{
	const struct cw_record_pause *pause = &record->pause;

	image->process->was_ever_paused = true;
	if (pause->scope == CW_PAUSE_PROCESS) {
		recorder->totals.was_ever_resumed |= !pause->paused;
		cw_switch_history_add(&image->process->pauses, record->ns, pause->paused);
	} else if (pause->scope == CW_PAUSE_CAPTURE) {
		recorder->nr_open_captures += pause->paused ? -1 : 1;
		cw_switch_history_add(&recorder->captures, record->ns,
		                      recorder->nr_open_captures <= 0);
	} else {
		struct cw_task_thread *thread = cw_thread_get(recorder, image, pause->thread);

		if (thread)
			thread->is_paused = pause->paused;
	}
}

static void take_sampler(struct cw_recorder *recorder, struct cw_task_image *image,
                         const struct cw_record_sampler *record)
{
	struct cw_announcement announced;

	if (image->perf_fd < 0 && record->source == CW_SAMPLE_SOURCE_PERF &&
	    cw_server_take_announcement(recorder->server, image->id, &announced))
		image->perf_fd = announced.fd;
	recorder->totals.sample_sources |=
		record->source & (CW_SAMPLE_SOURCE_PERF | CW_SAMPLE_SOURCE_TIMER);
	if (record->perf_errno)
		cw_catalog_problem(
			&recorder->catalog, false,
			"perf events could not be used (%s), so timers took the samples, at "
			"the kernel's tick rate. `causeway doctor` says how to allow them",
			strerror(record->perf_errno));
}

static uint32_t add_name(struct cw_recorder *recorder, uint32_t category, char *text)
{
	if (!(category & CW_NAME_HAS_SITE))
		return cw_catalog_name(&recorder->catalog, category, text);

	char *digits = cw_strndup(text, CW_SITE_DIGITS);
	uint32_t id = cw_catalog_site_name(&recorder->catalog, category ^ CW_NAME_HAS_SITE,
	                                   text + strlen(digits),
	                                   cw_catalog_frame(recorder, strtoull(digits, NULL, 16)));

	free(digits);
	return id;
}

static bool take_name(struct cw_recorder *recorder, const struct cw_decoded *record)
{
	if (record->name.id > recorder->names.count + MAX_ID_LEAP ||
	    cw_recorder_id(&recorder->names, record->name.id) ||
	    (record->name.category & ~CW_NAME_HAS_SITE) >= CW_NR_CATEGORIES ||
	    record->tail_size > CW_MAX_NAME_BYTES)
		return false;

	char *text = tail_text(record);

	if (record->name.category == CW_CATEGORY_KERNEL)
		replace_text(&text, cw_demangle(text));
	*cw_vec_at(&recorder->names, record->name.id) =
		add_name(recorder, record->name.category, text);
	free(text);
	return true;
}

static void write_mapping(struct cw_recorder *recorder, const struct cw_task_image *image,
                          const struct cw_mapping *mapping, uint64_t ns, bool is_loaded)
{
	cw_buf *body = &recorder->catalog.body;

	cw_buf_varint(body, image->process->id);
	cw_buf_varint(body, mapping->file->id);
	cw_buf_varint(body, is_loaded);
	cw_buf_varint(body, ns);
	cw_buf_varint(body, mapping->bias / CW_PAGE_BYTES);
	cw_entry_append(&recorder->catalog.entries, CW_ENTRY_MAPPING, body);
}

static bool take_module(struct cw_recorder *recorder, struct cw_task_image *image,
                        const struct cw_decoded *record)
{
	const struct cw_record_module *module = &record->module;

	if (module->id > recorder->modules.count + MAX_ID_LEAP)
		return false;

	char *path = tail_text(record);
	struct cw_mapping mapping = cw_mapping_of(
		module, cw_catalog_module(&recorder->catalog, module, path, image->process->pid));

	cw_plugins_note_module(recorder, path);
	free(path);
	*cw_vec_at(&recorder->modules, module->id) = mapping.file->id;
	cw_vec_push(&image->mappings, mapping);
	write_mapping(recorder, image, &mapping, record->ns, true);
	return true;
}

static void take_module_gone(struct cw_recorder *recorder, struct cw_task_image *image,
                             const struct cw_decoded *record)
{
	cw_vec_each(mapping, &image->mappings) {
		if (mapping->id == record->id.id) {
			write_mapping(recorder, image, mapping, record->ns, false);
			*mapping = image->mappings.items[--image->mappings.count];
			return;
		}
	}
}

static void take_problem(struct cw_recorder *recorder, const struct cw_decoded *record)
{
	char *text = tail_text(record);

	cw_catalog_problem(&recorder->catalog, record->problem.events_lost, "%s", text);
	free(text);
}

static void take_ending(struct cw_task_process *process, int32_t status)
{
	if (process) {
		process->status = status & 0xff;
		process->has_exited = true;
	}
}

bool cw_take_definition(struct cw_recorder *recorder, uint32_t id, const struct cw_decoded *record)
{
	struct cw_task_image *image = cw_map_get_pointer(&recorder->tasks.images, id);
	struct cw_task_process *named;

	if (record->kind == CW_RECORD_IMAGE)
		return take_image(recorder, id, record);
	if (!image)
		return false;
	switch (record->kind) {
	case CW_RECORD_FORK:
		take_fork(recorder, image, record->id.id, record->ns);
		return true;
	case CW_RECORD_EXEC:
		if (record->exec.pid > 0)
			take_exec(recorder, image, record);
		return record->exec.pid > 0;
	case CW_RECORD_EXEC_FAILED:
		if ((named = process_named(recorder, image, record->exec.pid)))
			replace_text(&named->awaited_program, NULL);
		return true;
	case CW_RECORD_EXIT:
		take_ending(image->process, record->exit.status);
		image->process->usage = record->exit.usage;
		image->process->exit_ns = record->ns;
		return true;
	case CW_RECORD_REAPED:
		if (record->reaped.pid != image->own_pid)
			take_ending(process_named(recorder, image, record->reaped.pid),
			            record->reaped.status);
		return true;
	case CW_RECORD_PAUSE:
		take_pause(recorder, image, record);
		return true;
	case CW_RECORD_SAMPLER:
		take_sampler(recorder, image, &record->sampler);
		return true;
	case CW_RECORD_HOLDING:
		image->holds_events = record->holding.holds;
		return true;
	case CW_RECORD_NAME:
		return take_name(recorder, record);
	case CW_RECORD_MODULE:
		return take_module(recorder, image, record);
	case CW_RECORD_MODULE_GONE:
		take_module_gone(recorder, image, record);
		return true;
	case CW_RECORD_PROBLEM:
		take_problem(recorder, record);
		return true;
	case CW_RECORD_BACKEND:
		recorder->totals.started_backends |= 1u << record->id.id % 32;
		return true;
	case CW_RECORD_AGENT:
		return cw_take_agent(recorder, image, &record->agent);
	case CW_RECORD_CODE_OBJECT:
		return cw_take_code_object(recorder, image, record);
	case CW_RECORD_FACT:
		return cw_take_fact(recorder, image->process, record);
	case CW_RECORD_RANK:
		cw_process_note_rank(recorder, image->process, record->id.id);
		return true;
	case CW_RECORD_PYTHON:
		image->python = record->python;
		return true;
	case CW_RECORD_PYTHON_SITE:
		return cw_take_python_site(recorder, record);
	default:
		return false;
	}
}
