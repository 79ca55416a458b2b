/* Causal profiles of Coz and Omnitrace. They are recognised, but hold no events. */
#include "import/formats.h"

bool cw_is_coz(struct cw_slice start)
{
	while (cw_slice_take_prefix(&start, "\n") || cw_slice_take_prefix(&start, "\r"))
		;
	return cw_slice_starts_with(start, "startup\ttime=") ||
	       cw_slice_starts_with(start, "experiment\tselected=");
}

void cw_note_causal_profile(struct cw_builder *builder)
{
	cw_trace_problem(builder->trace, false,
	                 "%s holds only causal experiments, and no timeline or samples",
	                 builder->file);
}

int cw_read_coz(struct cw_builder *builder, struct cw_stream *stream)
{
	cw_note_causal_profile(builder);
	return 0;
}
