/* GPUs that stand idle, by what the program would have to do about it. */
#include "analysis/findings_rules.h"

/* Fewer are no habit: any program must wait for its results now and then. */
#define MIN_SYNCHRONISATIONS 8u
#define MIN_TINY_KERNELS 50u

static uint64_t mean_ns(const struct cw_inquiry *inquiry, uint64_t ns)
{
	return ns / inquiry->nr_gpus;
}

/* NULL unless it matters. */
static struct cw_finding *add_gaps(struct cw_inquiry *inquiry, enum cw_gap_cause cause,
                                   const char *rule)
{
	const struct cw_gap_total *total = &inquiry->gaps.causes[cause];
	uint64_t ns = mean_ns(inquiry, total->ns);

	if (!cw_matters(inquiry, ns, mean_ns(inquiry, inquiry->gaps.span_ns)))
		return NULL;

	struct cw_finding *finding = cw_add_finding(inquiry, rule, ns);

	cw_place_at_span(inquiry, finding, (uint32_t)cw_heaviest_entry(&total->regions).key);
	cw_place_at_stacks(inquiry, finding, &total->stacks);
	return finding;
}

/* "120 ms, 34% of the time that it was in use" */
static struct cw_brief_name idle_time(const struct cw_inquiry *inquiry,
                                      const struct cw_finding *finding)
{
	struct cw_brief_name text;

	snprintf(text.text, sizeof(text.text), "%s, %.0f%% of the time that it was in use",
	         cw_text_duration(finding->at_stake_ns).text,
	         cw_share(finding->at_stake_ns, mean_ns(inquiry, inquiry->gaps.span_ns)));
	return text;
}

static struct cw_brief_name commonest(const struct cw_inquiry *inquiry, enum cw_gap_cause cause)
{
	return cw_brief_span(inquiry, cw_heaviest_entry(&inquiry->gaps.causes[cause].names).key);
}

static void find_copies(struct cw_inquiry *inquiry)
{
	static const struct {
		const char *rule, *title, *reason, *advice;
	} kinds[] = {
		[CW_GAP_PAGEABLE_COPY] = { "pageable-copies",
		                           "The GPU waits for copies of pageable memory",
		                           "The driver moves ordinary memory through a buffer of "
		                           "its own, which is slow and holds the CPU up.",
		                           "Allocate the host's buffers as pinned memory "
		                           "(cudaMallocHost, hipHostMalloc, or pin_memory=True in "
		                           "PyTorch) and copy asynchronously. Better still, keep "
		                           "the data on the GPU." },
		[CW_GAP_BLOCKING_COPY] = { "blocking-copies", "The GPU waits for blocking copies",
		                           "The CPU can queue nothing more until each is done.",
		                           "Use cudaMemcpyAsync or hipMemcpyAsync "
		                           "(non_blocking=True in PyTorch) on a second stream, and "
		                           "fetch the next data while the kernels work on the "
		                           "last." },
		[CW_GAP_OTHER_COPY] = { "exposed-copies",
		                        "The GPU computes nothing while data is transferred",
		                        "They could run beside the kernels.",
		                        "Transfer the next data on a second stream while the "
		                        "kernels work on the last, or transfer less: keep data on "
		                        "the GPU, or use a smaller type." },
	};

	for (enum cw_gap_cause cause = 0; cause < CW_COUNT(kinds); cause++) {
		const struct cw_gap_total *total = &inquiry->gaps.causes[cause];
		struct cw_finding *finding = add_gaps(inquiry, cause, kinds[cause].rule);

		if (!finding)
			continue;
		finding->title = cw_strdup(kinds[cause].title);
		finding->evidence =
			cw_format("%s %s, mostly %s, kept it idle for %s. %s",
		                  cw_text_count(total->count).text,
		                  cw_text_plural(total->count, "transfer", "transfers"),
		                  commonest(inquiry, cause).text, idle_time(inquiry, finding).text,
		                  kinds[cause].reason);
		finding->advice = cw_strdup(kinds[cause].advice);
	}
}

static void find_synchronisation(struct cw_inquiry *inquiry)
{
	struct cw_gap_total *total = &inquiry->gaps.causes[CW_GAP_SYNCHRONISATION];
	struct cw_finding *finding =
		total->count >= MIN_SYNCHRONISATIONS * inquiry->nr_gpus
			? add_gaps(inquiry, CW_GAP_SYNCHRONISATION, "needless-synchronisation")
			: NULL;

	if (!finding) {
		/* The GPU did wait for the host's work. */
		inquiry->gaps.causes[CW_GAP_HOST].ns += total->ns;
		return;
	}
	finding->title =
		cw_strdup("Frequent synchronisation keeps the CPU and the GPU from overlapping");
	finding->evidence = cw_format("The CPU stopped %s times, mostly in %s, until the GPU had "
	                              "finished everything. The "
	                              "GPU then waited for new work: %s.",
	                              cw_text_count(total->count).text,
	                              commonest(inquiry, CW_GAP_SYNCHRONISATION).text,
	                              idle_time(inquiry, finding).text);
	finding->advice = cw_strdup(
		"Wait only where the CPU needs a result, and read results back every so many "
		"steps. "
		"In PyTorch, .item(), .cpu(), printing a tensor and `if tensor:` all synchronise.");
}

