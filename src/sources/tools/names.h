/* The names of kinds, operations and statuses. These are members of struct cw_tool_api. */
#pragma once

#include "causeway/tool.h"

#define CW_TOOL_KINDS_END (CW_TOOL_KERNEL + 1)

/* Gives a function's name a number, counting from 1. 0 if there is no memory. */
uint32_t cw_names_intern_call(const char *name);

const char *cw_names_kind(enum cw_tool_kind kind);
const char *cw_names_operation(enum cw_tool_kind kind, uint32_t operation);
const char *cw_names_status(enum cw_tool_status status);
const char *cw_names_status_text(enum cw_tool_status status);
enum cw_tool_status cw_names_find_kind(const char *name, enum cw_tool_kind *kind);
enum cw_tool_status cw_names_find_operation(enum cw_tool_kind kind, const char *name,
                                            uint32_t *operation);
void cw_names_visit_kinds(cw_tool_name_visitor *visit, void *data);
enum cw_tool_status cw_names_visit_operations(enum cw_tool_kind kind, cw_tool_name_visitor *visit,
                                              void *data);
void cw_names_visit_statuses(cw_tool_name_visitor *visit, void *data);
