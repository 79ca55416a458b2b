/* Places in Python code. Each becomes an address in a module, which is its source file. */
#pragma once

#include "recorder/decode.h"

/* A frame for cw_catalog_stack(). */
uint64_t cw_python_site_frame(struct cw_catalog *catalog, const char *function, const char *file,
                              uint32_t line);
bool cw_take_python_site(struct cw_recorder *recorder, const struct cw_decoded *record);
/* What such a frame was made from. */
const char *cw_python_site_function(const struct cw_catalog *catalog, uint64_t frame,
                                    uint32_t *line);
