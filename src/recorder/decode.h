/* Reading the arena. It is writable by the program, so nothing in it is trusted. */
#pragma once

#include "recorder/recorder.h"

/* A record, copied out of the arena, and what follows its struct. */
struct cw_decoded {
	enum cw_record_kind kind;
	uint64_t ns;
	union {
		struct cw_record head;
		struct cw_record_image image;
		struct cw_record_id id;
		struct cw_record_exec exec;
		struct cw_record_exit exit;
		struct cw_record_reaped reaped;
		struct cw_record_pause pause;
		struct cw_record_sampler sampler;
		struct cw_record_holding holding;
		struct cw_record_name name;
		struct cw_record_module module;
		struct cw_record_problem problem;
		struct cw_record_thread thread;
		struct cw_record_abandon abandon;
		struct cw_record_counter counter;
		struct cw_record_range range;
		struct cw_record_sample sample;
		struct cw_record_agent agent;
		struct cw_record_code_object code_object;
		struct cw_record_python python;
		struct cw_record_task task;
		struct cw_record_python_site python_site;
		struct cw_record_call call;
		struct cw_record_operation operation;
		struct cw_record_wait wait;
		struct cw_record_allocation allocation;
		struct cw_record_note note;
		struct cw_record_finished_range finished_range;
	};
	const uint8_t *tail; /* still in the arena */
	size_t tail_size;
};

/* Takes in all that has been published, and frees the blocks that are done with. */
void cw_drain(struct cw_recorder *recorder);

/* Each returns false for a record that makes no sense. */
bool cw_take_definition(struct cw_recorder *recorder, uint32_t image,
                        const struct cw_decoded *record);
bool cw_take_event(struct cw_recorder *recorder, struct cw_task_thread *thread,
                   struct cw_span_encoder *lane, const struct cw_decoded *record);
/* Returns how many words it took; 0 if the first makes no sense. */
size_t cw_take_words(struct cw_recorder *recorder, struct cw_task_thread *thread,
                     struct cw_span_encoder *lane, const uint64_t *words, size_t count);
/* One of the runtime's frames, as the catalog takes them. */
uint64_t cw_catalog_frame(const struct cw_recorder *recorder, uint64_t frame);
/* Ends the image's ranges that are still open. */
void cw_close_ranges(struct cw_recorder *recorder, struct cw_task_image *image);
