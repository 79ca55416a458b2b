/* metadata.json: the host, the settings, and the other outputs. */
#pragma once

#include "export/json.h"
#include "outputs/files.h"
#include "settings/settings.h"
#include "trace/trace.h"

void cw_write_metadata(struct cw_files *files, const struct cw_trace *trace, const char *recording,
                       int suffix);
/* As a member of "settings". With `is_detailed`, more than its name and value. */
void cw_write_setting_json(struct cw_json *json, const struct cw_compat_setting *setting,
                           bool is_detailed);
const char *cw_setting_type_name(const struct cw_compat_setting *setting);
