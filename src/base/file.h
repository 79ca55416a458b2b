/* Whole reads and writes. Each returns 0 or -errno, and sets errno too. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "base/compiler.h"

int cw_file_write(int fd, const void *data, size_t size);
/* -ENODATA if the file ends first. */
int cw_file_read_at(int fd, void *data, size_t size, uint64_t offset);
/* The start of a small file, such as those in /proc, as a C string. */
CW_PRINTF(3, 4) int cw_file_read_text(char *text, size_t capacity, const char *path_format, ...);
/* Where temporary files go: $TMPDIR or /tmp. */
const char *cw_file_scratch_folder(void);
/* A nameless temporary file, or NULL. */
FILE *cw_file_scratch(void);
/* Closes every descriptor but the listed ones. */
void cw_file_close_all_but(const int *keep, size_t nr_keep);
