#include "recorder/remote_stack.h"

#include <elf.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "recorder/jit.h"
#include "recorder/python_sites.h"
#include "recorder/unseen_modules.h"
#include "unwind/guess.h"
#include "unwind/python_stack.h"
#include "unwind/return_stub.h"

#define CACHED_PAGES 32u
/* How long what /proc said of the libraries is believed; and if an address is in none of them. */
#define MAPS_LIFE_NS CW_NS_PER_S
#define DOUBTED_MAPS_LIFE_NS (20 * CW_NS_PER_MS)
#define MAX_THREADS 65536u
#define MAX_TABLE_BYTES (256u << 20)

struct remote {
	struct cw_memory memory; /* first, for the casts below */
	struct cw_recorder *recorder;
	struct cw_task_image *image;
	const struct cw_stack_copy *copy;
	uint64_t addresses[CACHED_PAGES];
	uint8_t pages[CACHED_PAGES][CW_PAGE_BYTES];
};

struct python_reader {
	struct cw_python_reader base;
	struct remote *remote;
	cw_u64_vec copy;
};

static bool copy_from(int pid, void *to, uint64_t address, size_t size)
{
	struct iovec local = { to, size }, far = { (void *)address, size };

	return process_vm_readv(pid, &local, 1, &far, 1, 0) == (ssize_t)size;
}

static bool read_word(struct cw_memory *memory, uint64_t address, uint64_t *word)
{
	struct remote *remote = (struct remote *)memory;
	uint64_t offset = address % CW_PAGE_BYTES, page = address - offset;
	size_t slot = page / CW_PAGE_BYTES % CACHED_PAGES;
	int pid = remote->image->process->pid;
	uint64_t depth = address - remote->copy->registers.value[CW_REG_SP];

	if (depth < cw_excess(cw_cursor_left(&remote->copy->stack), sizeof(*word) - 1))
		return memcpy(word, remote->copy->stack.at + depth, sizeof(*word));
	if (!page || offset > CW_PAGE_BYTES - sizeof(*word))
		return copy_from(pid, word, address, sizeof(*word));
	if (remote->addresses[slot] != page)
		remote->addresses[slot] =
			copy_from(pid, remote->pages[slot], page, CW_PAGE_BYTES) ? page : 0;
	memcpy(word, remote->pages[slot] + offset, sizeof(*word));
	return remote->addresses[slot];
}

static const struct cw_mapping *find_mapping(const struct cw_task_image *image, uint64_t address)
{
	cw_vec_each(mapping, &image->mappings)
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	return NULL;
}

static uint64_t true_return(struct remote *remote, uint64_t address)
{
	return remote->recorder->options->functions.traces && !find_mapping(remote->image, address)
	               ? cw_true_return_in(&remote->memory, address)
	               : address;
}

static bool is_code(struct cw_memory *memory, uint64_t address)
{
	struct remote *remote = (struct remote *)memory;

	return find_mapping(remote->image, true_return(remote, address));
}

/* A copy of the segment from .eh_frame or its header on, whichever is first. */
static struct cw_eh_frame *copy_tables(struct remote *remote, const struct cw_mapping *mapping)
{
	uint64_t hdr = mapping->eh_frame_hdr, word;

	if (!read_word(&remote->memory, hdr, &word))
		return NULL;

	/* Linkers store .eh_frame's place after the first four bytes, relative to there. */
	uint64_t start = CW_MIN(hdr, hdr + 4 + (uint64_t)((int64_t)word >> 32));
	uint64_t size = mapping->eh_segment_end - start;

	if (start < mapping->eh_segment_start || hdr >= mapping->eh_segment_end ||
	    size > MAX_TABLE_BYTES)
		return NULL;

	struct cw_eh_frame *tables = cw_alloc(1, sizeof(*tables) + size);
	uint8_t *bytes = (uint8_t *)(tables + 1);

	*tables = (struct cw_eh_frame){ bytes, bytes + size, bytes + (hdr - start),
		                        hdr - mapping->bias };
	if (copy_from(remote->image->process->pid, bytes, start, size))
		return tables;
	free(tables);
	return NULL;
}

static bool find_row(struct remote *remote, const struct cw_mapping *mapping, uint64_t pc,
                     struct cw_cfi_row *row)
{
	struct cw_map *known = &remote->recorder->unwind_tables;
	struct cw_eh_frame *tables = cw_map_get_pointer(known, mapping->file->id);

	if (!tables && (tables = copy_tables(remote, mapping)))
		cw_map_put(known, mapping->file->id, (uintptr_t)tables);
	if (!tables || !cw_cfi_find_row(tables, pc - mapping->bias, row))
		return false;
	row->function_start += mapping->bias;
	return true;
}

/* The constructors of a program's libraries are called from there. */
static bool is_in_loader_entry(struct remote *remote, const struct cw_mapping *mapping, uint64_t pc)
{
	uint64_t entry;

	return mapping && mapping->bias &&
	       read_word(&remote->memory, mapping->bias + offsetof(Elf64_Ehdr, e_entry), &entry) &&
	       pc - mapping->bias - entry < CW_LOADER_ENTRY_BYTES;
}

static const void *view(struct cw_python_reader *base, uint64_t address, size_t size)
{
	struct python_reader *reader = (struct python_reader *)base;
	size_t skipped = address % sizeof(uint64_t), count = cw_round_up(skipped + size, 8) / 8;

	cw_vec_reserve(&reader->copy, count);
	for (size_t i = 0; i < count; i++)
		if (!read_word(&reader->remote->memory, address - skipped + 8 * i,
		               &reader->copy.items[i]))
			return NULL;
	return (const uint8_t *)reader->copy.items + skipped;
}

