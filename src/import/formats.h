/* The readers of foreign formats. A failure's message is in the stream's `error`. */
#pragma once

#include "import/builder.h"
#include "import/scanner.h"

/* What a reader returns, with no message, when the file turns out to be no trace. */
#define CW_NOT_A_TRACE (-ENOMSG)

/* Likewise, but with a message, for a table that lacks a column which events need. */
#define CW_LACKS_COLUMN (-ENODATA)

/* Each `is` function looks at the start of a file. */
bool cw_is_json(struct cw_slice start);
int cw_read_json(struct cw_builder *builder, struct cw_stream *stream);

bool cw_is_hcc_log(struct cw_slice start);
int cw_read_hcc_log(struct cw_builder *builder, struct cw_stream *stream);

bool cw_is_csv(struct cw_slice start);
int cw_read_csv(struct cw_builder *builder, struct cw_stream *stream);

bool cw_is_database(struct cw_slice start);
int cw_read_database(struct cw_builder *builder, struct cw_stream *stream);

bool cw_is_coz(struct cw_slice start);
int cw_read_coz(struct cw_builder *builder, struct cw_stream *stream);
bool cw_is_coz_json(struct cw_slice start);
int cw_read_coz_json(struct cw_builder *builder, struct cw_stream *stream);
/* The value of the key "causal". */
void cw_read_rocprofsys_causal(struct cw_builder *builder, struct cw_scanner *scanner);

/* The value of the key "rocprofiler-sdk-tool". */
void cw_read_rocprofv3_json(struct cw_builder *builder, struct cw_scanner *scanner);
/* The value of the key "coverage", within "rocprofsys". */
void cw_read_coverage_json(struct cw_builder *builder, struct cw_scanner *scanner);
