#include "analysis/stragglers.h"

static struct cw_device_idle *device_of(struct cw_idle *idle, const struct cw_activity *activity,
                                        const struct cw_operation *operation)
{
	uint32_t id = cw_operation_track(activity, operation)->device;

	return &idle->devices.items[cw_vec_count_up_to(&idle->devices, device, id) - 1];
}

static int compare_totals(const void *left, const void *right)
{
	const struct cw_collective_total *a = left, *b = right;
	int order = CW_ORDER(b->waited_ns + b->transfer_ns, a->waited_ns + a->transfer_ns);

	return order ? order : CW_ORDER(a->name, b->name);
}

void cw_idle_add_collectives(struct cw_idle *idle, const struct cw_activity *activity,
                             const struct cw_collectives *collectives)
{
	const struct cw_operation *operations = activity->operations.items;
	struct cw_map places = { 0 }, caused_ns = { 0 }; /* by name; by name and device */
	uint64_t most_caused_ns = 0;

	cw_vec_each(collective, &collectives->list) {
		const struct cw_operation *last = &operations[collective->straggler];
		struct cw_device_idle *straggler = device_of(idle, activity, last);
		uint64_t transfer_ns = last->end_ns - last->start_ns, waited_ns = 0;

		for (uint32_t i = 0; i < collective->nr_members; i++) {
			const struct cw_operation *member =
				&operations[collectives->members
			                            .items[collective->first_member + i]];
			struct cw_device_idle *device = device_of(idle, activity, member);

			device->nr_collectives++;
			device->transfer_ns += transfer_ns;
			device->waited_ns += member->end_ns - member->start_ns - transfer_ns;
			waited_ns += member->end_ns - member->start_ns - transfer_ns;
		}
		if (!cw_map_get(&places, last->name)) {
			cw_vec_push(&idle->collectives, (struct cw_collective_total){ last->name });
			cw_map_put(&places, last->name, idle->collectives.count);
		}

		struct cw_collective_total *total =
			cw_vec_at(&idle->collectives, cw_map_get(&places, last->name) - 1);

		total->count++;
		total->waited_ns += waited_ns;
		total->transfer_ns += transfer_ns * collective->nr_members;
		if (!waited_ns)
			continue;
		straggler->nr_last++;
		straggler->caused_ns += waited_ns;
		cw_map_add(&caused_ns, cw_map_key(last->name, straggler->device), waited_ns);
		if (cw_map_get(&caused_ns, cw_map_key(last->name, straggler->device)) >
		    cw_map_get(&caused_ns, cw_map_key(last->name, total->straggler)))
			total->straggler = straggler->device;
		if (straggler->caused_ns > most_caused_ns) {
			most_caused_ns = straggler->caused_ns;
			idle->straggler = straggler->device;
		}
	}
	idle->nr_unmatched = collectives->nr_unmatched;
	cw_vec_sort(&idle->collectives, compare_totals);
	cw_map_free(&places);
	cw_map_free(&caused_ns);
}
