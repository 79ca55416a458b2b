/* From the recorder's encoders, through a file, to the reader. */
#include "unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/profile.h"
#include "base/file.h"
#include "export/export.h"
#include "recorder/frequency.h"
#include "recorder/span_encoder.h"
#include "recorder/throttling.h"
#include "trace/recording.h"

enum { NR_NAMES = 200, MAX_DEPTH = 40 };

struct bench {
	FILE *file;
	struct cw_writer writer;
	struct cw_catalog catalog;
	struct cw_encoder encoder;
	struct cw_span_encoder spans;
	struct cw_sample_encoder samples;
	struct cw_timebase timebase;
	cw_u32_vec names;
	uint64_t ns;
	struct {
		uint64_t count, total_ns, self_ns;
	} truth[NR_NAMES + 1];
	uint64_t sample_weight;
};

static struct bench *start_recording(void)
{
	/* Static, since a recorder never frees these. */
	static struct bench benches[5], *next = benches;
	struct cw_file_header header = { .version = CW_RECORDING_VERSION,
		                         .header_bytes = sizeof(header) };
	struct bench *bench = next++;

	bench->file = cw_file_scratch();
	memcpy(header.magic, CW_RECORDING_MAGIC, sizeof(header.magic));
	assert_int_equal(cw_file_write(fileno(bench->file), &header, sizeof(header)), 0);
	cw_writer_init(&bench->writer, fileno(bench->file), 0);
	bench->catalog.symbolizer = cw_symbolizer_new(NULL);
	bench->spans.track = bench->samples.track = cw_catalog_put_track(
		&bench->catalog, &(struct cw_track_description){ .process = 1 });
	/* A tick is a nanosecond, in many segments. */
	for (uint64_t ns = 0; ns < 1u << 28; ns += 1u << 16)
		cw_vec_push(&bench->timebase.pairs, (struct cw_time_pair){ ns, ns });
	for (uint32_t id = 1; id <= NR_NAMES; id++) {
		char *text = cw_format("%u", id);

		*cw_vec_at(&bench->names, id) =
			cw_catalog_name(&bench->catalog, CW_CATEGORY_REGION, text);
		free(text);
	}
	return bench;
}

static void flush(struct bench *bench)
{
	cw_catalog_flush(&bench->catalog, &bench->writer, true);
	assert_int_equal(cw_encoder_flush(&bench->encoder, &bench->writer), 0);
}

static void put_word(struct bench *bench, uint32_t type, uint32_t name)
{
	uint64_t delta = random_below(1u << random_below(13)), word = cw_word(type, name, delta);

	bench->ns += delta;
	assert_int_equal(cw_encode_span_words(&bench->encoder, &bench->spans, &bench->timebase,
	                                      &bench->names, &word, 1),
	                 1);
	if (!random_below(50))
		flush(bench);
}

/* Returns the span's length. */
static uint64_t put_random_span(struct bench *bench, unsigned depth)
{
	uint32_t name = 1 + (uint32_t)random_below(NR_NAMES), stack = 0;
	uint64_t children_ns = 0, weight = 1 + random_below(3);

	put_word(bench, CW_WORD_ENTER, name);

	uint64_t start_ns = bench->ns;

	if (!random_below(5))
		cw_encode_span_annotations(&bench->spans, "\1k\0\1v", 5);
	for (unsigned i = 0; i <= depth % 5; i++)
		stack = cw_catalog_stack(&bench->catalog, stack, 4096 + random_below(3));
	cw_encode_sample(&bench->encoder, &bench->samples, bench->ns, stack, weight);
	cw_encode_point(&bench->encoder, bench->spans.track, bench->ns, name, CW_POINT_PROGRESS);
	bench->sample_weight += weight;
	while (depth < MAX_DEPTH && random_below(100) < 49)
		children_ns += put_random_span(bench, depth + 1);
	put_word(bench, CW_WORD_LEAVE, 0);
	bench->truth[name].count++;
	bench->truth[name].total_ns += bench->ns - start_ns;
	bench->truth[name].self_ns += bench->ns - start_ns - children_ns;
	return bench->ns - start_ns;
}

static void open_file(struct cw_trace *trace, FILE *file)
{
	char *path = cw_format("/proc/self/fd/%d", fileno(file));
	struct cw_error error;

	assert_int_equal(cw_trace_open(trace, path, &error), 0);
	free(path);
}

static struct cw_selection select_all(struct cw_trace *trace)
{
	static const struct cw_selection_request everything;
	struct cw_selection selection;
	struct cw_error error;

