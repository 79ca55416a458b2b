/* What the formats of AMD's profilers have in common. */
#pragma once

#include "import/builder.h"

/* For an operation that is known only by a name such as CopyHostToDevice or FillBuffer. */
enum cw_category cw_rocm_category(struct cw_slice name, enum cw_category otherwise);
/* From a HIP call's printed arguments; 0 if they have none. */
uint64_t cw_rocm_size_argument(struct cw_slice arguments);
/* For cw_builder_queue(). Each is negative if unknown. */
uint64_t cw_rocm_queue(int64_t stream, int64_t queue);
/* AMD's grids count threads, where ours count blocks. */
uint32_t cw_rocm_shape(struct cw_builder *builder, struct cw_shape shape);
/* A ROCTx mark or range. The span needs no track. */
void cw_rocm_add_marker(struct cw_builder *builder, uint32_t process, int64_t tid,
                        struct cw_span span);
