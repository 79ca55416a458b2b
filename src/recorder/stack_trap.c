#include "recorder/stack_trap.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

#define RING_BYTES ((size_t)17 * CW_PAGE_BYTES)
/* A record has at most 64 KiB. What lies deeper changes slowly, and is read from the process. */
#define STACK_BYTES (60u << 10)

void cw_stack_trap_set(struct cw_stack_trap *trap, int tid)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = 100 * CW_NS_PER_US,
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = CW_PERF_REGISTERS,
		.sample_stack_user = STACK_BYTES,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = (int)cw_syscall(SYS_perf_event_open, &attributes, tid, -1, -1,
	                         PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return;

	/* The event lives on through its mapping. */
	void *ring = mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring != MAP_FAILED && !ioctl(fd, PERF_EVENT_IOC_REFRESH, 1))
		trap->ring = ring;
	else if (ring != MAP_FAILED)
		munmap(ring, RING_BYTES);
	close(fd);
}

bool cw_stack_trap_look(const struct cw_stack_trap *trap, struct cw_stack_copy *copy)
{
	const struct perf_event_mmap_page *page = trap->ring;
	uint64_t words[CW_NR_REGISTERS];

	if (!page || !__atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE))
		return false;

	const struct perf_event_header *header = (void *)((uint8_t *)trap->ring + CW_PAGE_BYTES);
	struct cw_cursor in = cw_cursor_of(header + 1, cw_excess(header->size, sizeof(*header)));

	if (header->type != PERF_RECORD_SAMPLE || cw_read_fixed(&in, 8) != PERF_SAMPLE_REGS_ABI_64)
		return false;
	for (size_t i = 0; i < CW_COUNT(words); i++)
		words[i] = cw_read_fixed(&in, 8);
	cw_registers_of_perf(&copy->registers, words);
	copy->stack = cw_read_slice(&in, cw_read_fixed(&in, 8));

	uint64_t filled = cw_read_fixed(&in, 8);

	copy->stack = cw_read_slice(&copy->stack, filled);
	return !in.failed;
}

void cw_stack_trap_remove(struct cw_stack_trap *trap)
{
	if (trap->ring)
		munmap(trap->ring, RING_BYTES);
	trap->ring = NULL;
}
