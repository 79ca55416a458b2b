/* A Kokkos tool. Kokkos loads it as it starts, and looks these functions up by name. */
#include <stdio.h>

#include "runtime/plugin.h"
#include "runtime/span_api.h"

#define TEXT_BYTES 512u

/* So that a pop too many cannot end some other span. */
static _Thread_local size_t nr_open_regions;

/* Kokkos's own layouts. */
struct space {
	char name[64];
};

struct tool_settings {
	bool requires_global_fencing;
};

static bool is_recording;
static uint32_t device_key, bytes_key;

#define CALLBACK(signature)  \
	CW_EXPORT signature; \
	signature

CALLBACK(void kokkosp_init_library(int order, uint64_t version, uint32_t nr_devices, void *devices))
{
	char text[24];

	is_recording = &cw_plugin_api && cw_plugin_api.is_recording();
	if (!is_recording)
		return;
	device_key = cw_span_api.keys("device");
	bytes_key = cw_span_api.keys("bytes");
	snprintf(text, sizeof(text), "%llu", (unsigned long long)version);
	cw_span_api.fact("Kokkos tools interface", text);
}

/* Otherwise Kokkos would wait for the device around every kernel, for our sake. */
CALLBACK(void kokkosp_request_tool_settings(uint32_t nr_settings, struct tool_settings *settings))
{
	if (nr_settings)
		settings->requires_global_fencing = false;
}

static void enter(const char *name)
{
	if (is_recording)
		cw_span_api.enter(
			cw_span_api.name(CW_CATEGORY_KOKKOS, name && *name ? name : "[unnamed]"));
}

static void leave(uint32_t key, uint64_t value)
{
	if (is_recording)
		cw_span_api.leave(&(struct cw_values){ key, 1, &(int64_t){ (int64_t)value } });
}

/* Kokkos hands the id back at the end, so it carries the device. */
#define SPAN_CALLBACKS(kind)                                                                 \
	CALLBACK(void kokkosp_begin_##kind(const char *name, uint32_t device, uint64_t *id)) \
	{                                                                                    \
		*id = device;                                                                \
		enter(name);                                                                 \
	}                                                                                    \
	CALLBACK(void kokkosp_end_##kind(uint64_t id))                                       \
	{                                                                                    \
		leave(device_key, id);                                                       \
	}

SPAN_CALLBACKS(parallel_for)
SPAN_CALLBACKS(parallel_reduce)
SPAN_CALLBACKS(parallel_scan)
SPAN_CALLBACKS(fence)

CALLBACK(void kokkosp_push_profile_region(const char *name))
{
	nr_open_regions++;
	enter(name);
}

CALLBACK(void kokkosp_pop_profile_region(void))
{
	if (nr_open_regions && is_recording)
		cw_span_api.leave(NULL);
	nr_open_regions -= nr_open_regions > 0;
}

static _Thread_local uint64_t copy_bytes;

CALLBACK(void kokkosp_begin_deep_copy(struct space to_space, const char *to_name, const void *to,
                                      struct space from_space, const char *from_name,
                                      const void *from, uint64_t bytes))
{
	char text[TEXT_BYTES];

	copy_bytes = bytes;
	snprintf(text, sizeof(text), "deep_copy %.160s (%.64s) to %.160s (%.64s)", from_name,
	         from_space.name, to_name, to_space.name);
	enter(text);
}

CALLBACK(void kokkosp_end_deep_copy(void))
{
	leave(bytes_key, copy_bytes);
}

CALLBACK(void kokkosp_profile_event(const char *name))
{
	if (is_recording)
		cw_plugin_api.mark(name);
}
