/* The runtime's own way to what span_api.h offers, and a little more. */
#pragma once

#include "runtime/span_api.h"

uint32_t cw_values_name(enum cw_category category, const char *text);
uint32_t cw_values_keys(const char *list);
/* Adds to the innermost open span. */
void cw_values_attach(const struct cw_values *values);
void cw_values_leave(const struct cw_values *values);
void cw_values_note(uint32_t name, const struct cw_values *values, bool with_stack);
void cw_values_fact(const char *key, const char *text);
