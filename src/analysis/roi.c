#include "analysis/roi.h"

#include <inttypes.h>

#include "base/decimal.h"

#define DIGITS "0123456789"
#define MS_DIGITS 6

static bool parse_whole(struct cw_slice text, uint64_t *number)
{
	int64_t value;

	if (strspn(text.at, DIGITS) < text.size || !cw_decimal_parse(text, 0, &value))
		return false;
	*number = (uint64_t)value;
	return true;
}

/* Without a unit it is in milliseconds, as the trace shows it. */
static bool parse_time(struct cw_slice text, bool needs_unit, uint64_t *ns)
{
	static const struct {
		const char *name;
		int digits;
	} units[] = { { "ns", 0 },         { "us", 3 }, { "µs", 3 },
		      { "ms", MS_DIGITS }, { "s", 9 },  { "", MS_DIGITS } };
	size_t unit = 0;
	int64_t value;

	while (!cw_slice_take_suffix(&text, units[unit].name))
		unit++;
	if ((needs_unit && !*units[unit].name) ||
	    !cw_decimal_parse(cw_slice_trim(text), units[unit].digits, &value) || value < 0)
		return false;
	*ns = (uint64_t)value;
	return true;
}

static bool parse_id(const char *text, uint32_t id[3])
{
	for (size_t i = 0; i < 3; i++) {
		struct cw_slice part = { text, strspn(text, DIGITS) };
		uint64_t number;

		if (!parse_whole(part, &number) || number > UINT32_MAX ||
		    text[part.size] != (i < 2 ? '.' : 0))
			return false;
		id[i] = (uint32_t)number;
		text += part.size + 1;
	}
	return true;
}

static enum cw_roi_kind parse_place(struct cw_roi_point *point, char sigil, const char *rest)
{
	if (sigil == '%')
		return CW_ROI_TEXT;
	if (sigil == '#' && parse_id(rest, point->id))
		return CW_ROI_ID;
	if (sigil == '@' && parse_whole(cw_slice_of(rest), &point->value))
		return CW_ROI_LINE;
	if ((sigil == '^' || sigil == '@') &&
	    parse_time(cw_slice_of(rest), sigil == '@', &point->value))
		return CW_ROI_TIME;
	return CW_ROI_NONE;
}

int cw_roi_parse(struct cw_roi_point *point, const char *flag, const char *spelling,
                 struct cw_error *error)
{
	*point = (struct cw_roi_point){ .flag = flag, .spelling = spelling, .nr_wanted = 1 };
	if (!spelling)
		return 0;

	struct cw_slice count = { spelling, strspn(spelling, DIGITS) };
	const char *sigil = cw_slice_end(count);

	if (*sigil &&
	    (!count.size || (strchr("%#", *sigil) && parse_whole(count, &point->nr_wanted))))
		point->kind = parse_place(point, *sigil, sigil + 1);
	if (!point->kind || !point->nr_wanted)
		return cw_fail(
			error,
			"%s: expected @LINE, ^TIME, [N]%%REGEX or #DEVICE.QUEUE.OP, not \"%.200s\"",
			flag, spelling);
	if (point->kind == CW_ROI_TEXT &&
	    !(point->pattern = cw_pattern_new(sigil + 1, flag, error)))
		return -EINVAL;
	return 0;
}

void cw_roi_free(struct cw_roi_point *point)
{
	cw_pattern_free(point->pattern);
}

static bool fits_text(struct cw_roi_point *point, const struct cw_timeline_order *order,
                      struct cw_text_block block)
{
	for (const struct cw_text_line *line; (line = cw_text_block_take(&order->text, &block));) {
		if (point->kind == CW_ROI_LINE && order->selection->trace->is_log &&
		    line->place == point->value)
			return true;
		if (point->kind == CW_ROI_TEXT &&
		    cw_pattern_finds(point->pattern, line->text, line->size)) {
			point->match = line;
			return true;
		}
	}
	return false;
}

static bool fits_operation(const struct cw_roi_point *point, const struct cw_trace *trace,
                           const struct cw_timeline_operation *operation, uint64_t first_ns)
{
	const struct cw_track *queue = &trace->tracks.items[operation->track];

	switch (point->kind) {
	case CW_ROI_LINE:
		return operation->line == point->value;
	case CW_ROI_TIME:
		return operation->start_ns - first_ns >= point->value;
	case CW_ROI_ID:
		return trace->devices.items[queue->device].number == point->id[0] &&
		       queue->number == point->id[1] && operation->number == point->id[2];
	default:
		return false;
	}
}

bool cw_roi_is_at(struct cw_roi_point *point, const struct cw_timeline_order *order,
                  const struct cw_timeline_operation *operation, struct cw_text_block text,
                  uint64_t first_ns)
{
	return (fits_text(point, order, text) ||
	        (operation &&
	         fits_operation(point, order->selection->trace, operation, first_ns))) &&
	       ++point->nr_met == point->nr_wanted;
}

int cw_roi_fail(const struct cw_roi_point *point, const char *path, struct cw_error *error)
{
	static const char *const lacks[] = { [CW_ROI_LINE] = "no record or text on that line",
		                             [CW_ROI_TIME] = "no record that starts so late",
		                             [CW_ROI_TEXT] = "no text that matches",
		                             [CW_ROI_ID] = "no record with that id" };

	if (point->nr_met == point->nr_wanted)
		return cw_fail(error, "%s %.200s: in %s no record follows that text", point->flag,
		               point->spelling, path);
	if (point->nr_met)
		return cw_fail(error, "%s %.200s: %s has only %" PRIu64 " that match", point->flag,
		               point->spelling, path, point->nr_met);
	return cw_fail(error, "%s %.200s: %s has %s", point->flag, point->spelling, path,
	               lacks[point->kind]);
}
