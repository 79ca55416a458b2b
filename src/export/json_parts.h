/* The pieces that several JSON outputs share. */
#pragma once

#include "analysis/hotspots.h"
#include "analysis/tree.h"
#include "export/json.h"

/* The key "functions" or "lines". Weights are in periods, or `in_ns`. */
void cw_json_hotspots(struct cw_json *json, const struct cw_trace *trace,
                      const struct cw_group *group, enum cw_hotspot_key key, bool in_ns);
/* Flat, with depths, since JSON readers limit nesting. */
void cw_json_tree(struct cw_json *json, const char *key, const struct cw_trace *trace,
                  const cw_tree *tree, bool of_spans);
/* A key for each. The blob may be NULL. */
void cw_json_annotations(struct cw_json *json, const uint8_t *blob);
