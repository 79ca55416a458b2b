/* Finds each thread span's parent and depth, which other tools' files leave to be worked out. */
#pragma once

#include "base/sorter.h"
#include "import/store.h"

struct cw_sorter *cw_nesting_new(void);
void cw_nesting_add(struct cw_sorter *nesting, const struct cw_span *span,
                    enum cw_category category, uint64_t annotations);
int cw_nesting_store(struct cw_sorter *nesting, struct cw_store *store, struct cw_error *error);
