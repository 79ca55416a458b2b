/* The names of a flight recorder's further files. */
#pragma once

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/recording.h"

#define CW_SEGMENT_SUFFIX ".part"

/* 3.rec has 3-1.part, 3-2.part and so on. A new string. */
static inline char *cw_segment_file(const char *path, uint64_t number)
{
	size_t length = strlen(path);

	if (cw_text_ends_with(path, CW_RECORDING_FILE_SUFFIX))
		length -= strlen(CW_RECORDING_FILE_SUFFIX);
	return cw_format("%.*s-%llu" CW_SEGMENT_SUFFIX, (int)length, path,
	                 (unsigned long long)number);
}

/* The same, but number 0 is the recorder's own file. */
static inline char *cw_segment_path(const char *path, uint64_t number)
{
	return number ? cw_segment_file(path, number) : cw_strdup(path);
}

static inline bool cw_is_segment_name(const char *name)
{
	const char *dash = name + strspn(name, "0123456789");
	size_t nr_digits = dash > name && *dash == '-' ? strspn(dash + 1, "0123456789") : 0;

	return nr_digits && !strcmp(dash + 1 + nr_digits, CW_SEGMENT_SUFFIX);
}
