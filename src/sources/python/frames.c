/* Python frames for the stacks of samples and launches. Signal-safe. */
#include "sources/python/python.h"

#include <sys/prctl.h>

#include "base/hash.h"
#include "runtime/stream.h"
#include "unwind/probe.h"

#define NR_SITE_SETS 1024u
#define SITES_PER_SET 8u
#define NR_PAGE_SLOTS 1024u
#define PAGE_NUMBER_BITS 44u
/* A moment is this many bits of ticks: 0.1 to 0.3 s. */
#define MOMENT_SHIFT 28u
#define HASHED_TEXT_BYTES 16u
#define MAX_THREADS 4096u

struct reader {
	struct cw_python_reader base;
	struct cw_stack_scratch *scratch;
	/* A thread that is in a call of ours has its frames in order. */
	bool is_trusting;
	uint64_t moment, fresh_pages[8];
};

/* The sites that the recorder has been told of. One that is pushed out is just told again. */
static _Alignas(64) _Atomic uint64_t sites[NR_SITE_SETS][SITES_PER_SET];
/* Some of those, in few enough lines to stay in the cache between samples. */
static _Atomic uint64_t recent_sites[256];

/* Each a page's number, below the moment at which it was probed. */
static _Atomic uint64_t readable_pages[NR_PAGE_SLOTS];

/* A probe is a system call, so a recent one will do where nothing is likely to be stale. */
CW_INLINE bool is_readable(struct reader *reader, uint64_t page)
{
	_Atomic uint64_t *recent = &readable_pages[(page + (page >> 10)) % NR_PAGE_SLOTS];
	uint64_t *fresh = &reader->fresh_pages[page % CW_COUNT(reader->fresh_pages)];

	if (reader->base.is_wary ? *fresh == page : *recent == (page | reader->moment))
		return true;
	if (!cw_probe_page(page * CW_PAGE_BYTES))
		return false;
	*fresh = page;
	atomic_store_explicit(recent, page | reader->moment, memory_order_relaxed);
	return true;
}

static const void *view(struct cw_python_reader *base, uint64_t address, size_t size)
{
	struct reader *reader = (struct reader *)base;
	uint64_t page = address / CW_PAGE_BYTES, last = (address + size - 1) / CW_PAGE_BYTES;

	if (!page || last < page || last >> PAGE_NUMBER_BITS)
		return NULL;
	for (; !reader->is_trusting && page <= last; page++)
		if (!is_readable(reader, page))
			return NULL;
	return (const void *)address;
}

/* Of its length and its end. A live code object's strings need no probing. */
static uint64_t hash_text(const struct cw_python_layout *layout, uint64_t string)
{
	const char *head = (const char *)string;
	uint64_t length = cw_python_word(head, CW_PYTHON_OBJECT_SIZE);
	size_t tail = CW_MIN(length, HASHED_TEXT_BYTES);

	if (!(cw_python_int(head, CW_PYTHON_TEXT_STATE) & CW_PYTHON_TEXT_IS_COMPACT))
		return length;
	return length + cw_hash_bytes(head + layout->text.ascii + length - tail, tail);
}

static CW_COLD void define_site(struct reader *reader, const struct cw_python_site *site,
                                uint64_t frame)
{
	struct cw_record_python_site record = { .frame = frame,
		                                .line = cw_python_line(&reader->base, site) };
	char *text = reader->scratch->text;
	char *end = cw_python_text(&reader->base, site->name, text);

	end = cw_python_text(&reader->base, site->file, end + 1);
	cw_define_at_once(CW_DRAFT_WITH(CW_RECORD_PYTHON_SITE, record, text, (size_t)(end - text)));
}

static void make_known(struct reader *reader, const struct cw_python_site *site, uint64_t frame)
{
	_Atomic uint64_t *set = sites[frame % NR_SITE_SETS];
	size_t used = 0;

	for (; used < SITES_PER_SET && set[used]; used++)
		if (set[used] == frame)
			return;
	define_site(reader, site, frame);
	set[used < SITES_PER_SET ? used : cw_hash_u64(cw_ticks()) % SITES_PER_SET] = frame;
}

