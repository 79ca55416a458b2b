#include "sources/openmp/stubs.h"

_Static_assert(sizeof(struct cw_omp_binding) == CW_OMP_BINDING_BYTES, "the stubs index by it");

CW_THREAD_LOCAL struct cw_omp_call cw_omp_call;
struct cw_omp_binding cw_omp_bindings[CW_OMP_NR_STUBS];
extern char cw_omp_stubs[CW_OMP_NR_STUBS][CW_OMP_STUB_BYTES] __attribute__((visibility("hidden")));

static _Atomic uint32_t nr_bindings;

void *cw_omp_stub(const struct cw_omp_binding *binding)
{
	uint32_t index = nr_bindings;

	for (uint32_t i = 0; i < index; i++) {
		const struct cw_omp_binding *old = &cw_omp_bindings[i];

		if (old->target == binding->target && old->real == binding->real &&
		    old->thread_number == binding->thread_number &&
		    old->team_size == binding->team_size)
			return cw_omp_stubs[i];
	}
	do {
		if (index == CW_OMP_NR_STUBS)
			return NULL;
	} while (!atomic_compare_exchange_weak(&nr_bindings, &index, index + 1));

	struct cw_omp_binding unpublished = *binding;

	unpublished.target = NULL;
	cw_omp_bindings[index] = unpublished;
	cw_omp_bindings[index].target = binding->target;
	return cw_omp_stubs[index];
}
