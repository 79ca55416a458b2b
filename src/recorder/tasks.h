/* The recorder's picture of the processes, images and threads of the run. */
#pragma once

#include "recorder/catalog.h"
#include "recorder/span_encoder.h"

struct cw_recorder;

/* When recording was switched off and on again, for events that come late. */
struct cw_switch_time {
	uint64_t ns;
	bool is_off;
};

typedef CW_VEC(struct cw_switch_time) cw_switch_history;

struct cw_mapping {
	uint32_t id; /* the runtime's; 0 if we have found it ourselves */
	struct cw_module_file *file;
	uint64_t bias, start, end;
	uint64_t eh_frame_hdr, eh_segment_start, eh_segment_end;
};

typedef CW_VEC(struct cw_mapping) cw_mapping_vec;

static inline struct cw_mapping cw_mapping_of(const struct cw_record_module *module,
                                              struct cw_module_file *file)
{
	return (struct cw_mapping){ module->id,
		                    file,
		                    module->bias,
		                    module->start,
		                    module->end,
		                    module->eh_frame_hdr,
		                    module->eh_segment_start,
		                    module->eh_segment_end };
}

/* A frame of a thread's last sample, and the stack that ends there. */
struct cw_known_frame {
	uint64_t frame;
	uint32_t stack;
};

/* A GPU, which several processes may use. */
struct cw_task_device {
	struct cw_record_agent agent; /* as the first of them described it */
	uint32_t number;
};

/* A GPU as one image knows it. */
struct cw_task_agent {
	struct cw_record_agent record;
	struct cw_task_device *device; /* NULL until it is used */
	uint64_t allocated_bytes;
	uint32_t allocation_track;
};

/* For --wall. */
struct cw_blocked_time {
	uint64_t first_cpu_ns, first_wait_ns, cpu_ns, wait_ns, switches;
	uint64_t blocked_periods, runnable_periods; /* accounted for so far */
	uint64_t modules;                           /* their digest, when the stack was read */
	uint32_t stack;
	bool is_asleep;
	struct cw_sample_encoder samples;
};

/* What the last look at a sleeping thread found. */
struct cw_sleep_watch {
	uint64_t switches, accounted_ns;
	uint64_t ns, slept_ns; /* when it looked, and what is still to be noted */
	uint64_t sp, pc;       /* of the stack */
	uint64_t modules;      /* their digest, when it was read */
	uint32_t kind, stack;
	bool is_asleep;
};

/* flight_stacks.c must know of each stack that is kept here, and snapshot.c of each lane. */
struct cw_task_thread {
	uint32_t id;
	struct cw_task_image *image;
	size_t place; /* in the image's list */
	struct cw_track_description track;
	char name[16];
	uint64_t switches;
	uint64_t retire_pass; /* the drain after which no more can come; 0 while it lives */
	uint64_t start_ns, end_ns;
	bool is_dirty, is_paused;
	uint64_t handle; /* its pthread_t */
	struct cw_span_encoder lanes[2], calls, functions[2];
	struct cw_map call_tracks; /* by task, or 0 for its own */
	struct cw_sample_encoder samples;
	CW_VEC(struct cw_known_frame) last_stack; /* root first */
	uint64_t jit_generation;                  /* for which that holds */
	uint32_t last_kernel_stack;
	cw_u32_vec call_stacks; /* by slot */
	struct cw_blocked_time blocked;
	struct cw_sleep_watch sleep;
};

/* A process between two execs. */
struct cw_task_image {
	uint32_t id;
	struct cw_task_process *process;
	int32_t own_pid; /* differs from the process's inside a pid namespace */
	int perf_fd;
	uint64_t end_ns, retire_pass;
	bool holds_events, has_had_thread, was_replaced, refuses_looks;
	CW_VEC(struct cw_task_thread *) threads;
	cw_mapping_vec mappings;
	uint64_t searched_ns, search_due_ns; /* for those that the runtime has not told of */
	struct cw_record_python python;      /* zeroes if it runs none */
	CW_VEC(struct cw_task_agent) agents; /* by id */
	struct cw_map half_ranges;           /* by id: those of which only one end has come */
	struct cw_jit *jit; /* NULL until an address outside every module is seen */
};