/* A code object's address is soon another's, so its contents are part of the key. */
static uint64_t frame_of(struct cw_python_reader *base, const struct cw_python_site *site)
{
	uint64_t place = (uint64_t)site->first_line << 32 ^ (uint64_t)site->offset;
	uint64_t key = cw_hash_u64(site->code ^ cw_hash_u64(place)) +
	               cw_hash_u64(site->name + hash_text(base->layout, site->name)) +
	               cw_hash_u64(site->file ^ hash_text(base->layout, site->file)) +
	               cw_hash_u64(site->lines ^ (uint64_t)cw_runtime.image << 40);
	uint64_t frame = cw_frame_of_python(key);
	_Atomic uint64_t *recent = &recent_sites[frame % CW_COUNT(recent_sites)];

	if (*recent != frame) {
		make_known((struct reader *)base, site, frame);
		atomic_store_explicit(recent, frame, memory_order_release);
	}
	return frame;
}

static bool text_is(struct reader *reader, uint64_t string, const char *wanted)
{
	cw_python_text(&reader->base, string, reader->scratch->text);
	return !strcmp(reader->scratch->text, wanted);
}

/* The thread that waits in PyTorch's backward(), or 0. Most often it is the main one. */
static uint64_t find_backward_caller(struct reader *reader)
{
	uint64_t thread = cw_python.main_thread;
	struct cw_python_site site;

	for (size_t i = 0; i < MAX_THREADS && view(&reader->base, thread, sizeof(thread)); i++) {
		if (cw_python_innermost(&reader->base, thread, &site) &&
		    text_is(reader, site.name, "_engine_run_backward"))
			return thread;
		thread = cw_python_word((const void *)thread, CW_PYTHON_THREAD_NEWER);
	}
	return 0;
}

static bool is_autograd_thread(struct cw_stack_scratch *scratch)
{
	if (!*scratch->thread_name)
		cw_syscall(SYS_prctl, PR_GET_NAME, scratch->thread_name);
	return !strncmp(scratch->thread_name, "pt_autograd_", strlen("pt_autograd_"));
}

/* PyTorch runs a device's backward pass on a thread of its own, while the caller stands still. */
static size_t add_backward_caller(struct reader *reader, uint64_t *frames, size_t count)
{
	struct cw_python_root root = { 0 };
	uint64_t caller;

	reader->is_trusting = false;
	if (!(caller = find_backward_caller(reader)))
		return count;
	cw_python_walk(&reader->base, caller, &root, &reader->scratch->python);
	return cw_python_put_beneath(&reader->scratch->python, frames, count);
}

size_t cw_python_add_frames(struct cw_stack_scratch *scratch, enum cw_stack_purpose purpose,
                            uint64_t *frames, size_t count)
{
	/* A remembered root may be stale, so it is not for a reader that trusts. */
	static CW_THREAD_LOCAL struct cw_python_root remembered;
	struct cw_python_root unknown = { 0 };
	struct reader reader = { { &cw_python.interpreter, cw_python.layout, view, frame_of },
		                 scratch,
		                 .is_trusting = purpose == CW_STACK_OF_LAUNCH,
		                 .moment = cw_ticks() >> MOMENT_SHIFT << PAGE_NUMBER_BITS };
	uint64_t thread = (uintptr_t)cw_python.current_thread();

	/* At the end, the states of the other threads are freed behind their backs. */
	if (cw_python.is_finalizing() && thread != cw_python.main_thread)
		return count;
	if (thread && !cw_python.main_thread)
		cw_python_check_start();
	if (thread) {
		cw_python_walk(&reader.base, thread, reader.is_trusting ? &unknown : &remembered,
		               &scratch->python);
		count = cw_python_weave(&cw_python.interpreter, &scratch->python,
		                        scratch->stack_pointers, frames, count);
	}
	if (purpose == CW_STACK_OF_LAUNCH && is_autograd_thread(scratch))
		count = add_backward_caller(&reader, frames, count);
	return count;
}
