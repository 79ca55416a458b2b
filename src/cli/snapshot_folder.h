/* Where a snapshot is put together. It takes its name only once it is whole. */
#pragma once

#include "base/error.h"
#include "recorder/options.h"

struct cw_snapshot_folder {
	char *draft, *name;
	bool is_numbered; /* `name` is only a stem until it is finished */
	bool overwrite;
};

int cw_snapshot_folder_begin(struct cw_snapshot_folder *folder, const char *recording,
                             const struct cw_run_options *options, struct cw_error *error);
/* Appends the start of `fd` to the copy of that recorder's file, or of one of its segments. */
int cw_snapshot_folder_append(const struct cw_snapshot_folder *folder, const char *file,
                              uint64_t segment, int fd, uint64_t size, struct cw_error *error);
/* Copies a file and its segments as they are. */
int cw_snapshot_folder_copy(const struct cw_snapshot_folder *folder, const char *file,
                            struct cw_error *error);
int cw_snapshot_folder_finish(struct cw_snapshot_folder *folder, struct cw_error *error);
/* Removes the draft, if it is still that. */
void cw_snapshot_folder_free(struct cw_snapshot_folder *folder);
