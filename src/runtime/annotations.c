#include "runtime/annotations.h"

#include "runtime/stream.h"

#define MAX_TEXT_BYTES 4096u

static size_t text_bytes(const char *text)
{
	return text ? strnlen(text, MAX_TEXT_BYTES) : 0;
}

static size_t most_bytes(const struct cw_annotation *annotation)
{
	bool is_text = annotation->type == CW_ANNOTATION_TEXT;

	return 5 + text_bytes(annotation->key) +
	       (is_text ? text_bytes(annotation->value.text) : CW_VARINT_MAX_BYTES);
}

static uint8_t *put_blob(uint8_t *out, const void *data, size_t size)
{
	out = cw_varint_put(out, size);
	return size ? mempcpy(out, data, size) : out;
}

static uint8_t *put_annotation(uint8_t *out, const struct cw_annotation *annotation)
{
	uint8_t number[CW_VARINT_MAX_BYTES];

	out = put_blob(out, annotation->key, text_bytes(annotation->key));
	if (annotation->type == CW_ANNOTATION_TEXT) {
		*out++ = CW_VALUE_TEXT;
		return put_blob(out, annotation->value.text, text_bytes(annotation->value.text));
	}
	if (annotation->type == CW_ANNOTATION_REAL) {
		*out++ = CW_VALUE_REAL;
		return put_blob(out, &annotation->value.real, sizeof(double));
	}
	*out++ = CW_VALUE_INTEGER;
	return put_blob(
		out, number,
		(size_t)(cw_varint_put(number, cw_zigzag(annotation->value.integer)) - number));
}

void cw_annotations_encode(struct cw_encoded_annotations *out, const struct cw_annotation *list,
                           size_t count)
{
	static _Atomic bool warned;
	size_t size = 0, nr_kept = 0;

	while (list && nr_kept < count &&
	       size + most_bytes(&list[nr_kept]) <= CW_MAX_ANNOTATION_BYTES)
		size += most_bytes(&list[nr_kept++]);
	out->bytes = size > sizeof(out->short_bytes) ? cw_runtime_pages(CW_MAX_ANNOTATION_BYTES)
	                                             : out->short_bytes;
	out->size = 0;
	if (list && (nr_kept < count || !out->bytes) && cw_runtime_ready() &&
	    !atomic_exchange(&warned, true))
		cw_report_problem(false, "a region's annotations were cut at the limit of 16 KiB");
	for (size_t i = 0; out->bytes && i < nr_kept; i++)
		out->size = (size_t)(put_annotation(out->bytes + out->size, &list[i]) - out->bytes);
}

void cw_annotations_discard(struct cw_encoded_annotations *annotations)
{
	if (annotations->bytes && annotations->bytes != annotations->short_bytes)
		cw_syscall(SYS_munmap, annotations->bytes, CW_MAX_ANNOTATION_BYTES);
}
