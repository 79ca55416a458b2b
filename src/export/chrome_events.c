#include "export/chrome_events.h"

void cw_chrome_begin_event(struct cw_json *json, const char *phase, const char *name, int64_t pid,
                           uint64_t tid)
{
	cw_json_open(json, NULL, '{');
	cw_json_text(json, "ph", phase);
	cw_json_text(json, "name", name);
	cw_json_int(json, "pid", pid);
	cw_json_uint(json, "tid", tid);
}

void cw_chrome_label(struct cw_json *json, const char *what, int64_t pid, uint64_t tid,
                     const char *label)
{
	cw_chrome_begin_event(json, "M", what, pid, tid);
	cw_json_open(json, "args", '{');
	cw_json_text(json, "name", label);
	cw_json_close(json, '}');
	cw_json_close(json, '}');
}
