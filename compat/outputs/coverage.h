/* coverage.json and coverage.txt. */
#pragma once

#include "outputs/files.h"
#include "trace/selection.h"

void cw_write_coverage(struct cw_files *files, const struct cw_selection *selection, int suffix);
