/* Call-stack samples. Interned ids are the trace's plus 1, since Perfetto takes no 0. */
#include "export/perfetto_packets.h"

enum {
	TABLE_FUNCTION_NAMES = 5,
	TABLE_FRAMES,
	TABLE_CALLSTACKS,
	TABLE_MAPPING_PATHS = 17,
	TABLE_MAPPINGS = 19
};
enum { ENTRY_ID = 1 };
enum { MAPPING_PATH = 7 };
enum { FRAME_NAME = 2, FRAME_MAPPING, FRAME_ADDRESS };
enum { CALLSTACK_FRAME = 2 };
enum { SAMPLE_PID = 2, SAMPLE_TID, SAMPLE_CALLSTACK, SAMPLE_MODE };
enum { MODE_KERNEL = 1, MODE_USER };

/* A sample is written once for each of its periods, of which it could claim billions. */
#define MAX_REPEATS 100000u

struct sample_writer {
	struct cw_sink sink;
	struct cw_perfetto *file;
	bool *is_interned; /* by stack */
	cw_u32_vec frames;
	bool has_cut;
};

struct entry_marks {
	size_t packet, entry;
};

static struct entry_marks begin_entry(struct cw_perfetto *file, unsigned table, uint64_t id)
{
	struct entry_marks marks = { .packet = cw_perfetto_begin(file, PACKET_INTERNED) };

	marks.entry = cw_proto_open(&file->bytes, table);
	cw_proto_uint(&file->bytes, ENTRY_ID, id + 1);
	return marks;
}

static void end_entry(struct cw_perfetto *file, struct entry_marks marks)
{
	cw_proto_close(&file->bytes, marks.entry);
	cw_perfetto_end(file, marks.packet);
}

static void intern_frames(struct cw_perfetto *file)
{
	const struct cw_trace *trace = file->trace;

	for (size_t id = 0; id < trace->functions.count; id++)
		cw_perfetto_intern(file, TABLE_FUNCTION_NAMES, id + 1,
		                   trace->functions.items[id].name);
	for (size_t id = 0; id < trace->modules.count; id++) {
		const char *path = trace->modules.items[id].path;

		/* Perfetto puts a slash before it. */
		cw_perfetto_intern(file, TABLE_MAPPING_PATHS, id + 1, path + (*path == '/'));

		struct entry_marks marks = begin_entry(file, TABLE_MAPPINGS, id);

		cw_proto_uint(&file->bytes, MAPPING_PATH, id + 1);
		end_entry(file, marks);
	}
	cw_vec_each(location, &trace->locations) {
		for (uint32_t id = location->first_frame;
		     id < location->first_frame + location->nr_frames; id++) {
			struct entry_marks marks = begin_entry(file, TABLE_FRAMES, id);

			cw_proto_uint(&file->bytes, FRAME_NAME,
			              trace->frames.items[id].function + UINT64_C(1));
			cw_proto_uint(&file->bytes, FRAME_MAPPING, location->module + UINT64_C(1));
			cw_proto_uint(&file->bytes, FRAME_ADDRESS, location->address);
			end_entry(file, marks);
		}
	}
}

static void intern_stack(struct sample_writer *writer, uint32_t stack)
{
	struct entry_marks marks = begin_entry(writer->file, TABLE_CALLSTACKS, stack);

	cw_stack_frames(writer->file->trace, stack, &writer->frames);
	cw_vec_each(frame, &writer->frames)
		cw_proto_uint(&writer->file->bytes, CALLSTACK_FRAME, *frame + UINT64_C(1));
	end_entry(writer->file, marks);
	writer->is_interned[stack] = true;
}

/* Perfetto counts samples, so one of several periods is written once for each. */
static void write_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	struct sample_writer *writer = (struct sample_writer *)sink;
	struct cw_perfetto *file = writer->file;
	const struct cw_trace *trace = file->trace;

	for (const struct cw_sample *sample = samples; sample < samples + count; sample++) {
		const struct cw_track *track = &trace->tracks.items[sample->track];
		bool in_kernel =
			cw_stack_function(trace, sample->stack)->marker == CW_MARKER_KERNEL;

		if (!writer->is_interned[sample->stack])
			intern_stack(writer, sample->stack);
		writer->has_cut |= sample->weight > MAX_REPEATS;
		for (uint64_t earlier = CW_MIN(sample->weight, MAX_REPEATS);
		     earlier-- && !ferror_unlocked(file->out);) {
			size_t mark = cw_perfetto_begin_at(
				file, PACKET_SAMPLE,
				cw_excess(sample->ns, earlier * trace->sampling.period_ns));

			cw_proto_uint(&file->bytes, SAMPLE_PID,
			              (uint32_t)trace->processes.items[track->process].pid);
			cw_proto_uint(&file->bytes, SAMPLE_TID, track->number);
			cw_proto_uint(&file->bytes, SAMPLE_CALLSTACK, sample->stack + UINT64_C(1));
			cw_proto_uint(&file->bytes, SAMPLE_MODE,
			              in_kernel ? MODE_KERNEL : MODE_USER);
			cw_perfetto_end(file, mark);
		}
	}
}

void cw_perfetto_write_samples(struct cw_perfetto *file)
{
	struct sample_writer writer = { .sink.samples = write_samples,
		                        .file = file,
		                        .is_interned =
		                                cw_alloc(file->trace->stacks.count, sizeof(bool)) };

	intern_frames(file);
	cw_selection_read(file->selection, &(struct cw_sink *){ &writer.sink }, 1);
	if (writer.has_cut)
		cw_say("some samples stand for over %u periods, and Perfetto gets only that many "
		       "of each",
		       MAX_REPEATS);
	cw_vec_free(&writer.frames);
	free(writer.is_interned);
}
