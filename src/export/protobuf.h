/* Protocol buffers, written by hand: the formats need a few dozen fields and no reflection. */
#pragma once

#include "base/buf.h"

void cw_proto_uint(cw_buf *out, unsigned field, uint64_t value);
void cw_proto_fixed64(cw_buf *out, unsigned field, uint64_t value);
void cw_proto_double(cw_buf *out, unsigned field, double value);
/* Strings must be valid UTF-8, so what is not becomes U+FFFD. */
void cw_proto_string(cw_buf *out, unsigned field, const void *text, size_t size);
void cw_proto_text(cw_buf *out, unsigned field, const char *text);
/* A nested message lasts from open to close, which takes what open returned. */
size_t cw_proto_open(cw_buf *out, unsigned field);
void cw_proto_close(cw_buf *out, size_t mark);
