#include "recorder/audit.h"

#include "base/futex.h"

/* A writer adds a block to the backlog after sealing it, so a few may be taken off first. */
#define LEAST_BACKLOG_BYTES (-(INT64_C(1) << 30))

void cw_audit_begin(struct cw_audit *audit, const struct cw_control *control)
{
	audit->nr_opened = control->nr_opened;
	audit->backlog_bytes = control->backlog_bytes;
	audit->drained_bytes = 0;
}

/* All that was counted before the drain has been drained. A false rest would stall the writers. */
static bool check_backlog(const struct cw_audit *audit, struct cw_control *control)
{
	if (audit->backlog_bytes > audit->drained_bytes)
		control->backlog_bytes -= audit->backlog_bytes - audit->drained_bytes;
	else if (audit->backlog_bytes < LEAST_BACKLOG_BYTES)
		control->backlog_bytes -= audit->backlog_bytes;
	else
		return true;
	return false;
}

/* Otherwise blocks that fell off the list would be lost without a trace. */
static bool check_opened(struct cw_audit *audit)
{
	bool is_sound = (int32_t)(audit->nr_blocks_seen - audit->nr_opened) >= 0;

	if (!is_sound)
		audit->nr_blocks_seen = audit->nr_opened;
	return is_sound;
}

/* If one of these went back, two things would get the same pages or the same id. */
static bool check_rising_words(struct cw_audit *audit, struct cw_control *control)
{
	_Atomic uint32_t *words[CW_NR_RISING_WORDS] = { &control->next_page, &control->last_image,
		                                        &control->last_thread, &control->last_name,
		                                        &control->last_module };
	bool is_sound = true;

	for (size_t i = 0; i < CW_NR_RISING_WORDS; i++) {
		uint32_t value = *words[i];

		if (value >= audit->highest[i]) {
			audit->highest[i] = value;
		} else {
			*words[i] += audit->highest[i] - value;
			is_sound = false;
		}
	}
	return is_sound;
}

bool cw_audit_end(struct cw_audit *audit, struct cw_control *control, uint32_t gate)
{
	bool is_sound = control->gate == gate;

	if (!is_sound)
		control->gate = gate;
	/* Nobody rings a bell that seems to be ringing. */
	if (control->doorbell)
		cw_futex_wake_all(&control->doorbell);
	is_sound &= check_backlog(audit, control);
	is_sound &= check_opened(audit);
	return check_rising_words(audit, control) && is_sound;
}