static uint64_t frame_of(struct cw_python_reader *base, const struct cw_python_site *site)
{
	char function[CW_PYTHON_MAX_TEXT_BYTES + 1], file[CW_PYTHON_MAX_TEXT_BYTES + 1];

	cw_python_text(base, site->name, function);
	cw_python_text(base, site->file, file);
	return cw_python_site_frame(&((struct python_reader *)base)->remote->recorder->catalog,
	                            function, file, cw_python_line(base, site));
}

/* 0 if the thread has no PyThreadState. */
static uint64_t find_python_thread(struct remote *remote, const struct cw_python_layout *layout,
                                   uint64_t handle)
{
	uint64_t state = remote->image->python.main_thread, id;

	for (size_t i = 0; state && i < MAX_THREADS; i++) {
		if (read_word(&remote->memory, state + layout->thread.id, &id) && id == handle)
			return state;
		if (!read_word(&remote->memory, state + CW_PYTHON_THREAD_NEWER, &state))
			break;
	}
	return 0;
}

static size_t add_python_frames(struct remote *remote, uint64_t handle,
                                const uint64_t *stack_pointers, uint64_t *frames, size_t count)
{
	const struct cw_python_interpreter *interpreter = &remote->image->python.interpreter;
	struct python_reader reader = {
		{ interpreter, cw_python_layout(interpreter->minor), view, frame_of }, remote
	};
	uint64_t state =
		reader.base.layout ? find_python_thread(remote, reader.base.layout, handle) : 0;
	struct cw_python_root root = { 0 };
	struct cw_python_stack stack;

	if (!state)
		return count;
	cw_python_walk(&reader.base, state, &root, &stack);
	cw_vec_free(&reader.copy);
	return cw_python_weave(interpreter, &stack, stack_pointers, frames, count);
}

static size_t unwind(struct remote *remote, struct cw_registers registers, uint64_t *frames,
                     uint64_t *stack_pointers)
{
	struct cw_cfi_row row = { .is_signal_frame = true };
	enum cw_unwind_result step = CW_UNWIND_CALLER;
	size_t count = 0;

	while (step == CW_UNWIND_CALLER && count < CW_STACK_LEAF_FRAMES) {
		uint64_t pc = registers.value[CW_REG_PC] - !row.is_signal_frame, cfa;

		if (!find_mapping(remote->image, pc))
			cw_find_unseen_modules(remote->recorder, remote->image,
			                       DOUBTED_MAPS_LIFE_NS);

		const struct cw_mapping *mapping = find_mapping(remote->image, pc);

		stack_pointers[count] = registers.value[CW_REG_SP];
		frames[count++] = pc & ~(CW_FRAME_IN_MODULE | CW_FRAME_IN_PYTHON);
		if (!mapping || !find_row(remote, mapping, pc, &row)) {
			if (is_in_loader_entry(remote, mapping, pc))
				return count;
			cw_guess_row(&remote->memory, registers.value[CW_REG_PC],
			             !row.is_signal_frame, &row);
		}
		if (!(registers.known >> CW_REG_FP & 1) &&
		    !cw_unwind_cfa(&row, &registers, &remote->memory, &cfa))
			cw_guess_frame_pointer(&row, &registers, &remote->memory, is_code);
		step = cw_unwind_step(&row, &registers, &remote->memory);
		registers.value[CW_REG_PC] = true_return(remote, registers.value[CW_REG_PC]);
		if (registers.value[CW_REG_PC] < CW_PAGE_BYTES)
			step = CW_UNWIND_FAILED;
	}
	if (step != CW_UNWIND_ROOT) {
		stack_pointers[count] = registers.value[CW_REG_SP];
		frames[count++] = CW_MARKER_TRUNCATED;
	}
	return count;
}

int cw_remote_stack_of_copy(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                            const struct cw_stack_copy *copy, uint64_t *frames)
{
	struct cw_task_image *image = thread->image;
	uint64_t stack_pointers[CW_MAX_STACK_FRAMES];
	struct remote remote;

	memset(&remote, 0, offsetof(struct remote, pages));
	remote.memory.read = read_word;
	remote.recorder = recorder;
	remote.image = image;
	remote.copy = copy;
	cw_find_unseen_modules(recorder, image, MAPS_LIFE_NS);

	size_t count = unwind(&remote, copy->registers, frames, stack_pointers);

	count = add_python_frames(&remote, thread->handle, stack_pointers, frames, count);
	for (size_t i = 0; i < count; i++) {
		const struct cw_mapping *mapping = find_mapping(image, frames[i]);

		if (mapping)
			frames[i] = cw_frame_in_module(mapping->file->id,
			                               (uint32_t)(frames[i] - mapping->bias));
		else
			frames[i] = cw_jit_frame(recorder, thread->image, frames[i]);
	}
	return (int)count;
}

int cw_remote_stack_in_call(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                            const struct cw_system_call *call, uint64_t *frames)
{
	struct cw_stack_copy copy = { .stack = cw_cursor_of(NULL, 0) };

	cw_registers_set(&copy.registers, CW_REG_SP, call->sp);
	cw_registers_set(&copy.registers, CW_REG_PC, call->pc);
	return cw_remote_stack_of_copy(recorder, thread, &copy, frames);
}

int cw_remote_stack(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                    uint64_t *frames)
{
	struct cw_system_call call;
	int result = cw_procfs_system_call(thread->image->process->pid, (int)thread->track.number,
	                                   &call);

	return result ? result : cw_remote_stack_in_call(recorder, thread, &call, frames);
}
