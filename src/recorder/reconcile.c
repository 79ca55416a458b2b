#include "recorder/reconcile.h"

#include "base/clock.h"
#include "base/text.h"
#include "recorder/flight.h"

/* Less unsampled time than this is ordinary: the last moments of threads and processes. */
#define NOTEWORTHY_NS (100 * CW_NS_PER_MS)

static void add_samples(struct cw_recorder *recorder, const struct cw_task_process *process,
                        enum cw_marker marker, uint64_t amount_ns)
{
	uint64_t period_ns = recorder->options->settings.period_ns;
	uint64_t *carried_ns = &recorder->totals.carried_ns[marker];
	uint64_t weight = (*carried_ns + amount_ns) / period_ns;
	struct cw_sample_encoder samples = { .track = process->main_track.id };

	*carried_ns = (*carried_ns + amount_ns) % period_ns;
	if (!weight)
		return;
	cw_encode_sample(&recorder->encoder, &samples,
	                 marker == CW_MARKER_STARTUP ? process->image_start_ns : process->end_ns,
	                 cw_catalog_stack(&recorder->catalog, 0, marker), weight);
	cw_encoder_unlist(&recorder->encoder, &samples.pending);
}

void cw_reconcile_cpu_time(struct cw_recorder *recorder, struct cw_task_process *process)
{
	const struct cw_run_options *options = recorder->options;
	uint64_t period_ns = options->settings.period_ns;
	uint64_t accounted_ns = process->startup_ns + process->sampled_periods * period_ns;

	/* The last reading of a process that was killed is a little old. */
	if (!process->exit_ns)
		process->usage.cpu_ns = CW_MAX(process->usage.cpu_ns, accounted_ns);
	if (!period_ns || !process->main_track.id)
		return;

	uint64_t rest_ns = cw_excess(process->usage.cpu_ns, accounted_ns);
	uint64_t kernel_ns = cw_excess(process->usage.kernel_ns,
	                               process->kernel_periods * period_ns + process->startup_ns);

	kernel_ns = CW_MIN(kernel_ns, rest_ns);
	/* With pauses there is no telling how much of the rest was wanted. */
	if (!process->was_ever_paused && !options->delay_ns && !options->duration_ns &&
	    !options->settings.capture_first && !recorder->switches.count &&
	    !cw_flight_has_dropped(recorder, process->start_ns)) {
		add_samples(recorder, process, CW_MARKER_STARTUP,
		            process->startup_ns - process->earlier_cpu_ns);
		add_samples(recorder, process, CW_MARKER_KERNEL, kernel_ns);
		add_samples(recorder, process, CW_MARKER_UNSAMPLED, rest_ns - kernel_ns);
	}

	uint64_t unsampled_ns = rest_ns - kernel_ns + process->unsampled_periods * period_ns;

	if (unsampled_ns > NOTEWORTHY_NS + 8 * period_ns &&
	    unsampled_ns > process->usage.cpu_ns / 20 && !process->awaited_program)
		cw_catalog_problem(
			&recorder->catalog, unsampled_ns > process->usage.cpu_ns / 3,
			"%s of process %d's CPU time is [unsampled]: it had threads that libc or "
			"clone() started unseen, or that blocked SIGTRAP by an inline system call",
			cw_text_duration(unsampled_ns).text, process->pid);
}
