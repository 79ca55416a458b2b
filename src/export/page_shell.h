/*
 * The HTML around a page's data. The data is in named parts of JSON, deflated and in base64, so no
 * name from a trace is ever markup. web/data.d.ts describes each part.
 */
#pragma once

#include "base/buf.h"
#include "base/map.h"
#include "export/json.h"
#include "export/report.h"

struct cw_page {
	FILE *out;
	uint64_t bytes; /* so far */

	FILE *plain_stream;
	char *plain_text;
	size_t plain_bytes;
};

struct cw_page_part {
	struct cw_json json;
	cw_buf packed;
	struct z_stream_s *deflater;
};

/* Where and how to print what shows if scripts do not run. Then begin the page. */
struct cw_report cw_page_open_plain_text(struct cw_page *page);
void cw_page_begin(struct cw_page *page, const char *title);
void cw_page_end(struct cw_page *page);

/* The part must not move until it is sealed. */
struct cw_json *cw_part_begin(struct cw_page_part *part);
/* Ends the writing, and returns the bytes that it would take in a page. */
size_t cw_part_seal(struct cw_page_part *part);
/* Seals it if need be, and frees it. */
void cw_page_add(struct cw_page *page, const char *name, struct cw_page_part *part);

/* A name, cut short if it is very long. */
void cw_json_name(struct cw_json *json, const char *key, const char *text);

/* An array with `value` for each `item` of a vector. Like values side by side deflate best. */
#define cw_json_column(json, key, write, item, vec, value) \
	do {                                               \
		cw_json_open(json, key, '[');              \
		cw_vec_each(item, vec)                     \
			write(json, NULL, value);          \
		cw_json_close(json, ']');                  \
	} while (0)

/* Numbers the ids that a part uses from 0 up, so that it lists no others. */
struct cw_numbering {
	struct cw_map numbers;
	cw_u64_vec ids;
};

uint64_t cw_number_of(struct cw_numbering *numbering, uint64_t id);
void cw_numbering_free(struct cw_numbering *numbering);
