#include "analysis/gpu_time.h"

#include "analysis/activity.h"
#include "analysis/callers.h"

static void add_operation(struct cw_gpu_time *time, struct cw_activity *activity,
                          struct cw_callers *callers, const struct cw_operation *operation)
{
	const struct cw_call *call = &activity->calls.items[operation->call];
	struct cw_tree_node *region = &activity->paths.branches.items[call->path].node;
	struct cw_device_total *device =
		cw_vec_at(&time->devices, cw_operation_track(activity, operation)->device);
	uint64_t ns = operation->end_ns - operation->start_ns;
	uint32_t stack = call->stack && ns ? cw_caller_stack(callers, call->stack) : 0;

	time->total_ns += ns;
	device->total_ns += ns;
	device->nr_operations++;
	region->total += ns;
	region->count++;
	if (stack) {
		time->launchers.nr_samples = time->stacks.nr_samples += ns;
		cw_map_add(&time->stacks.stack_weights, stack, ns);
	}
}

int cw_gpu_time_compute(struct cw_gpu_time *time, const struct cw_selection *selection,
                        struct cw_error *error)
{
	struct cw_callers callers = { selection->trace };
	struct cw_activity activity;
	const struct cw_map_slot *slot;

	*time = (struct cw_gpu_time){ 0 };
	if (selection->trace->devices.count == 1)
		return 0;

	int result = cw_activity_load(&activity, selection, error);

	cw_each_operation(operation, &activity)
		if (cw_category_is_gpu_work(cw_operation_category(&activity, operation)))
			add_operation(time, &activity, &callers, operation);
	for (size_t id = activity.paths.branches.count - 1; id; id--) {
		const struct cw_branch *branch = &activity.paths.branches.items[id];

		activity.paths.branches.items[branch->parent].node.total += branch->node.total;
		activity.paths.branches.items[branch->parent].node.count += branch->node.count;
	}
	for (size_t position = 0; (slot = cw_map_next(&time->stacks.stack_weights, &position));)
		cw_map_add(&time->launchers.stack_weights,
		           cw_python_caller_stack(selection->trace, (uint32_t)slot->key),
		           slot->value);
	time->regions = cw_tree_finish(&activity.paths);
	cw_activity_free(&activity);
	cw_callers_free(&callers);
	return result;
}

void cw_gpu_time_free(struct cw_gpu_time *time)
{
	cw_vec_free(&time->devices);
	cw_vec_free(&time->regions);
	cw_map_free(&time->stacks.stack_weights);
	cw_map_free(&time->launchers.stack_weights);
}
