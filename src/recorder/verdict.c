#include "recorder/verdict.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "format/job.h"
#include "recorder/coverage_plan.h"
#include "recorder/functions.h"
#include "recorder/plugins.h"

#define MAX_COMMAND_BYTES 3072u
/* Less waiting than this is not worth a note. */
#define NOTEWORTHY_WAIT_NS (50 * CW_NS_PER_MS)

char *cw_join_command(char *const *words)
{
	cw_buf line = { 0 };

	for (char *const *word = words; *word; word++) {
		if (word > words)
			cw_vec_push(&line, ' ');
		cw_buf_append(&line, *word, strlen(*word));
	}
	line.count = CW_MIN(line.count, MAX_COMMAND_BYTES);
	return cw_buf_terminate(&line);
}

void cw_write_preamble(struct cw_recorder *recorder)
{
	cw_buf *body = &recorder->catalog.body;
	char *command = cw_join_command(recorder->options->command), host[256] = "";
	struct cw_job job = cw_job_find();

	gethostname(host, sizeof(host) - 1);
	cw_buf_varint(body, recorder->session.timebase.origin_ns);
	cw_buf_varint(body, cw_clock_ns(CLOCK_REALTIME) - cw_recorder_now(recorder));
	cw_buf_varint(body, recorder->options->settings.period_ns);
	cw_buf_varint(body, recorder->options->settings.wall);
	cw_buf_varint(body, (uint64_t)job.rank + 1);
	cw_buf_text(body, command);
	cw_buf_text(body, host);
	cw_buf_text(body, CW_VERSION);
	cw_buf_varint(body, (uint64_t)job.size);
	cw_entry_append(&recorder->catalog.entries, CW_ENTRY_RUN, body);
	free(command);
}

static void note_use_of_regions(struct cw_recorder *recorder)
{
	const struct cw_control *control = recorder->session.arena.control;
	struct cw_catalog *catalog = &recorder->catalog;

	if (recorder->totals.nr_unfinished)
		cw_catalog_problem(
			catalog, false,
			"regions that were never closed, and so end with their thread: %s",
			cw_text_count(recorder->totals.nr_unfinished).text);
	if (control->nr_unmatched_pops)
		cw_catalog_problem(catalog, false,
		                   "calls to cw_region_pop() with no region open: %s",
		                   cw_text_count(control->nr_unmatched_pops).text);
	if (control->waited_ns > NOTEWORTHY_WAIT_NS)
		cw_catalog_problem(
			catalog, false,
			"threads waited %s for the recorder, which lengthens the regions around "
			"them. Mark fewer regions, raise --buffer, or use --on-full drop",
			cw_text_duration(control->waited_ns).text);
}

static void explain_emptiness(struct cw_recorder *recorder, uint64_t end_ns)
{
	const struct cw_run_options *options = recorder->options;
	struct cw_catalog *catalog = &recorder->catalog;

	if (options->delay_ns > end_ns)
		cw_catalog_problem(catalog, false,
		                   "nothing was recorded: the program ended before --delay did");
	if (options->paused && !recorder->totals.was_ever_resumed)
		cw_catalog_problem(catalog, false,
		                   "nothing was recorded: --paused was given, and no process "
		                   "called cw_resume(), nor did `causeway ctl` start it");
	if (options->settings.capture_first && !recorder->session.arena.control->nr_captures)
		cw_catalog_problem(
			catalog, false,
			"nothing was captured: no process reached instance %s of the region \"%s\"",
			cw_text_count(options->settings.capture_first).text,
			options->settings.capture_name);
}

static void note_losses(struct cw_recorder *recorder, uint64_t nr_dropped_by_runtime)
{
	const struct cw_writer *writer = &recorder->writer;
	struct cw_catalog *catalog = &recorder->catalog;

	if (nr_dropped_by_runtime)
		cw_catalog_problem(
			catalog, true,
			"%s events were dropped, most likely as the recorder fell behind. %s",
			cw_text_count(nr_dropped_by_runtime).text,
			recorder->options->settings.drop_when_full
				? "Use --on-full wait, or raise --buffer"
				: "Raise --buffer");
	if (writer->write_errno)
		cw_catalog_problem(
			catalog, true,
			"the recording could not be written whole (%s): %s events are missing. "
			"Free some space, or choose another place with -o",
			strerror(writer->write_errno),
			cw_text_count(recorder->totals.nr_dropped).text);
	else if (writer->is_full)
		cw_catalog_problem(catalog, true,
		                   "the recording reached --max-size: %s later events were dropped",
		                   cw_text_count(recorder->totals.nr_dropped).text);
}

void cw_write_progress(struct cw_recorder *recorder)
{
	cw_buf_varint(&recorder->catalog.body, cw_recorder_now(recorder));
	cw_entry_append(&recorder->catalog.entries, CW_ENTRY_PROGRESS, &recorder->catalog.body);
}

void cw_write_totals(struct cw_recorder *recorder, uint64_t end_ns)
{
	const struct cw_totals *totals = &recorder->totals;
	struct cw_catalog *catalog = &recorder->catalog;
	uint64_t nr_dropped = recorder->session.arena.control->nr_dropped;

	note_losses(recorder, nr_dropped);
	cw_buf_varint(&catalog->body, end_ns);
	cw_buf_varint(&catalog->body, nr_dropped + totals->nr_dropped);
	cw_buf_varint(&catalog->body, totals->sample_sources);
	cw_buf_varint(&catalog->body, totals->nr_signals);
	cw_buf_varint(&catalog->body, totals->signal_periods);
	cw_buf_varint(&catalog->body,
	              cw_timebase_duration_ns(&recorder->session.timebase, totals->signal_ticks));
	cw_entry_append(&catalog->entries, CW_ENTRY_TOTALS, &catalog->body);
}

void cw_write_verdict(struct cw_recorder *recorder, uint64_t end_ns)
{
	struct cw_catalog *catalog = &recorder->catalog;

	cw_tasks_describe(recorder, true);
	note_use_of_regions(recorder);
	explain_emptiness(recorder, end_ns);
	cw_plugins_explain(recorder);
	cw_functions_explain(recorder);
	cw_counts_snapshot(recorder);
	cw_coverage_explain(recorder);
	cw_recorder_flush(recorder);
	cw_catalog_flush(catalog, &recorder->writer, true);

	/* These go in the end chunk, for which there is room even at the cap. */
	cw_intern_free(&catalog->problems);
	cw_write_totals(recorder, end_ns);
	cw_writer_put(&recorder->writer, CW_CHUNK_END, &catalog->entries);
}
