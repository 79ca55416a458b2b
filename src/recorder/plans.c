#include "recorder/plans.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/futex.h"
#include "recorder/coverage_plan.h"
#include "recorder/decode.h"
#include "recorder/functions.h"
#include "recorder/server.h"

static const struct cw_planner *const planners[CW_NR_PLAN_KINDS] = {
	[CW_PLAN_NONE] = NULL,
	[CW_PLAN_FUNCTIONS] = &cw_functions_planner,
	[CW_PLAN_COVERAGE] = &cw_coverage_planner,
};

struct job {
	struct cw_plan_writer writer; /* first, for the cast in cw_plans_send_early() */
	const struct cw_plan_request *request;
	cw_buf *plan;
	bool is_sent;
};

struct heartbeat {
	struct cw_control *control;
	_Atomic uint32_t is_over;
};

/* Processes give up on a recorder that stands still, and a large module takes a while. */
static void *beat(void *context)
{
	struct heartbeat *heartbeat = context;

	while (!heartbeat->is_over) {
		cw_futex_wait(&heartbeat->is_over, 0, CW_NS_PER_S);
		heartbeat->control->drains++;
	}
	return NULL;
}

static bool is_same_build(const struct cw_code *code, const struct cw_module_file *file)
{
	struct cw_cursor id = cw_elf_build_id(code->file.elf);

	return !file->build_id_bytes || (cw_cursor_left(&id) == file->build_id_bytes &&
	                                 !memcmp(id.at, file->build_id, file->build_id_bytes));
}

/* The reply is the plan's size, with a file that holds it. None at all tells of a failure. */
static void send_plan(struct job *job)
{
	if (job->writer.code.count || job->writer.payload.count)
		*job->plan = cw_plan_finish(&job->writer);
	if (job->is_sent)
		return;
	job->is_sent = true;

	uint64_t size = job->plan->count;
	int fd = size ? memfd_create("causeway-plan", MFD_CLOEXEC) : -1;

	if (!size || (fd >= 0 && !cw_file_write(fd, job->plan->items, size)))
		cw_handshake_send(job->request->client, &size, sizeof(size), fd);
	if (fd >= 0)
		close(fd);
}

void cw_plans_send_early(struct cw_plan_writer *writer)
{
	send_plan((struct job *)writer);
}

/* Takes `fd`. Returns why there is no plan, or NULL. */
static const char *work_out(struct cw_recorder *recorder, const struct cw_planner *planner,
                            const struct cw_module_file *file, int fd, struct job *job)
{
	struct cw_code *code = cw_code_open(fd, file->path, recorder->options->debug_folders);
	const char *obstacle = !code ? "it could not be read"
	                       : !is_same_build(code, file)
	                               ? "the file is not the one that was loaded"
	                               : code->obstacle;

	job->writer.module = code;
	if (!obstacle)
		planner->plan(recorder, file, job->request->is_executable, &job->writer);
	send_plan(job);
	cw_code_close(code);
	return obstacle;
}

static void make_plan(struct cw_recorder *recorder, const struct cw_module_file *file,
                      struct job *job)
{
	const struct cw_plan_request *request = job->request;
	const struct cw_planner *planner = planners[recorder->options->settings.plan_kind];
	struct heartbeat heartbeat = { recorder->session.arena.control };
	pthread_t thread;

	if (!planner || !planner->wants(recorder, file->path, request->is_executable))
		return;

	bool is_beating = !pthread_create(&thread, NULL, beat, &heartbeat);
	int fd = request->fd >= 0 ? dup(request->fd) : open(file->path, O_RDONLY | O_NONBLOCK);
	const char *obstacle = work_out(recorder, planner, file, fd, job);

	if (obstacle)
		cw_catalog_problem(&recorder->catalog, false, "%s was not patched: %s", file->path,
		                   obstacle);
	heartbeat.is_over = 1;
	cw_futex_wake_all(&heartbeat.is_over);
	if (is_beating)
		pthread_join(thread, NULL);
}

static void answer(struct cw_recorder *recorder, const struct cw_plan_request *request)
{
	uint32_t module = cw_recorder_id(&recorder->modules, request->module);

	if (!module)
		return;

	struct job job = { .request = request,
		           .plan = cw_map_get_pointer(&recorder->plans, module) };

	if (!job.plan) {
		job.plan = cw_new(cw_buf);
		cw_map_put(&recorder->plans, module, (uintptr_t)job.plan);
		make_plan(recorder, recorder->catalog.modules.items[module - 1], &job);
	}
	send_plan(&job);
}

void cw_plans_answer(struct cw_recorder *recorder)
{
	struct cw_plan_request request;

	while (cw_server_take_plan_request(recorder->server, &request)) {
		/* The module was defined before it was asked about. */
		if (!cw_recorder_id(&recorder->modules, request.module))
			cw_drain(recorder);
		answer(recorder, &request);
		if (request.fd >= 0)
			close(request.fd);
		close(request.client);
	}
}
