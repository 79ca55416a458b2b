/* The places in the program that have OpenMP constructs, each with its spans' names. */
#pragma once

#include "format/openmp.h"
#include "runtime/runtime.h"

#define CW_OMP_SITE_BITS 14
#define CW_OMP_NR_SITES (1u << CW_OMP_SITE_BITS)

/* Filled in by whichever threads come first, which all write the same. */
struct cw_omp_site {
	_Atomic uint64_t address;
	void *_Atomic task_stub;
	_Atomic uint32_t names[CW_OMP_NR_EVENTS];
};

/* A hash table. Site 0 stands for an unknown place. */
extern struct cw_omp_site *cw_omp_sites __attribute__((visibility("hidden")));

/* False if there is no memory. Then nothing else may be called. */
bool cw_omp_sites_setup(void);
/* 0 if the address is a runtime's own, or the table is full. */
uint32_t cw_omp_site(const void *return_address);
/* For a construct that was compiled to a function of its own. */
uint32_t cw_omp_site_of_body(const void *return_address, const void *body, bool is_from_gcc);
/*
 * OMPT's return address is wrong after a tail call, and missing for some constructs. So this goes
 * by the call that a stub has just noted, if there is one, and uses that up.
 */
uint32_t cw_omp_take_site(const void *return_address);
void cw_omp_sites_forget(struct cw_address_range code);
uint32_t cw_omp_new_name(uint32_t site, enum cw_openmp_event event);

CW_INLINE uint32_t cw_omp_name(uint32_t site, enum cw_openmp_event event)
{
	uint32_t name = cw_omp_sites[site].names[event];

	return cw_likely(name) ? name : cw_omp_new_name(site, event);
}