	assert_int_equal(cw_selection_make(&selection, trace, &everything, &error), 0);
	return selection;
}

static void random_call_trees_come_back_exactly(void **state)
{
	struct bench *bench = start_recording();
	struct cw_profile profile;
	struct cw_trace trace;

	for (int i = 0; i < 2000; i++)
		put_random_span(bench, 0);
	flush(bench);
	open_file(&trace, bench->file);

	struct cw_selection selection = select_all(&trace);

	cw_profile_compute(&profile, &selection, CW_BY_THREAD);
	assert_int_equal(profile.whole.spans.count, NR_NAMES);
	assert_int_equal(profile.whole.nr_samples, bench->sample_weight);
	cw_vec_each(span, &profile.whole.spans) {
		assert_int_equal((*span)->durations.count, bench->truth[(*span)->name].count);
		assert_int_equal((*span)->durations.total, bench->truth[(*span)->name].total_ns);
		assert_int_equal(cw_span_self_ns(*span), bench->truth[(*span)->name].self_ns);
	}
	/* The one problem: it has no end chunk. */
	assert_int_equal(trace.problems.count, 1);
	cw_profile_free(&profile);
	cw_trace_close(&trace);
}

/* Damages the entries and stores them with good checksums, so that the parsers meet the damage. */
static FILE *damaged_copy(const struct bench *bench, struct cw_chunk_reader *reader)
{
	FILE *copy = cw_file_scratch();
	struct cw_file_header header;
	struct cw_chunk_header chunk;
	struct cw_writer writer;
	int fd = fileno(bench->file);

	assert_int_equal(cw_file_read_at(fd, &header, sizeof(header), 0), 0);
	assert_int_equal(cw_file_write(fileno(copy), &header, sizeof(header)), 0);
	cw_writer_init(&writer, fileno(copy), 0);
	for (uint64_t offset = sizeof(header); cw_chunk_read(reader, fd, offset);
	     offset += sizeof(chunk) + chunk.stored_bytes) {
		memcpy(&chunk, reader->stored.items, sizeof(chunk));
		if (!random_below(3))
			mutate(reader->raw.items, reader->raw.count);
		cw_writer_put(&writer, chunk.kind, &reader->raw);
	}
	ZSTD_freeCCtx(writer.compressor);
	cw_vec_free(&writer.stored);
	return copy;
}

static void damaged_entries_are_survived(void **state)
{
	struct bench *bench = start_recording();
	struct cw_chunk_reader reader = { 0 };
	FILE *nowhere = fopen("/dev/null", "w");
	const char *rounds = getenv("FUZZ_ROUNDS");
	long nr_rounds = rounds ? strtol(rounds, NULL, 10) : 1000, nr_noticed = 0;

	while (bench->sample_weight < 200)
		put_random_span(bench, MAX_DEPTH - 4);
	flush(bench);
	for (long i = 0; i < nr_rounds; i++) {
		FILE *copy = damaged_copy(bench, &reader);
		struct cw_trace trace;
		struct cw_error error;

		open_file(&trace, copy);

		struct cw_selection selection = select_all(&trace);

		assert_int_equal(cw_export_chrome(&selection, nowhere, &error), 0);
		assert_int_equal(
			(i % 2 ? cw_export_pprof : cw_export_folded)(&selection, nowhere, &error),
			0);
		nr_noticed += trace.problems.count > 1;
		cw_trace_close(&trace);
		fclose(copy);
	}
	assert_true(nr_noticed > nr_rounds / 4);
	cw_chunk_reader_free(&reader);
	fclose(nowhere);
}

static void write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	assert_true(file && fputs(text, file) >= 0 && !fclose(file));
}

static void core_frequencies_become_counters(void **state)
{
	struct bench *bench = start_recording();
	char *root = mkdtemp(cw_format("%s/causeway.XXXXXX", cw_file_scratch_folder()));
	char *paths[] = { root, cw_format("%s/cpu%d", root, sched_getcpu()), NULL, NULL };
	cw_frequencies cores = { 0 };
	struct cw_profile profile;
	struct cw_trace trace;

	paths[2] = cw_format("%s/cpufreq", paths[1]);
	paths[3] = cw_format("%s/scaling_cur_freq", paths[2]);
	assert_true(!mkdir(paths[1], 0700) && !mkdir(paths[2], 0700));
	write_text(paths[3], "800000\n");
	cw_frequencies_find(&cores, root);
	for (uint64_t ns = 0; ns < 3; ns++) {
		cw_frequencies_poll(&cores, root, &bench->catalog, &bench->encoder, ns);
		write_text(paths[3], "3600000\n");
	}
	flush(bench);
	open_file(&trace, bench->file);

	struct cw_selection selection = select_all(&trace);

	cw_profile_compute(&profile, &selection, CW_BY_NOTHING);

	const struct cw_counter_total *counter = cw_vec_last(&profile.counters);

	assert_true(cores.count == 1 && counter->count == 2 && counter->min == 800 &&
	            counter->last == 3600);
	assert_string_equal(trace.tracks.items[counter->track].unit, "MHz");
	for (size_t i = CW_COUNT(paths); i--; free(paths[i]))
		remove(paths[i]);
	cw_vec_free(&cores);
	cw_profile_free(&profile);
	cw_trace_close(&trace);
}

