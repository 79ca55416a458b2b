/* The importers' parts, the links that only the event model shows, and damaged files. */
#include "unit.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/decimal.h"
#include "base/file.h"
#include "base/sort.h"
#include "base/spool.h"
#include "export/export.h"
#include "export/timeline_report.h"
#include "import/import.h"

static const char hcc_log[] =
	"step\n"
	"profile: kernel;\tb; 1.0 us; 94859076000020; 94859076000030; #0.1.2;\n"
	"profile: kernel; a; 1.0 us; 94859076000005; 94859076000010; 94859076000020; #0.1.1;\n"
	"profile: copyslo; HostToDevice_sync_slow; 1 us; 94859076000001; 94859076000002; #0.0.0; "
	"64 bytes;\n"
	"profile: barrier; depcnt=1,acq=none,rel=sys; 1 us; 94859076000012; 94859076000031; "
	"#1.0.1; deps=#0.1.2\n";

#define SYNC(name, call, more)                      \
	"{'ph':'X','cat':'cuda_sync','name':'" name \
	"','ts':9,'dur':1,'args':{'device':2,'correlation':" #call "," more "}},"
#define CALL(name, call)                                                               \
	"{'ph':'X','cat':'cuda_runtime','name':'" name "','pid':5,'tid':6,'ts':" #call \
	",'dur':0.5,'args':{'correlation':" #call "}},\n"
#define ON_EVENT "'wait_on_stream':7,'wait_on_cuda_event_record_corr_id':2"

/* clang-format off */
/* Single quotes stand for double ones. */
static const char kineto[] =
	"{'distributedInfo':{'rank':3},'traceEvents':[\n"
	"{'ph':'X','cat':'kernel','name':'k\\u00e9','pid':2,'tid':7,'ts':1.5e1,'dur':2,'args':{'device':2,"
	"'stream':7,'correlation':1,'grid':[4,2,1],'block':[64,1,1],'x':[[1],{'y':0.5}]}},\n"
	"{'ph':'B','name':'b','ts':0},{'ph':'C','name':'c','ts':1,'args':{'v':1}},{'ph':'E','ts':2},\n"
	SYNC("Stream Wait Event", 3, "'stream':8," ON_EVENT) SYNC("Event Sync", 4, ON_EVENT)
	SYNC("Event Sync", 5, ON_EVENT) SYNC("Stream Sync", 6, "'stream':8")
	SYNC("Context Sync", 7, "'stream':-1")
	CALL("cudaLaunchKernel", 1) CALL("cudaEventQuery", 4) CALL("cudaEventSynchronize", 5)
	CALL("cudaStreamSynchronize", 6) CALL("cudaDeviceSynchronize", 7)
	"{'ph':'M','name':'thread_name','pid':5,'tid':6,'args':{'name':'main'}}],\n"
	"'baseTimeNanoseconds':1700000000000000001,'deviceProperties':[{'id':2,'name':'H100'}]}";

static const char rocprof_json[] =
	"{'traceEvents':[{},\n"
	"{'ph':'X','name':'CopyHostToDevice','pid':'1','tid':'1','ts':'9','dur':'1',"
	"'args':{'BeginNs':'9100','EndNs':'9200','dev-id':'2','pid':'5','tid':'6'}},\n"
	"{'ph':'X','name':'hipMemcpy','pid':'2','tid':'6','ts':'3','dur':'4',"
	"'args':{'BeginNs':'3000','EndNs':'7100','pid':'5','tid':'6','args':'( sizeBytes(24))'}},\n"
	"{'ph':'X','name':'hipGetDevice','pid':'2','tid':'6','ts':'7','dur':'1',"
	"'args':{'BeginNs':'7200','EndNs':'7300','pid':'5','tid':'6'}},\n"
	"{'ts':7,'ph':'s','cat':'DataFlow','id':0,'pid':2,'tid':6},"
	"{'ts':9,'ph':'t','cat':'DataFlow','id':0,'pid':1,'tid':1}]}";

