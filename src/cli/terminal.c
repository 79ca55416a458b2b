#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"

#define PROGRESS_DELAY_NS (500 * CW_NS_PER_MS)
#define PROGRESS_PERIOD_NS (100 * CW_NS_PER_MS)

static bool is_capable_terminal(FILE *out)
{
	const char *kind = getenv("TERM");

	return isatty(fileno(out)) && !(kind && !strcmp(kind, "dumb"));
}

struct cw_report cw_terminal_report(const struct cw_settings *settings, FILE *out)
{
	const char *no_colour = getenv("NO_COLOR");
	struct cw_report report = { .out = out, .colour = settings->colour == CW_COLOUR_ALWAYS };
	struct winsize size;

	if (settings->colour == CW_COLOUR_AUTO)
		report.colour = is_capable_terminal(out) && !(no_colour && *no_colour);
	if (!ioctl(fileno(out), TIOCGWINSZ, &size))
		report.columns = size.ws_col;
	return report;
}

static void show_progress(size_t done, size_t total)
{
	static _Atomic uint64_t next_ns;
	static _Atomic bool is_shown;
	uint64_t now_ns = cw_monotonic_ns(), due_ns = next_ns;

	if (done == total) {
		if (atomic_exchange(&is_shown, false))
			fputs("\r\033[K", stderr);
		next_ns = 0;
	} else if (now_ns >= due_ns &&
	           atomic_compare_exchange_strong(
			   &next_ns, &due_ns,
			   now_ns + (due_ns ? PROGRESS_PERIOD_NS : PROGRESS_DELAY_NS)) &&
	           due_ns) {
		fprintf(stderr, "\rReading: %zu%%", 100 * done / total);
		is_shown = true;
	}
}

void cw_terminal_show_progress(struct cw_trace *trace)
{
	if (is_capable_terminal(stderr))
		trace->progress = show_progress;
}
