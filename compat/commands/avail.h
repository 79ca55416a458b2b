/* What -avail's lists and its config files share. */
#pragma once

#include "base/pattern.h"
#include "commands/flags.h"
#include "outputs/table.h"

struct cw_row_filter {
	struct cw_pattern *pattern;
	bool excludes;
};

typedef CW_VEC(struct cw_row_filter) cw_filter_vec;
typedef CW_VEC(struct cw_compat_setting) cw_setting_vec;

struct cw_listing {
	const struct cw_command_line *line;
	cw_filter_vec names, categories;
	struct cw_text_table table;
};

/* Copies of those that the flags choose. */
cw_setting_vec cw_listed_settings(const struct cw_listing *listing);
int cw_generate_config(const struct cw_listing *listing, struct cw_error *error);