static void find_tiny_kernels(struct cw_inquiry *inquiry)
{
	const struct cw_gap_total *total = &inquiry->gaps.causes[CW_GAP_TINY_KERNELS];
	/* A GPU leaves a microsecond or so even between kernels that are queued already. */
	struct cw_finding *finding =
		total->count >= MIN_TINY_KERNELS && 3 * total->ns > total->work_ns
			? add_gaps(inquiry, CW_GAP_TINY_KERNELS, "tiny-kernels")
			: NULL;

	if (!finding)
		return;
	finding->title =
		cw_strdup("The GPU is launch-bound: tiny kernels end before the next arrives");
	finding->evidence = cw_format("%s kernels ran for %s on average, each followed by %s of "
	                              "nothing: %s. The commonest "
	                              "is %s.",
	                              cw_text_count(total->count).text,
	                              cw_text_duration(total->work_ns / total->count).text,
	                              cw_text_duration(total->ns / total->count).text,
	                              idle_time(inquiry, finding).text,
	                              commonest(inquiry, CW_GAP_TINY_KERNELS).text);
	finding->advice = cw_strdup("Do more in each launch: fuse kernels, use a larger batch, or "
	                            "replay them as a CUDA or "
	                            "HIP graph. In PyTorch, "
	                            "torch.compile(mode=\"reduce-overhead\") fuses and replays.");
}

/* Puts the finding at what the host was in, and returns a new sentence about it, or "". */
static char *place_at_host_work(struct cw_inquiry *inquiry, struct cw_finding *finding)
{
	const struct cw_gap_total *total = &inquiry->gaps.causes[CW_GAP_HOST];
	const struct cw_map *sleeps = &inquiry->threads.sleeps[CW_SLEEP_FOR_OTHER].stacks;
	struct cw_map_slot call = cw_heaviest_entry(&total->names);
	struct cw_map_slot region = cw_heaviest_entry(&total->regions);
	struct cw_heaviest running = cw_heaviest_own_frame(&inquiry->callers, &total->stacks);
	struct cw_heaviest asleep = cw_heaviest_own_frame(&inquiry->callers, sleeps);

	if (3 * call.value > total->ns)
		return cw_format(
			" The CPU spent %s of that in %s.",
			cw_text_duration(mean_ns(inquiry, CW_MIN(call.value, total->ns))).text,
			cw_brief_span(inquiry, call.key).text);
	if (asleep.frame && 2 * running.total < total->ns && 3 * asleep.weight > total->ns) {
		cw_place_at_frame(inquiry, finding, asleep.frame);
		return cw_format(" The CPU was mostly asleep, or waiting for input, in %s.",
		                 cw_brief_frame(inquiry, asleep.frame).text);
	}
	if (running.frame)
		return cw_format(" Meanwhile %.0f%% of the CPU's work was in %s.",
		                 cw_share(running.weight, running.total),
		                 cw_brief_frame(inquiry, running.frame).text);
	if (10 * region.value < total->ns) {
		finding->function = finding->file = "";
		finding->line = 0;
		return cw_strdup(region.key ? " No one region accounts for much of it." : "");
	}
	return cw_format(" The CPU spent %.0f%% of that in %s.", cw_share(region.value, total->ns),
	                 cw_brief_span(inquiry, region.key).text);
}

static const char *advice_on_starvation(const struct cw_inquiry *inquiry)
{
	const struct cw_gap_total *total = &inquiry->gaps.causes[CW_GAP_HOST];
	struct cw_map_slot call = cw_heaviest_entry(&total->names);
	const char *name = inquiry->trace->names.items[call.key].text;

	if (2 * total->longest_ns > total->ns)
		return "Most of it is one pause. Start that work earlier, while the GPU is busy. "
		       "If it is only set-up, look at a later part with --from or --region.";
	if (3 * call.value > total->ns && (strstr(name, "lloc") || strstr(name, "Free")))
		return "Allocate the GPU's memory once and reuse it, or take it from a pool with "
		       "cudaMallocAsync or hipMallocAsync.";
	return "Speed up that CPU code, move it to the GPU, or let other threads do it ahead of "
	       "time.";
}

