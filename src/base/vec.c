#include "base/vec.h"

void *cw_vec_enlarge(void *items, size_t *capacity, size_t needed, size_t item_bytes)
{
	*capacity = CW_MAX(needed, CW_MAX(*capacity * 2, 4));
	return cw_realloc(items, *capacity, item_bytes);
}

void cw_text_vec_free(cw_text_vec *texts)
{
	cw_vec_each(text, texts)
		free(*text);
	cw_vec_free(texts);
}
