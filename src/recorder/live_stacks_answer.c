#include "recorder/live_stacks_answer.h"

#include "base/text.h"
#include "format/steering.h"
#include "recorder/python_sites.h"

struct answer {
	struct cw_recorder *recorder;
	cw_buf *out, body;
	struct cw_map described; /* by frame: where its entries are in `out`, and their size */
};

static void end_entry(struct answer *answer, enum cw_stacks_entry kind)
{
	cw_buf_varint(answer->out, kind);
	cw_buf_blob(answer->out, answer->body.items, answer->body.count);
	answer->body.count = 0;
}

/* At least one, each with a function. */
static void look_up(const struct cw_catalog *catalog, uint64_t frame, struct cw_module_file *file,
                    cw_source_frames *frames)
{
	struct cw_source_frame only = { 0 };

	if (file && file->is_source) {
		only.function = cw_strdup(cw_python_site_function(catalog, frame, &only.line));
		only.file = cw_strdup(file->path);
	} else if (file) {
		if (cw_symbolizer_look_up(catalog->symbolizer, file, (uint32_t)frame, frames))
			return;
		only.function = cw_format("%s+0x%x", cw_text_basename(file->path), (uint32_t)frame);
	} else {
		const char *name = cw_map_get_pointer(&catalog->bare_names, frame);

		only.function = cw_strdup(name                           ? name
		                          : frame == CW_MARKER_ELIDED    ? "[...]"
		                          : frame == CW_MARKER_TRUNCATED ? "[truncated]"
		                                                         : "[unknown]");
	}
	cw_vec_push(frames, only);
}

/* Threads share most of their frames, so each is looked up once. */
static void put_frame(struct answer *answer, uint64_t frame)
{
	const struct cw_catalog *catalog = &answer->recorder->catalog;
	uint64_t known = cw_map_get(&answer->described, frame);
	uint32_t module = cw_frame_module(frame), start = (uint32_t)answer->out->count;
	struct cw_module_file *file = module ? catalog->modules.items[module - 1] : NULL;
	cw_source_frames frames = { 0 };

	if (known) {
		cw_vec_reserve(answer->out, answer->out->count + (uint32_t)known);
		cw_buf_append(answer->out, answer->out->items + (known >> 32), (uint32_t)known);
		return;
	}
	look_up(catalog, frame, file, &frames);
	cw_vec_each(source, &frames) {
		cw_buf_text(&answer->body, source->function);
		cw_buf_text(&answer->body, file ? cw_text_basename(file->path) : "");
		cw_buf_text(&answer->body, source->file);
		cw_buf_varint(&answer->body, source->line);
		cw_buf_varint(&answer->body, source != cw_vec_last(&frames));
		end_entry(answer, CW_STACKS_FRAME);
	}
	cw_map_put(&answer->described, frame,
	           cw_map_key(start, (uint32_t)answer->out->count - start));
	cw_source_frames_clear(&frames);
	cw_vec_free(&frames);
}

static void put_thread(struct answer *answer, const struct cw_live_thread *thread)
{
	uint64_t now_ns = cw_recorder_now(answer->recorder);

	cw_buf_varint(&answer->body, (uint32_t)thread->tid);
	cw_buf_text(&answer->body, thread->name);
	cw_buf_text(&answer->body, thread->state);
	cw_buf_text(&answer->body, thread->obstacle);
	end_entry(answer, CW_STACKS_THREAD);
	cw_vec_each(region, &thread->regions) {
		cw_buf_text(&answer->body,
		            cw_catalog_name_text(&answer->recorder->catalog, region->name));
		cw_buf_varint(&answer->body, cw_excess(now_ns, region->start_ns));
		end_entry(answer, CW_STACKS_REGION);
	}
	cw_vec_each(frame, &thread->frames)
		put_frame(answer, *frame);
}

void cw_live_stacks_answer(struct cw_recorder *recorder, const cw_live_process_vec *processes,
                           cw_buf *out)
{
	struct answer answer = { recorder, out };

	cw_vec_each(process, processes) {
		bool is_named = false;

		cw_vec_each(thread, &process->threads) {
			if (!(*thread)->state)
				continue;
			if (!is_named) {
				cw_buf_varint(&answer.body, (uint32_t)process->pid);
				cw_buf_text(&answer.body, process->command);
				end_entry(&answer, CW_STACKS_PROCESS);
			}
			is_named = true;
			put_thread(&answer, *thread);
		}
	}
	cw_vec_free(&answer.body);
	cw_map_free(&answer.described);
}
