/* Turns names into ids, telling the recorder each one once. */
#pragma once

#include "runtime/runtime.h"

/* Lives as long as the process. */
struct cw_name {
	uint64_t hash;
	uint32_t id, category;
	uint32_t length;
	bool is_capture;         /* the region that --capture names */
	_Alignas(8) char text[]; /* zeroes follow, up to a multiple of 8 */
};

/* A word at a time. That may read past the text's end, but never past its page's. */
CW_INLINE bool cw_name_is(const struct cw_name *name, const char *text)
{
	size_t length = name->length, at = 0;
	uint64_t ours, theirs;

	if (cw_unlikely((uintptr_t)text % CW_PAGE_BYTES + length + sizeof(ours) > CW_PAGE_BYTES))
		return !strcmp(name->text, text);
	for (;; at += sizeof(ours)) {
		memcpy(&ours, name->text + at, sizeof(ours));
		memcpy(&theirs, text + at, sizeof(theirs));
		if (length - at < sizeof(ours))
			return !((ours ^ theirs) << 8 * (7 - (length - at)));
		if (ours != theirs)
			return false;
	}
}

/* Takes no lock unless the name is new. NULL if there is no room. Not from our signal handler. */
const struct cw_name *cw_name_intern(enum cw_category category, const char *text);
bool cw_name_exists(enum cw_category category, const char *text);
/* A new id for a name, of which cw_name_exists() will not hear. 0 if there is no room. */
uint32_t cw_name_define(enum cw_category category, const char *text);
