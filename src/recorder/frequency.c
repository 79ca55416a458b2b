#include "recorder/frequency.h"

#include <sched.h>

#include "base/file.h"

/* 0 if unreadable. */
static uint64_t read_mhz(const char *folder, unsigned core)
{
	char text[32];

	cw_file_read_text(text, sizeof(text), "%s/cpu%u/cpufreq/scaling_cur_freq", folder, core);
	return strtoull(text, NULL, 10) / 1000;
}

void cw_frequencies_find(cw_frequencies *cores, const char *folder)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	for (unsigned core = 0; core < CPU_SETSIZE; core++)
		if (CPU_ISSET(core, &allowed) && read_mhz(folder, core))
			cw_vec_push(cores, (struct cw_core_frequency){ .core = core });
}

void cw_frequencies_poll(cw_frequencies *cores, const char *folder, struct cw_catalog *catalog,
                         struct cw_encoder *encoder, uint64_t ns)
{
	cw_vec_each(entry, cores) {
		uint64_t mhz = read_mhz(folder, entry->core);
		char name[48];

		if (!mhz || mhz == entry->mhz)
			continue;
		if (!entry->track) {
			snprintf(name, sizeof(name), "Core %u frequency", entry->core);
			entry->track = cw_catalog_put_track(
				catalog, &(struct cw_track_description){ .kind = CW_TRACK_COUNTER,
			                                                 .name = name,
			                                                 .unit = "MHz" });
		}
		entry->mhz = mhz;
		cw_encode_metric(encoder, entry->track, ns, mhz);
	}
}
