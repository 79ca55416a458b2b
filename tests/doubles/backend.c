/*
 * A program that is its own GPU back end, for what OpenCL lacks: markers, graphs and nested calls.
 * Usage: backend markers|graphs|shuffled|backlog|tagged_backlog
 */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "sources/device/device.h"

static const struct cw_gpu_agent *agent;
static const struct cw_gpu_kernel *kernel;

static void start(void)
{
	static const struct cw_device_backend backend = { CW_GPU_CUDA };

	cw_device_add_backend(&backend);
	agent = cw_device_add_agent(
		&(struct cw_gpu_agent){ .backend = CW_GPU_CUDA, .name = "toy" });
	kernel = cw_device_add_kernel(&(struct cw_gpu_kernel){ .name = "node" });
}

static void enter(struct cw_device_call *state, const char *name, enum cw_gpu_role role,
                  uint64_t id)
{
	cw_device_wants_calls(name, role);
	state->call = (struct cw_gpu_call){
		.backend = CW_GPU_CUDA, .role = role, .name = name, .correlation = id
	};
	cw_device_call_enter(state);
}

static void launch(const char *name, uint64_t id)
{
	struct cw_device_call state;

	enter(&state, name, CW_GPU_ROLE_LAUNCH, id);
	cw_device_call_exit(&state);
}

static void complete(uint64_t id)
{
	const uint64_t now_ns = cw_monotonic_ns();

	cw_device_operation(&(struct cw_gpu_operation){ .type = CW_GPU_DISPATCH,
	                                                .correlation = id,
	                                                .start_ns = now_ns,
	                                                .end_ns = now_ns,
	                                                .agent = agent,
	                                                .kernel = kernel });
}

static void markers(void)
{
	static char long_text[100000];
	char text[] = "a \"b\"\\\n\xc3\xa9\xff";
	struct cw_gpu_marker range = { .type = CW_GPU_RANGE_START, .text = "range" };

	memset(long_text, 'x', sizeof(long_text) - 1);
	cw_device_marker(&(struct cw_gpu_marker){ .type = CW_GPU_RANGE_PUSH, .text = text });
	memset(text, 0, sizeof(text));
	cw_device_marker(&(struct cw_gpu_marker){ .type = CW_GPU_MARK, .text = long_text });
	cw_device_marker(&range);
	cw_device_marker(
		&(struct cw_gpu_marker){ .type = CW_GPU_RANGE_STOP, .range = range.range });
	cw_device_marker(&(struct cw_gpu_marker){ .type = CW_GPU_RANGE_POP });
	start();
}

/* Ten launches, each with a call inside it, and then their nodes in turns. */
static void graphs(void)
{
	struct cw_device_call outer, inner;

	start();
	for (uint64_t id = 1; id < 20; id += 2) {
		enter(&outer, "launchGraph", CW_GPU_ROLE_LAUNCH, id);
		enter(&inner, "ringBell", CW_GPU_ROLE_OTHER, id + 1);
		cw_device_call_exit(&inner);
		cw_device_call_exit(&outer);
	}
	for (uint64_t node = 0; node < 1000; node++)
		complete(node % 10 * 2 + 1);
}

/* Ids arrive a little out of order, as from racing threads. A name tells if its id divides by 7. */
static void shuffled(void)
{
	uint64_t ids[5000];
	unsigned seed = 1;

	start();
	for (size_t i = 0; i < CW_COUNT(ids); i++) {
		size_t other = i - (size_t)rand_r(&seed) % CW_MIN(i + 1, 8);

		ids[i] = other < i ? ids[other] : 0;
		ids[other] = i + 1;
	}
	for (size_t i = 0; i < CW_COUNT(ids); i++)
		launch(ids[i] % 7 ? "launch" : "launchTagged", ids[i]);
	for (size_t i = 0; i < CW_COUNT(ids); i++)
		complete(i + 1);
}

/* A million launches are in flight, tagged as in shuffled() or not at all. */
static void backlog(bool tags)
{
	start();
	for (uint64_t id = 1; id <= 1000000; id++)
		launch(!tags || id % 7 ? "launch" : "launchTagged", id);
	complete(7);
	complete(999999);
}

int main(int argc, char **argv)
{
	if (argc != 2 || !cw_device_start())
		return 2;
	if (!strcmp(argv[1], "markers"))
		markers();
	else if (!strcmp(argv[1], "graphs"))
		graphs();
	else if (!strcmp(argv[1], "shuffled"))
		shuffled();
	else
		backlog(!strcmp(argv[1], "tagged_backlog"));
	return 0;
}
