/* Answers the runtime's requests for patch plans. Each module is planned once. */
#pragma once

#include "patch/plan_writer.h"
#include "recorder/recorder.h"

/* One for each enum cw_plan_kind. Both run between two drains. */
struct cw_planner {
	/* Spares opening the others. */
	bool (*wants)(struct cw_recorder *recorder, const char *path, bool is_executable);
	/* `writer->module` has no obstacle. With no code and no payload, there is no plan. */
	void (*plan)(struct cw_recorder *recorder, const struct cw_module_file *file,
	             bool is_executable, struct cw_plan_writer *writer);
};

void cw_plans_answer(struct cw_recorder *recorder);
/* For a planner with work left that the program need not wait for. The plan is then final. */
void cw_plans_send_early(struct cw_plan_writer *writer);
