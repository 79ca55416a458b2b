/* A task with a depend object of each kind, as GCC 13 passes them. */
#include <stdint.h>

enum { HAS_DEPENDENCES = 8, NR_KINDS = 5, NR_COUNTS = 5 };

void GOMP_task(void (*body)(void *), void *data, void *copy, long size, long alignment,
               _Bool condition, unsigned flags, uintptr_t *dependences, int priority, void *event);

static void body(void *unused)
{
}

/* Outside a team libgomp ignores them, so an older one takes the newest kind too. */
int main(void)
{
	uintptr_t objects[NR_KINDS][2], list[NR_COUNTS + NR_KINDS] = { 0, NR_KINDS };

	for (int i = 0; i < NR_KINDS; i++) {
		objects[i][0] = (uintptr_t)objects[i];
		objects[i][1] = i + 1;
		list[NR_COUNTS + i] = (uintptr_t)objects[i];
	}
	GOMP_task(body, 0, 0, 0, 1, 1, HAS_DEPENDENCES, list, 0, 0);
	return 0;
}
