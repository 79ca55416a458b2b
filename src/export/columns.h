/*
 * Events as columns of numbers, for python/causeway/_stream.py. The two are built together, so this
 * is no format to keep.
 *
 * It is a series of blocks, each led by a line with its name and two numbers. A block of "spans",
 * "operations" or "samples" has that many columns and rows of 64-bit integers, in order of time.
 * One of "annotations" has that many bytes, which are lines of JSON that rows refer to by number.
 * After the line of "tables" comes JSON, to the end.
 */
#pragma once

#include <stdio.h>

#include "trace/selection.h"

int cw_export_columns(const struct cw_selection *selection, FILE *out, struct cw_error *error);
