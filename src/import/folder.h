/* The files of a folder of traces, and which of them belong together. */
#pragma once

#include "base/error.h"
#include "base/slice.h"
#include "base/vec.h"

/* Whether a file right in it has that ending. */
bool cw_folder_holds(const char *path, const char *ending);
/* Those of one run are neighbours, with the richest format first. */
int cw_folder_list(const char *folder, cw_text_vec *paths, struct cw_error *error);
/* What the paths of one process's files share: "host/123_" of "host/123_kernel_trace.csv". */
struct cw_slice cw_folder_run(const char *path);
/* Whether the second file may hold again what the first does, in another format or zipped. */
bool cw_folder_repeats(const char *first, const char *second);
bool cw_folder_is_named_as_trace(const char *path);
