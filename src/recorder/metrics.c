#include "recorder/metrics.h"

#include <signal.h>

#include "base/clock.h"
#include "base/file.h"
#include "recorder/flight.h"
#include "recorder/procfs.h"

enum metric {
	CPU,
	RESIDENT,
	PEAK,
	MINOR_FAULTS,
	MAJOR_FAULTS,
	SWITCHES,
	READ,
	WRITTEN,
	THREADS,
	NR_METRICS
};

_Static_assert(NR_METRICS <= CW_MAX_METRICS, "struct cw_task_process holds them");

static const struct {
	const char *name, *unit;
} labels[NR_METRICS] = {
	[CPU] = { "CPU use", "%" },
	[RESIDENT] = { "Resident memory", "bytes" },
	[PEAK] = { "Peak memory", "bytes" },
	[MINOR_FAULTS] = { "Minor page faults", "count" },
	[MAJOR_FAULTS] = { "Major page faults", "count" },
	[SWITCHES] = { "Context switches", "count" },
	[READ] = { "I/O read", "bytes" },
	[WRITTEN] = { "I/O written", "bytes" },
	[THREADS] = { "Threads", "count" },
};

/* A value that has not changed is not written again. */
static void put(struct cw_recorder *recorder, struct cw_task_process *process, enum metric metric,
                uint64_t ns, uint64_t value)
{
	__typeof__(*process->metrics) *last = &process->metrics[metric];
	uint32_t segment = recorder->writer.flight ? recorder->writer.flight->number : 0;
	struct cw_track_description track = { .kind = CW_TRACK_COUNTER,
		                              .process = process->id,
		                              .name = labels[metric].name,
		                              .unit = labels[metric].unit };

	if ((last->track && last->value == value && last->segment == segment) ||
	    recorder->options->no_metrics || !cw_recorder_wants(recorder, process, ns))
		return;
	if (!last->track)
		last->track = cw_catalog_put_track(&recorder->catalog, &track);
	last->value = value;
	last->segment = segment;
	cw_encode_metric(&recorder->encoder, last->track, ns, value);
}

/* What the process can also say of itself as it exits. */
static void put_usage(struct cw_recorder *recorder, struct cw_task_process *process, uint64_t ns)
{
	const struct cw_usage *usage = &process->usage;
	uint64_t since_ns = process->polled_ns ? process->polled_ns : process->start_ns;

	/* A counter holds until its next value, so a rate belongs at the start of its interval. */
	if (ns > since_ns + CW_NS_PER_MS) {
		uint64_t used_ns = cw_excess(usage->cpu_ns, process->polled_cpu_ns);

		put(recorder, process, CPU, since_ns, (200 * used_ns / (ns - since_ns) + 1) / 2);
		process->polled_ns = ns;
		process->polled_cpu_ns = usage->cpu_ns;
	}
	put(recorder, process, PEAK, ns, CW_MAX(usage->peak_bytes, process->metrics[PEAK].value));
	put(recorder, process, MINOR_FAULTS, ns, usage->minor_faults);
	put(recorder, process, MAJOR_FAULTS, ns, usage->major_faults);
	put(recorder, process, SWITCHES, ns,
	    CW_MAX(usage->switches, process->metrics[SWITCHES].value));
}

/* The kernel has no total for a process, so its threads' counts are added up. */
static uint64_t poll_threads(struct cw_recorder *recorder, const struct cw_task_process *process)
{
	uint64_t switches = process->ended_switches;

	if (!process->image || process->image->own_pid != process->pid)
		return switches;
	cw_vec_each(entry, &process->image->threads) {
		struct cw_task_thread *thread = *entry;
		int tid = (int)thread->track.number;
		struct cw_thread_schedule schedule;
		char name[32];

		if (!thread->retire_pass && cw_procfs_schedule(process->pid, tid, &schedule) &&
		    schedule.cpu_ns > thread->track.cpu_ns) {
			thread->track.cpu_ns = schedule.cpu_ns;
			thread->switches = schedule.switches - 1;
			if (!cw_file_read_text(name, sizeof(name), "/proc/%d/task/%d/comm",
			                       process->pid, tid)) {
				name[strcspn(name, "\n")] = 0;
				cw_thread_rename(recorder, thread, name);
			}
		}
		switches += thread->switches;
	}
	return switches;
}

static void measure_process(struct cw_recorder *recorder, struct cw_task_process *process,
                            const struct cw_process_status *status)
{
	uint64_t ns = cw_recorder_now(recorder), cpu_ns = cw_procfs_cpu_ns(process->pid), value;
	struct cw_usage *usage = &process->usage;
	char text[4096];

	usage->cpu_ns = CW_MAX(usage->cpu_ns, cpu_ns);
	usage->kernel_ns = status->kernel_ns;
	usage->minor_faults = status->minor_faults;
	usage->major_faults = status->major_faults;
	usage->switches = poll_threads(recorder, process);
	cw_file_read_text(text, sizeof(text), "/proc/%d/status", process->pid);
	if (cw_procfs_field(text, "VmHWM:", &value))
		usage->peak_bytes = value << 10;
	put_usage(recorder, process, ns);
	if (status->resident_bytes)
		put(recorder, process, RESIDENT, ns, status->resident_bytes);
	put(recorder, process, THREADS, ns, status->nr_threads);
	cw_file_read_text(text, sizeof(text), "/proc/%d/io", process->pid);
	if (cw_procfs_field(text, "rchar:", &value))
		put(recorder, process, READ, ns, value);
	if (cw_procfs_field(text, "wchar:", &value))
		put(recorder, process, WRITTEN, ns, value);
}

static void poll_process(struct cw_recorder *recorder, struct cw_task_process *process,
                         bool measure)
{
	struct cw_process_status status;

	if (!cw_procfs_status(process->pid, &status)) {
		/* /proc may hide a process that lives. */
		if (kill(process->pid, 0) && errno == ESRCH)
			cw_process_mark_gone(recorder, process);
		return;
	}
	if (!process->kernel_start_time)
		process->kernel_start_time = status.start_time;
	if (status.has_ended || status.start_time != process->kernel_start_time)
		cw_process_mark_gone(recorder, process);
	else if (measure && !process->has_exited && (process->was_followed || process->id == 1))
		measure_process(recorder, process, &status);
}

void cw_metrics_poll(struct cw_recorder *recorder, bool measure)
{
	cw_vec_each(process, &recorder->tasks.live)
		if (!(*process)->is_gone)
			poll_process(recorder, *process, measure);
}

void cw_metrics_finish(struct cw_recorder *recorder, struct cw_task_process *process)
{
	if (process->usage.peak_bytes)
		put_usage(recorder, process, process->end_ns);
	if (process->metrics[CPU].track)
		put(recorder, process, CPU, process->end_ns, 0);
}