#define CW_MAX_METRICS 12

struct cw_task_process {
	uint32_t id;
	int32_t pid, parent_pid;
	int32_t status; /* -1 if unknown */
	char *command;
	uint64_t start_ns, image_start_ns;
	uint64_t end_ns;  /* when it was found to be gone */
	uint64_t exit_ns; /* when it said that it was ending, or 0 */
	uint64_t retire_pass;
	struct cw_usage usage;
	struct cw_task_image *image; /* NULL before it attaches, and after its end */
	char *awaited_program;       /* what it runs, until that attaches */
	bool was_followed, has_exited, is_gone, is_retired, was_ever_paused;
	cw_switch_history pauses;

	/* CPU time, to account for what samples do not cover. */
	uint64_t exec_cpu_ns, startup_ns, sampled_periods, kernel_periods, unsampled_periods;
	uint64_t earlier_cpu_ns; /* the part of startup_ns before a script started its own recorder
	                          */

	struct cw_track_description main_track;
	uint32_t range_track;
	struct cw_map named_tracks, queue_tracks;

	uint64_t kernel_start_time; /* tells it from a later process with the same pid */
	uint64_t ended_switches, polled_ns, polled_cpu_ns;
	struct {
		uint32_t track, segment; /* of a flight recorder, which must each have the value */
		uint64_t value;
	} metrics[CW_MAX_METRICS];
};

struct cw_tasks {
	/* Ended ones stay for a while, in case their parent has yet to wait for them. */
	CW_VEC(struct cw_task_process *) live, ended;
	struct cw_map processes_by_pid, images, threads;
	CW_VEC(struct cw_task_image *) retiring_images;
	cw_u32_vec retiring_threads, dirty_threads;
	uint32_t nr_processes;
};

void cw_switch_history_add(cw_switch_history *history, uint64_t ns, bool is_off);
bool cw_switch_history_was_off(const cw_switch_history *history, uint64_t ns);

struct cw_task_process *cw_process_add(struct cw_recorder *recorder, int32_t pid, uint64_t ns);
/* The latest with that pid, even if it has ended; or NULL. */
struct cw_task_process *cw_process_find(const struct cw_recorder *recorder, int32_t pid);
/* Puts it into the catalog as it is now known. */
void cw_process_describe(struct cw_recorder *recorder, struct cw_task_process *process);
void cw_process_note_rank(struct cw_recorder *recorder, const struct cw_task_process *process,
                          uint32_t rank);
/* The image that it runs, if /proc shows that image's threads under the ids that we know. */
struct cw_task_image *cw_process_visible_image(const struct cw_task_process *process);
/* It has ended. What it wrote is still to be drained. */
void cw_process_mark_gone(struct cw_recorder *recorder, struct cw_task_process *process);

/* Timers take over the sampling. An image that was only starting needs another call. */
void cw_images_leave_perf(struct cw_recorder *recorder);
/* Ends the process's previous image, if any. */
struct cw_task_image *cw_image_add(struct cw_recorder *recorder, struct cw_task_process *process,
                                   uint32_t id, uint64_t ns);

/* Makes the thread if it is new. */
struct cw_task_thread *cw_thread_get(struct cw_recorder *recorder, struct cw_task_image *image,
                                     uint32_t id);
void cw_thread_describe(struct cw_recorder *recorder, struct cw_task_thread *thread,
                        const struct cw_record_thread *record, uint64_t ns);
void cw_thread_rename(struct cw_recorder *recorder, struct cw_task_thread *thread,
                      const char *name);
void cw_thread_mark_ended(struct cw_recorder *recorder, struct cw_task_thread *thread, uint64_t ns);
void cw_thread_retire(struct cw_recorder *recorder, struct cw_task_thread *thread);

/* Closes the books on what can write no more, after a drain. */
void cw_tasks_retire(struct cw_recorder *recorder);
/* Puts the descriptions that changed into the catalog. With `all`, the last word on everything. */
void cw_tasks_describe(struct cw_recorder *recorder, bool all);
void cw_threads_describe_changed(struct cw_recorder *recorder);
void cw_threads_retire_ended(struct cw_recorder *recorder);
