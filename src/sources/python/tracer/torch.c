#include "sources/python/tracer/torch.h"

#include <sys/prctl.h>

#include "base/hash.h"
#include "sources/python/tracer/libtorch.h"

#define SHAPES_BYTES 192u
/* How many operators may lie between one and its backward work. Untouched ones take no memory. */
#define NR_FORWARD_SLOTS 65536u

struct forward {
	struct cw_torch_link link;
	char name[48], shapes[SHAPES_BYTES];
};

struct label {
	struct cw_torch_context context;
	const void *thread; /* on which it is a span; NULL if it is a range */
	cw_range range;
	bool is_optimiser;
};

/* Not cw_tracer's, since PyTorch's threads may outlive the interpreter. */
static const struct cw_python_api *api;
static const struct cw_api *regions;

static _Atomic bool is_training;
static struct forward forwards[NR_FORWARD_SLOTS];
/* One optimiser may wrap another. */
static CW_THREAD_LOCAL unsigned optimiser_depth;

static void keep_context(struct cw_torch_context *context)
{
}

static void free_context(struct cw_torch_context *context)
{
	free(context);
}

static const struct cw_torch_destructors keeping = { keep_context, keep_context };
static const struct cw_torch_destructors freeing = { keep_context, free_context };
static struct cw_torch_context open_span = { &keeping };

/*
 * Step 1 begins with the first batch, or else with the first operator that autograd keeps. Which
 * that is shows only afterwards, so each that may be begins the step anew.
 */
static void consider_first_step(bool is_certain)
{
	char thread_name[16] = "";

	prctl(PR_GET_NAME, thread_name);
	if (!strcmp(thread_name, "pt_data_worker"))
		is_training = true;
	if (!is_training)
		api->begin_step();
	if (is_certain)
		is_training = true;
}

static struct forward *slot_of(struct cw_torch_link link)
{
	return &forwards[((uint64_t)link.sequence + cw_hash_u64(link.thread)) % NR_FORWARD_SLOTS];
}

/* Of the operators that see one sequence number, the last is the one that takes it. */
static void remember_forward(struct cw_torch_link link, const char *name, const char *shapes)
{
	struct forward *forward = slot_of(link);

	forward->link = link;
	strncpy(forward->name, name, sizeof(forward->name) - 1);
	stpcpy(forward->shapes, shapes);
}

static struct cw_torch_context **start_operator(struct cw_torch_context **result,
                                                const struct cw_torch_record *record)
{
	struct cw_torch_link link = cw_torch_link(record, CW_TORCH_OPERATOR);
	struct cw_annotation list[2];
	char shapes[SHAPES_BYTES];
	size_t count = 0;

	*result = NULL;
	if (cw_unlikely(!is_training) && link.sequence > 0)
		is_training = true;
	else if (cw_unlikely(!is_training) && !link.sequence)
		consider_first_step(false);
	if (!api->is_on())
		return result;
	cw_torch_shapes(record, shapes, sizeof(shapes));
	if (*shapes)
		list[count++] = cw_text("shapes", shapes);
	if (link.sequence >= 0) {
		list[count++] = cw_integer("sequence", link.sequence);
		remember_forward(link, cw_torch_name(record), shapes);
	}
	api->span_enter(CW_CATEGORY_FUNCTION, cw_torch_name(record), list, count);
	*result = &open_span;
	return result;
}

static struct cw_torch_context **start_backward(struct cw_torch_context **result,
                                                const struct cw_torch_record *record)
{
	struct cw_torch_link link = cw_torch_link(record, CW_TORCH_BACKWARD);
	const struct forward *forward = slot_of(link);
	const struct cw_annotation list[] = { cw_integer("sequence", link.sequence),
		                              cw_text("forward", forward->name),
		                              cw_text("forward_shapes", forward->shapes) };
	bool is_known = *forward->name && !memcmp(&forward->link, &link, sizeof(link));

	api->span_enter(CW_CATEGORY_FUNCTION, cw_torch_name(record), list,
	                link.sequence < 0 ? 0
	                : is_known        ? CW_COUNT(list)
	                                  : 1);
	*result = &open_span;
	return result;
}

static void end_span(const struct cw_torch_record *record, struct cw_torch_context *context)
{
	if (context)
		api->span_leave();
}

static struct cw_torch_context **start_label(struct cw_torch_context **result,
                                             const struct cw_torch_record *record)
{
	struct label *label = calloc(1, sizeof(*label));
	const char *name = cw_torch_name(record);

	if (!(*result = (struct cw_torch_context *)label))
		return result;
	label->context.destructors = &freeing;
	if (cw_torch_is_async(record)) {
		label->range = regions->range_begin(name, NULL, 0);
		return result;
	}
	if (!is_training && !strncmp(name, CW_TORCH_DATA_LABEL, strlen(CW_TORCH_DATA_LABEL)))
		consider_first_step(true);
	label->thread = &optimiser_depth;
	label->is_optimiser =
		!strncmp(name, CW_TORCH_OPTIMISER_LABEL, strlen(CW_TORCH_OPTIMISER_LABEL));
	optimiser_depth += label->is_optimiser;
	regions->region_push(name);
	return result;
}

static void end_label(const struct cw_torch_record *record, struct cw_torch_context *context)
{
	const struct label *label = (const struct label *)context;

	if (label && !label->thread)
		regions->range_end(label->range);
	if (!label || label->thread != &optimiser_depth)
		return;
	regions->region_pop();
	if (label->is_optimiser && !--optimiser_depth) {
		is_training = true;
		api->next_step();
	}
}

bool cw_torch_connect(void)
{
	int result = api ? 0 : cw_libtorch_open();

	if (result == -ENOTSUP)
		cw_tracer.api->problem(true,
		                       "PyTorch was not traced: --trace torch does not know this "
		                       "release's libtorch_cpu.so");
	if (result || api)
		return result != -ENOENT;
	api = cw_tracer.api;
	regions = cw_tracer.regions;
	cw_libtorch_observe(CW_TORCH_OPERATOR, start_operator, end_span);
	cw_libtorch_observe(CW_TORCH_BACKWARD, start_backward, end_span);
	cw_libtorch_observe(CW_TORCH_LABEL, start_label, end_label);
	return true;
}