static const char rocprofv3_json[] =
	"{'rocprofiler-sdk-tool':[{'metadata':{'pid':5,'command':['a','b'],'node':{'hostname':'h'}},"
	"'agents':[{'id':{'handle':9},'type':2,'node_id':1}],'kernel_symbols':[{'kernel_id':1,"
	"'kernel_name':'_Z1kv.kd'}],'strings':{'buffer_records':[{'operations':['x']}],"
	"'marker_api':[{'key':1,'value':'m'}]},'buffer_records':{'marker_api':[{'start_timestamp':1,"
	"'end_timestamp':1}],'kernel_dispatch':[{'start_timestamp':1,'end_timestamp':5,"
	"'dispatch_info':{'agent_id':{'handle':9},'kernel_id':1,'grid_size':{'x':130,'y':1,'z':1},"
	"'workgroup_size':{'x':64,'y':1,'z':1}}}]}}]}";

static const char csv[] =
	"'Agent_Id','Kernel_Name','Start_Timestamp','End_Timestamp',Grid_Size_X,Workgroup_Size_X\r\n"
	"'Agent 4','f(int, ''a\nb'')',1.0E+1,'1,020',130,64\n2,k.kd,5,6.0,1,1\n";
/* clang-format on */

struct events {
	struct cw_sink sink;
	CW_VEC(struct cw_span) spans;
	CW_VEC(struct cw_wait) waits;
	struct cw_trace trace;
};

static void keep_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	for (size_t i = 0; i < count; i++)
		cw_vec_push(&((struct events *)sink)->spans, spans[i]);
}

static void keep_waits(struct cw_sink *sink, struct cw_wait *waits, size_t count)
{
	for (size_t i = 0; i < count; i++)
		cw_vec_push(&((struct events *)sink)->waits, waits[i]);
}

static int import(struct events *events, const char *sample, bool is_damaged)
{
	char *text = cw_strdup(sample), path[32];
	size_t size = strlen(text);
	FILE *file = cw_file_scratch();
	struct cw_error error;

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';
	if (is_damaged) {
		mutate((uint8_t *)text, size);
		size = random_below(4) ? size : random_below(size);
	}
	assert_int_equal(cw_file_write(fileno(file), text, size), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(file));
	*events = (struct events){ { .spans = keep_spans, .waits = keep_waits } };

	int result = cw_import_open(&events->trace, path, NULL, &error);

	if (result)
		assert_non_null(strstr(error.message, path));
	else
		cw_trace_read(&events->trace, &(struct cw_sink *){ &events->sink }, 1);
	fclose(file);
	free(text);
	return result;
}

static void forget(struct events *events)
{
	cw_vec_free(&events->spans);
	cw_vec_free(&events->waits);
	cw_trace_close(&events->trace);
}

static void test_hcc_barriers_wait_for_their_dependencies(void **state)
{
	struct events events;

	assert_int_equal(import(&events, hcc_log, false), 0);
	assert_int_equal(events.spans.count, 4);
	assert_int_equal(events.waits.count, 1);

	const struct cw_span *second = events.spans.items, *barrier = second + 3;
	const struct cw_wait *wait = events.waits.items;

	assert_true(second[1].correlation < second->correlation);
	assert_int_equal(wait->up_to, second->correlation);
	assert_int_equal(wait->queue, second->track);
	assert_int_equal(wait->device, events.trace.tracks.items[second->track].device);
	assert_int_equal(wait->track, barrier->track);
	assert_int_equal(wait->correlation, barrier->correlation);
	assert_int_equal(barrier->start_ns, 11);
	forget(&events);
}

