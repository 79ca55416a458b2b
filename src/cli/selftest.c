#include "cli/selftest.h"

#include <math.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/stack_quality.h"
#include "base/clock.h"
#include "base/file.h"
#include "causeway/causeway.h"
#include "cli/input.h"
#include "export/labels.h"

#define NR_REGIONS 1000u
#define BUSY_NS (300 * CW_NS_PER_MS)
#define TOLERANCE 0.2

int cw_selftest_workload(const char *gpu_plugin)
{
	uint64_t start_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	for (uint64_t i = 1; i <= NR_REGIONS; i++) {
		cw_region_push("step");
		while (cw_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns < i * BUSY_NS / NR_REGIONS)
			for (volatile int spin = 0; spin < 20000; spin++)
				continue;
		cw_region_pop();
	}
	return 0;
}

static bool record(char *folder, const char *sample_source)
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
		         NULL };
	int status = -1;
	pid_t child;

	/* With no environment, so that the user's own settings play no part. */
	if (self && !posix_spawn(&child, self, NULL, NULL, argv, (char *[]){ NULL }))
		waitpid(child, &status, 0);
	free(self);
	return !status;
}

static bool judge(struct cw_opened_input *input, char **verdict)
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

bool cw_selftest(const char *sample_source, char **verdict)
{
	char *folder = cw_format("%s/causeway-selftest.XXXXXX", cw_file_scratch_folder());
	struct cw_settings settings = { 0 };
	struct cw_opened_input input;
	struct cw_error error;
	bool passed = false;

	if (!mkdtemp(folder)) {
		cw_fail_errno(&error, "cannot make a folder in %s", cw_file_scratch_folder());
		*verdict = cw_strdup(error.message);
	} else if (!record(folder, sample_source)) {
		*verdict = cw_strdup("the test program could not be recorded");
	} else if (cw_input_open(&input, folder, &settings, &error)) {
		*verdict = cw_strdup(error.message);
	} else {
		passed = judge(&input, verdict);
		cw_input_close(&input);
	}

	char *file = cw_format("%s/0.rec", folder);

	unlink(file);
	rmdir(folder);
	free(file);
	free(folder);
	return passed;
}
