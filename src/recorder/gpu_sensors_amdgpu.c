/* AMD's sensors, from the files of the amdgpu driver. */
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "recorder/gpu_sensors.h"

/* Models differ in which files they have, and some have one that cannot be read. */
static const struct {
	const char *files[2];
	bool is_in_hwmon;
	uint64_t per_unit;
} sources[CW_NR_SENSORS] = {
	[CW_SENSOR_BUSY_PERCENT] = { { "gpu_busy_percent" }, false, 1 },
	[CW_SENSOR_USED_BYTES] = { { "mem_info_vram_used" }, false, 1 },
	[CW_SENSOR_WATTS] = { { "power1_average", "power1_input" }, true, 1000000 },
	/* At the edge of the die, else at its hottest spot. */
	[CW_SENSOR_CELSIUS] = { { "temp1_input", "temp2_input" }, true, 1000 },
};

struct folders {
	char *device, *hwmon;
};

static const char *open_device(const char *pci_address, void **device)
{
	char *folder = cw_format(CW_PCI_FOLDER "/%s", pci_address);

	/* A partition of a GPU has a function number that is not on the bus. */
	if (access(folder, F_OK))
		folder[strlen(folder) - 1] = '0';
	if (access(folder, F_OK)) {
		free(folder);
		return "it is not in " CW_PCI_FOLDER;
	}

	struct folders *folders = *device = cw_new(struct folders);
	char *pattern = cw_format("%s/hwmon/hwmon*", folder);
	glob_t found;

	folders->device = folder;
	if (!glob(pattern, 0, NULL, &found))
		folders->hwmon = cw_strdup(found.gl_pathv[0]);
	globfree(&found);
	free(pattern);
	return NULL;
}

static const char *read_sensor(void *device, enum cw_gpu_sensor sensor, uint64_t *value)
{
	const struct folders *folders = device;
	__typeof__(*sources) *source = &sources[sensor];
	const char *folder = source->is_in_hwmon ? folders->hwmon : folders->device;
	const char *failure = "the driver has no file for it";

	for (size_t i = 0; folder && i < CW_COUNT(source->files) && source->files[i]; i++) {
		char text[32], *end;
		int status =
			cw_file_read_text(text, sizeof(text), "%s/%s", folder, source->files[i]);
		long long number = strtoll(text, &end, 10);

		if (end > text) {
			*value = ((uint64_t)CW_MAX(number, 0) + source->per_unit / 2) /
			         source->per_unit;
			return NULL;
		}
		if (status != -ENOENT)
			failure = status ? strerror(-status) : "its file holds no number";
	}
	return failure;
}

const struct cw_sensor_driver cw_amdgpu_sensors = { open_device, read_sensor };