static void test_kineto_gives_waits_shapes_and_devices(void **state)
{
	/* The call, the waiting thread or stream, the awaited stream, and up to which call. */
	static const uint64_t expected[][4] = {
		{ 3, 8, 7, 2 }, { 5, 6, 7, 2 }, { 6, 6, 8, 6 }, { 7, 6, 0, 7 }
	};
	struct events events;

	assert_int_equal(import(&events, kineto, false), 0);

	const struct cw_trace *trace = &events.trace;
	const struct cw_track *tracks = trace->tracks.items,
			      *queue = &tracks[events.spans.items->track];

	assert_int_equal(events.waits.count, CW_COUNT(expected));
	for (size_t i = 0; i < CW_COUNT(expected); i++) {
		const struct cw_wait *wait = &events.waits.items[i];
		uint64_t found[] = { wait->correlation, tracks[wait->track].number,
			             tracks[wait->queue].number, wait->up_to };

		assert_memory_equal(found, expected[i], sizeof(found));
		assert_int_equal(wait->device, queue->device);
	}
	assert_int_equal(trace->processes.items[queue->process].pid, 5);
	assert_int_equal(trace->devices.items[queue->device].rank, 3);
	assert_string_equal(trace->devices.items[queue->device].name, "H100");
	assert_int_equal(trace->shapes.items[events.spans.items->shape].grid[1], 2);
	assert_int_equal(trace->realtime_ns, 1700000000000000001);
	forget(&events);
}

static void test_rocprofs_flows_tie_calls_to_operations(void **state)
{
	struct events events;

	assert_int_equal(import(&events, rocprof_json, false), 0);
	assert_int_equal(events.spans.count, 3);

	const struct cw_span *copy = events.spans.items, *call = copy + 1;

	assert_string_equal(events.trace.names.items[call->name].text, "hipMemcpy");
	assert_int_equal(copy->correlation, call->correlation);
	assert_int_equal(copy->bytes, 24);
	forget(&events);
}

static void test_amds_grids_become_blocks(void **state)
{
	for (size_t i = 0; i < 2; i++) {
		struct events events;

		assert_int_equal(import(&events, i ? csv : rocprofv3_json, false), 0);
		assert_int_equal(events.trace.shapes.items[events.spans.items->shape].grid[0], 3);
		forget(&events);
	}
}

static void write_everything(struct cw_trace *trace, FILE *out)
{
	static uint64_t bound_us = 1;
	struct cw_timeline_request request = { .gap_bounds_us = { &bound_us, 1 },
		                               .with_text = true };
	struct cw_selection_request whole = { 0 };
	struct cw_selection selection;
	struct cw_timeline timeline;
	struct cw_error error;

	assert_int_equal(cw_selection_make(&selection, trace, &whole, &error), 0);
	assert_int_equal(cw_export_chrome(&selection, out, &error), 0);
	assert_int_equal(cw_timeline_init(&timeline, &request, &error), 0);
	assert_int_equal(cw_timeline_compute(&timeline, &selection, &error), 0);

	bool *is_shown =
		memset(cw_alloc(timeline.resources.count, 1), true, timeline.resources.count);
	struct cw_timeline_report report = { &timeline, is_shown, 20, true, true, true };

	assert_int_equal(cw_timeline_print(&report, out, &error), 0);
	free(is_shown);
	cw_timeline_free(&timeline);
	cw_selection_free(&selection);
}

static void test_damaged_files_give_sound_events_or_a_message(void **state)
{
	static const char *const samples[] = { hcc_log, kineto, rocprof_json, rocprofv3_json, csv };
	const char *rounds = getenv("FUZZ_ROUNDS");
	size_t nr_rounds = rounds ? strtoul(rounds, NULL, 10) : 3000, nr_read = 0;
	FILE *nowhere = fopen("/dev/null", "w");

	for (size_t i = 0; i < nr_rounds; i++) {
		struct events events;

		if (!import(&events, samples[i % CW_COUNT(samples)], true)) {
			cw_vec_each(span, &events.spans) {
				const struct cw_track *track =
					&events.trace.tracks.items[span->track];

				assert_true(span->start_ns <= span->end_ns &&
				            span->end_ns <= events.trace.wall_ns);
				assert_true(track->process &&
				            (track->device || track->kind != CW_TRACK_QUEUE));
			}
			write_everything(&events.trace, nowhere);
			nr_read++;
		}
		forget(&events);
	}
	assert_in_range(nr_read, nr_rounds / 10, nr_rounds - nr_rounds / 10);
	fclose(nowhere);
}

