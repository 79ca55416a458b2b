/* The OpenMP runtimes in this process: wheels bring their own, so there may be several. */
#pragma once

#include <link.h>

#include "format/records.h"

struct cw_omp_runtime {
	struct cw_address_range code; /* empty once it is unloaded */
	const struct link_map *map;
	enum { CW_OMP_GOMP, CW_OMP_OMPT, CW_OMP_OFFLOAD } kind;
	bool is_announced;
};

/* These two are for when the loader is at work, which keeps other threads out. */
struct cw_omp_runtime *cw_omp_runtime_add(const struct link_map *map);
/* The first for NULL; NULL after the last. */
struct cw_omp_runtime *cw_omp_runtime_next(struct cw_omp_runtime *runtime);

struct cw_omp_runtime *cw_omp_runtime_at(uint64_t address);
void cw_omp_runtimes_forget(struct cw_address_range code);
/* Causeway's own code counts too, since it stands between a program and its runtime. */
bool cw_omp_is_in_runtime(uint64_t address);

void *cw_omp_symbol(const struct link_map *map, const char *name);