static void find_starvation(struct cw_inquiry *inquiry)
{
	const struct cw_gap_total *total = &inquiry->gaps.causes[CW_GAP_HOST];
	struct cw_finding *finding =
		total->count ? add_gaps(inquiry, CW_GAP_HOST, "gpu-starved") : NULL;

	if (!finding)
		return;

	char *host = place_at_host_work(inquiry, finding);

	finding->title = cw_strdup("The GPU is starved: it sits idle while the host prepares work");
	finding->evidence = cw_format("It had nothing to do for %s; the longest pause was %s.%s",
	                              idle_time(inquiry, finding).text,
	                              cw_text_duration(total->longest_ns).text, host);
	finding->advice = cw_strdup(advice_on_starvation(inquiry));
	free(host);
}

static void find_unexplained_idling(struct cw_inquiry *inquiry)
{
	const struct cw_gap_total *total = &inquiry->gaps.causes[CW_GAP_UNKNOWN];
	struct cw_finding *finding = add_gaps(inquiry, CW_GAP_UNKNOWN, "gpu-idle");

	if (!finding)
		return;
	finding->title = cw_strdup("The GPU sits idle between its kernels");
	finding->evidence = cw_format(
		"It had nothing to do for %s, mostly before %s. The longest pause was %s.",
		idle_time(inquiry, finding).text, commonest(inquiry, CW_GAP_UNKNOWN).text,
		cw_text_duration(total->longest_ns).text);
	finding->advice =
		cw_strdup("This trace does not show what the CPU did meanwhile. Record the "
	                  "program with `causeway run`, or trace its API calls too.");
}

/* It happens once, so it matters only to a run that has little else. */
static void find_warm_up(struct cw_inquiry *inquiry)
{
	const struct cw_gap_total *total = &inquiry->gaps.causes[CW_GAP_WARM_UP];
	struct cw_finding *finding = 5 * mean_ns(inquiry, total->ns) > inquiry->selection->wall_ns
	                                     ? add_gaps(inquiry, CW_GAP_WARM_UP, "gpu-warm-up")
	                                     : NULL;

	if (!finding)
		return;
	finding->title =
		cw_strdup("The GPU waits while kernels and libraries are set up for first use");
	finding->evidence = cw_format("That kept it idle for %s. The slowest call was %s.",
	                              idle_time(inquiry, finding).text,
	                              commonest(inquiry, CW_GAP_WARM_UP).text);
	finding->advice =
		cw_strdup("This happens once in each process. To see the steady state, run "
	                  "for longer, and look at a later part with --from or --region.");
}

static void find_straggler(struct cw_inquiry *inquiry)
{
	const struct cw_idle *idle = &inquiry->gaps.idle;
	const struct cw_device_idle *worst = NULL;
	uint64_t waited_ns = 0;

	cw_vec_each(device, &idle->devices) {
		waited_ns += device->waited_ns;
		worst = device->device == idle->straggler ? device : worst;
	}
	if (!worst || 3 * worst->caused_ns < 2 * waited_ns ||
	    !cw_matters(inquiry, mean_ns(inquiry, worst->caused_ns),
	                mean_ns(inquiry, inquiry->gaps.span_ns)))
		return;

	const struct cw_device *device = &inquiry->trace->devices.items[worst->device];
	struct cw_finding *finding =
		cw_add_finding(inquiry, "straggling-rank", mean_ns(inquiry, worst->caused_ns));
	bool is_rank = device->rank >= 0 && inquiry->nr_ranks > 1;

	cw_place_at_span(inquiry, finding, idle->collectives.items->name);
	finding->title = cw_format("%s %u is a straggler, and the other GPUs wait for it",
	                           is_rank ? "Rank" : "GPU",
	                           is_rank ? (unsigned)device->rank : device->number);
	finding->evidence = cw_format(
		"It came last to %s of %s collectives, such as %s. The others waited %s in all.",
		cw_text_count(worst->nr_last).text, cw_text_count(worst->nr_collectives).text,
		cw_brief(finding->function).text, cw_text_duration(worst->caused_ns).text);
	finding->advice =
		cw_strdup("Even out the batches, and move logging or checkpoints that only "
	                  "it does out of the step. If its work is the same as the others', "
	                  "check its GPU's clock and temperature, and its node's load.");
}

void cw_find_on_gpus(struct cw_inquiry *inquiry)
{
	if (!inquiry->nr_gpus)
		return;
	find_straggler(inquiry);
	find_copies(inquiry);
	find_synchronisation(inquiry);
	find_tiny_kernels(inquiry);
	find_starvation(inquiry);
	find_unexplained_idling(inquiry);
	find_warm_up(inquiry);
}