static void test_decimals_are_exact(void **state)
{
	static const struct {
		const char *text;
		int64_t thousandths;
	} good[] = { { "-1.5", -1500 },
		     { "0.0005", 1 },
		     { "0.00049", 0 },
		     { "12E-3", 12 },
		     { "0e999", 0 },
		     { "1e-999", 0 },
		     { "9223372036854775.807", INT64_MAX },
		     { "1712867402348628.12349999999999999", 1712867402348628123 } };
	static const char *const bad[] = { "",      "-",  ".",  "1e",
		                           "1.2.3", "1 ", "e5", "9223372036854775.808",
		                           "1e99" };
	int64_t value;

	for (size_t i = 0; i < CW_COUNT(good); i++) {
		assert_true(cw_decimal_parse(cw_slice_of(good[i].text), 3, &value));
		assert_int_equal(value, good[i].thousandths);
	}
	for (size_t i = 0; i < CW_COUNT(bad); i++)
		assert_false(cw_decimal_parse(cw_slice_of(bad[i]), 3, &value));
	for (size_t i = 0; i < 10000; i++) {
		uint64_t ns = random_bits() >> (1 + random_below(63));
		char text[32];

		snprintf(text, sizeof(text), "%" PRIu64 ".%03" PRIu64, ns / 1000, ns % 1000);
		assert_true(cw_decimal_parse(cw_slice_of(text), 3, &value));
		assert_int_equal(value, ns);
	}
}

static int compare_high_halves(const void *left, const void *right)
{
	return CW_ORDER(*(const uint64_t *)left >> 32, *(const uint64_t *)right >> 32);
}

static void test_sorting_is_stable(void **state)
{
	for (uint64_t disorder = 1; disorder < 100000; disorder *= 3) {
		size_t count = random_below(5000);
		uint64_t *rows = cw_alloc(count, sizeof(*rows)), sum = 0;

		for (size_t i = 0; i < count; i++)
			sum += rows[i] = (i + random_below(disorder)) / 4 << 32 | i;
		cw_sort_stable(rows, count, sizeof(*rows), compare_high_halves);
		for (size_t i = 0; i < count; sum -= rows[i++])
			assert_true(!i || rows[i - 1] < rows[i]);
		assert_int_equal(sum, 0);
		free(rows);
	}
}

static void test_a_spool_reads_the_same_in_memory_and_on_disk(void **state)
{
	enum { COUNT = 100000 };

	for (size_t budget = 100; budget < 100000000; budget *= 100) {
		struct cw_spool spool = { budget };
		struct cw_error error;
		const uint8_t *bytes;
		cw_buf room = { 0 };

		for (uint64_t i = 0; i < COUNT; i++)
			cw_spool_append(&spool, &i, sizeof(i));
		assert_int_equal(cw_spool_map(&spool, &bytes, &error), 0);
		for (uint64_t i = 0; i < COUNT; i += 369) {
			assert_memory_equal(bytes + i * sizeof(i), &i, sizeof(i));
			assert_memory_equal(cw_spool_read(&spool, i * sizeof(i), sizeof(i), &room),
			                    &i, sizeof(i));
		}
		cw_vec_free(&room);
		cw_spool_free(&spool);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_hcc_barriers_wait_for_their_dependencies),
		cmocka_unit_test(test_kineto_gives_waits_shapes_and_devices),
		cmocka_unit_test(test_rocprofs_flows_tie_calls_to_operations),
		cmocka_unit_test(test_amds_grids_become_blocks),
		cmocka_unit_test(test_damaged_files_give_sound_events_or_a_message),
		cmocka_unit_test(test_decimals_are_exact),
		cmocka_unit_test(test_sorting_is_stable),
		cmocka_unit_test(test_a_spool_reads_the_same_in_memory_and_on_disk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
