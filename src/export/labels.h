/* What things are called in every output. Those that return `char *` make a new string. */
#pragma once

#include "analysis/host_time.h"
#include "analysis/profile.h"

/* Perfetto shows no span that is nested deeper. */
#define CW_TIMELINE_MAX_DEPTH 250u

/* The host's time outside any span, where no sample names a function. */
#define CW_HOST_LABEL "[host]"

/* The program's name, without its folder or arguments. */
char *cw_process_label(const struct cw_process *process);
char *cw_device_label(const struct cw_trace *trace, uint32_t device);
/* Lanes after the first are numbered. */
char *cw_track_label(const struct cw_trace *trace, uint32_t track, uint32_t lane);
char *cw_group_label(const struct cw_profile *profile, const struct cw_group *group);
char *cw_share_label(const struct cw_trace *trace, const struct cw_share *share);
/* The file name alone, or "". */
const char *cw_function_module(const struct cw_trace *trace, uint32_t function);
const char *cw_point_kind_name(enum cw_point_kind kind);
const char *cw_sample_source_name(uint32_t sources);
/* Signals for each second of sampled CPU time. */
uint64_t cw_real_sample_rate(const struct cw_sampling *sampling);
/* What a call of a GPU's API shares with its operations, over all processes; or 0. */
uint64_t cw_flow_id(const struct cw_trace *trace, const struct cw_span *span);
