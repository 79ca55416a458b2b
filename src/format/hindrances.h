/* What the recorder notices, from outside, that holds a program back. The findings read it. */
#pragma once

/* Notes on a thread that was seen asleep. Each has its stack, and the time that it stands for. */
enum cw_sleep_kind { CW_SLEEP_FOR_LOCK, CW_SLEEP_FOR_GIL, CW_SLEEP_FOR_OTHER, CW_NR_SLEEP_KINDS };

static const char cw_sleep_names[CW_NR_SLEEP_KINDS][16] = { "[lock wait]", "[GIL wait]", "[wait]" };

/* In place of the last, while another thread runs or is ready to. */
#define CW_COVERED_SLEEP_NAME "[covered wait]"

#define CW_SLEEP_KEY "wait_ns"

/* Counters in percent: of the time that a cgroup's limit stopped the program, and of one core. */
#define CW_THROTTLED_COUNTER "CPU throttled"
#define CW_CPU_LIMIT_COUNTER "CPU limit"
/* A fact of the first process: how many cores it was allowed to run on. */
#define CW_CORES_FACT "cores"