struct fake_cgroup {
	const char *membership, *mounts; /* the latter has %s for the mount point */
	const char *limits[2][2];        /* files and their contents */
	const char *stat;                /* has %d for the periods, and then for the milliseconds */
};

static void write_in(const char *folder, const char *name, char *text)
{
	char *path = cw_format("%s/%s", folder, name);

	write_text(path, text);
	free(path);
	free(text);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

/* Two threads share half a core under the parent's limit, so they stand still for 75% of the time.
 */
static void check_throttling(const struct fake_cgroup *fake)
{
	struct bench *bench = start_recording();
	char *root = mkdtemp(cw_format("%s/causeway.XXXXXX", cw_file_scratch_folder()));
	struct cw_throttling throttling = { root, 7 };
	const char *const folders[] = { "7", "self", "pod", "pod/job" };
	struct cw_profile profile;
	struct cw_trace trace;

	for (size_t i = 0; i < CW_COUNT(folders); i++) {
		char *path = cw_format("%s/%s", root, folders[i]);

		assert_int_equal(mkdir(path, 0700), 0);
		free(path);
	}
	write_in(root, "7/cgroup", cw_strdup(fake->membership));
	write_in(root, "self/mountinfo", cw_format(fake->mounts, root));
	for (size_t i = 0; i < CW_COUNT(fake->limits); i++)
		write_in(root, fake->limits[i][0], cw_strdup(fake->limits[i][1]));
	for (int second = 0; second < 4; second++) {
		int periods = 1000 + 10 * CW_MIN(second, 2);

		write_in(root, "pod/cpu.stat", cw_format(fake->stat, periods, 150 * periods));
		cw_throttling_poll(&throttling, &bench->catalog, &bench->encoder,
		                   (uint64_t)second * 1000000000);
	}
	flush(bench);
	open_file(&trace, bench->file);

	struct cw_selection selection = select_all(&trace);

	cw_profile_compute(&profile, &selection, CW_BY_NOTHING);

	const struct cw_counter_total *limit = cw_vec_last(&profile.counters), *stopped = limit - 1;

	assert_string_equal(trace.tracks.items[stopped->track].name, "CPU throttled");
	assert_true(limit->last == 50 && stopped->count == 2 && stopped->max == 75);
	assert_true(stopped->last == 0 && stopped->last_ns == 2000000000);
	nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	free(root);
	cw_throttling_free(&throttling);
	cw_profile_free(&profile);
	cw_trace_close(&trace);
}

static void throttling_is_read_from_both_versions_of_cgroups(void **state)
{
	check_throttling(&(struct fake_cgroup){
		"0::/pod/job\n",
		"1 0 0:1 / /sys rw - sysfs sysfs rw\n2 1 0:2 / %s rw shared:4 - cgroup2 cgroup2 "
		"rw\n",
		{ { "pod/cpu.max", "50000 100000\n" }, { "pod/job/cpu.max", "max 100000\n" } },
		"usage_usec 9\nnr_periods 5000\nnr_throttled %d\nthrottled_usec %d000\n" });
	check_throttling(&(struct fake_cgroup){
		"5:cpuset:/\n4:cpuacct,cpu:/docker/pod/job\n0::/\n",
		"1 0 0:1 / /x rw - cgroup cgroup rw,cpuset\n2 1 0:2 /docker %s rw - cgroup cgroup "
		"rw,cpuacct,cpu\n",
		{ { "pod/cpu.cfs_quota_us", "50000\n" }, { "pod/cpu.cfs_period_us", "100000\n" } },
		"nr_periods 5000\nnr_throttled %d\nthrottled_time %d000000\n" });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_call_trees_come_back_exactly),
		cmocka_unit_test(damaged_entries_are_survived),
		cmocka_unit_test(core_frequencies_become_counters),
		cmocka_unit_test(throttling_is_read_from_both_versions_of_cgroups),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
