#include "sources/openmp/sites.h"

#include "base/hash.h"
#include "runtime/span_api.h"
#include "sources/openmp/calls.h"
#include "sources/openmp/stubs.h"

#define MAX_PROBES 64u
/* As an address; 0 means that nobody has looked yet. */
#define NOWHERE 1u

struct cw_omp_site *cw_omp_sites;

/* Apart from the sites, so that going through them touches few pages. */
static _Atomic uint64_t *keys;

bool cw_omp_sites_setup(void)
{
	keys = cw_runtime_pages(CW_OMP_NR_SITES * (sizeof(*keys) + sizeof(*cw_omp_sites)));
	if (keys)
		cw_omp_sites = (struct cw_omp_site *)(keys + CW_OMP_NR_SITES);
	return keys;
}

static uint32_t find_or_add(uint64_t key)
{
	uint64_t hash = cw_hash_u64(key);

	for (uint32_t i = 0; i < MAX_PROBES; i++) {
		uint32_t site = (hash + i) % CW_OMP_NR_SITES;
		uint64_t found = keys[site];

		if (site && !found && atomic_compare_exchange_strong(&keys[site], &found, key))
			return site;
		if (found == key)
			return site;
	}
	return 0;
}

uint32_t cw_omp_site_of_body(const void *return_address, const void *body, bool is_from_gcc)
{
	const void *key = body ? body : return_address;
	uint32_t site = key ? find_or_add((uintptr_t)key) : 0;
	uint64_t address = site ? cw_omp_sites[site].address : NOWHERE;

	if (cw_unlikely(!address)) {
		address = cw_omp_find_construct((uintptr_t)return_address, (uintptr_t)body,
		                                is_from_gcc);
		cw_omp_sites[site].address = address = address ? address : NOWHERE;
	}
	return address == NOWHERE ? 0 : site;
}

uint32_t cw_omp_site(const void *return_address)
{
	return cw_omp_site_of_body(return_address, NULL, false);
}

uint32_t cw_omp_take_site(const void *return_address)
{
	const struct cw_omp_binding *binding = cw_omp_call.binding;

	cw_omp_call.binding = NULL;
	/* A stub that leads to a wrapper was libgomp's, in a process that has both runtimes. */
	if (!binding || binding->target != binding->real)
		return cw_omp_site(return_address);
	if (binding->body == CW_OMP_NO_BODY)
		return cw_omp_site(cw_omp_call.return_address);

	bool is_from_gcc = binding->body == CW_OMP_GCC_BODY;

	return cw_omp_site_of_body(
		cw_omp_call.return_address,
		is_from_gcc ? cw_omp_call.first_argument : cw_omp_call.third_argument, is_from_gcc);
}

void cw_omp_sites_forget(struct cw_address_range code)
{
	for (uint32_t site = 1; keys && site < CW_OMP_NR_SITES; site++) {
		if (keys[site] < code.start || keys[site] >= code.end)
			continue;
		cw_omp_sites[site].address = 0;
		for (size_t i = 0; i < CW_OMP_NR_EVENTS; i++)
			cw_omp_sites[site].names[i] = 0;
	}
}

CW_COLD uint32_t cw_omp_new_name(uint32_t site, enum cw_openmp_event event)
{
	const void *address = (const void *)cw_omp_sites[site].address;
	uint32_t name =
		cw_span_api.site_name(CW_CATEGORY_OPENMP, cw_openmp_events[event].text, address);

	cw_omp_sites[site].names[event] = name;
	return name;
}
