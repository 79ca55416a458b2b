/* Other tools' formats. A failure to write shows in the stream's error flag. */
#pragma once

#include <stdio.h>

#include "trace/selection.h"

int cw_export_perfetto(const struct cw_selection *selection, FILE *out, struct cw_error *error);
int cw_export_chrome(const struct cw_selection *selection, FILE *out, struct cw_error *error);
int cw_export_pprof(const struct cw_selection *selection, FILE *out, struct cw_error *error);
int cw_export_folded(const struct cw_selection *selection, FILE *out, struct cw_error *error);
int cw_export_lcov(const struct cw_selection *selection, FILE *out, struct cw_error *error);
int cw_export_coz(const struct cw_selection *selection, FILE *out, struct cw_error *error);

typedef const char *cw_category_namer(enum cw_category category);

int cw_export_perfetto_as(const struct cw_selection *selection, cw_category_namer *category_name,
                          FILE *out, struct cw_error *error);
