#include "cli/selftest.h"

#include <math.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/activity.h"
#include "analysis/stack_quality.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "causeway/causeway.h"
#include "cli/gpu_checks.h"
#include "cli/input.h"
#include "export/labels.h"

#define NR_REGIONS 1000u
#define NR_KERNELS 1000u
#define BUSY_NS (300 * CW_NS_PER_MS)
#define TOLERANCE 0.2

static void keep_busy(void)
{
	uint64_t start_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	for (uint64_t i = 1; i <= NR_REGIONS; i++) {
		cw_region_push("step");
		while (cw_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns < i * BUSY_NS / NR_REGIONS)
			for (volatile int spin = 0; spin < 20000; spin++)
				continue;
		cw_region_pop();
	}
}

int cw_selftest_workload(const char *gpu_source)
{
	const char *failure = gpu_source ? cw_gpu_exercise(gpu_source, NR_KERNELS) : NULL;

	if (!gpu_source)
		keep_busy();
	if (failure)
		cw_say("%s", failure);
	return failure != NULL;
}

/* The user's own settings must play no part, but a GPU's libraries need the rest. */
static void forget_settings(void)
{
	for (char **entry = environ; *entry;) {
		char *name = cw_strndup(*entry, strcspn(*entry, "="));

		if (cw_text_starts_with(name, "CAUSEWAY_") && strchr(*entry, '=') &&
		    !unsetenv(name))
			entry = environ;
		else
			entry++;
		free(name);
	}
}

static bool record(char *folder, const char *sample_source, const char *gpu_source)
{
	char *self = realpath("/proc/self/exe", NULL);
	char *argv[] = { self,
		         "run",
		         "-q",
		         "-o",
		         folder,
		         "--sample-source",
		         (char *)sample_source,
		         "--",
		         self,
		         CW_SELFTEST_COMMAND,
		         (char *)gpu_source,
		         NULL };
	int status = -1;
	pid_t child;

	forget_settings();
	if (self && !posix_spawn(&child, self, NULL, NULL, argv, environ))
		waitpid(child, &status, 0);
	free(self);
	return !status;
}

static bool judge_sampling(struct cw_opened_input *input, char **verdict)
{
	const struct cw_trace *trace = &input->trace;
	struct cw_profile profile;

	cw_profile_compute(&profile, &input->selection, CW_BY_NOTHING);

	struct cw_stack_quality quality = cw_stack_quality(trace, &profile.whole);
	unsigned nr_regions = profile.whole.spans.count
	                              ? (unsigned)profile.whole.spans.items[0]->durations.count
	                              : 0;
	unsigned nr_whole = (unsigned)(quality.nr_walked - quality.nr_truncated),
		 due = BUSY_NS / CW_NS_PER_MS;

	*verdict = cw_format(
		"%u of %u regions, %u of about %u samples with whole stacks, at %u Hz%s%s",
		nr_regions, NR_REGIONS, nr_whole, due,
		(unsigned)cw_real_sample_rate(&trace->sampling), trace->is_complete ? "" : "; ",
		trace->is_complete ? "" : trace->problems.items[0]);
	cw_profile_free(&profile);
	return trace->is_complete && nr_regions == NR_REGIONS &&
	       fabs((double)nr_whole / due - 1) < TOLERANCE;
}

static bool judge_gpu(struct cw_opened_input *input, char **verdict)
{
	const struct cw_trace *trace = &input->trace;
	unsigned nr_kernels = 0, nr_in_order = 0;
	struct cw_activity activity;
	struct cw_error error;

	cw_activity_load(&activity, &input->selection, &error);
	cw_each_operation(operation, &activity) {
		if (!strstr(trace->names.items[operation->name].text, CW_SELFTEST_KERNEL))
			continue;
		nr_kernels++;
		nr_in_order +=
			operation->call &&
			operation->start_ns >= activity.calls.items[operation->call].start_ns;
	}
	*verdict = cw_format("%u of %u kernels, %u of them after their launch call%s%s", nr_kernels,
	                     NR_KERNELS, nr_in_order, trace->is_complete ? "" : "; ",
	                     trace->is_complete ? "" : trace->problems.items[0]);
	cw_activity_free(&activity);
	return trace->is_complete && nr_kernels == NR_KERNELS && nr_in_order == NR_KERNELS;
}

static bool record_and_judge(const char *sample_source, const char *gpu_source, char **verdict)
{
	char *folder = cw_format("%s/causeway-selftest.XXXXXX", cw_file_scratch_folder());
	struct cw_settings settings = { 0 };
	struct cw_opened_input input;
	struct cw_error error;
	bool passed = false;

	if (!mkdtemp(folder)) {
		cw_fail_errno(&error, "cannot make a folder in %s", cw_file_scratch_folder());
		*verdict = cw_strdup(error.message);
	} else if (!record(folder, sample_source, gpu_source)) {
		*verdict = cw_strdup("the test program could not be recorded");
	} else if (cw_input_open(&input, folder, &settings, &error)) {
		*verdict = cw_strdup(error.message);
	} else {
		passed = (gpu_source ? judge_gpu : judge_sampling)(&input, verdict);
		cw_input_close(&input);
	}

	char *file = cw_format("%s/0.rec", folder);

	unlink(file);
	rmdir(folder);
	free(file);
	free(folder);
	return passed;
}

bool cw_selftest_sampling(const char *sample_source, char **verdict)
{
	return record_and_judge(sample_source, NULL, verdict);
}

bool cw_selftest_gpu(const char *gpu_source, char **verdict)
{
	return record_and_judge("auto", gpu_source, verdict);
}
