/* Reading for one sink that wants few of the events, where unpacking the input is most of the work.
 */
#pragma once

#include "trace/selection.h"

/* Several threads unpack, and take turns at the sink's spans, samples and points. */
void cw_read_in_turns(const struct cw_selection *selection, struct cw_sink *sink);
