#include "unwind/python_layout.h"

static const struct cw_python_layout layouts[] = {
	{ .minor = 9,
	  .thread = { .frame = 24, .id = 176, .profiler = 56 },
	  .frame = { .previous = 24, .code = 32, .instruction = 104, .locals = 360 },
	  .code = { .name = 112, .file = 104, .first_line = 40, .lines = 120, .extra = 144 },
	  .text = { 48, 72 } },
	{ .minor = 10,
	  .thread = { .frame = 24, .c_frame = 48, .id = 176, .profiler = 56 },
	  .c_frame = { .previous = 8 },
	  .frame = { .previous = 24, .code = 32, .instruction = 96, .locals = 352 },
	  .code = { .name = 112, .file = 104, .first_line = 40, .lines = 120, .extra = 144 },
	  .text = { 48, 72 } },
	{ .minor = 11,
	  .thread = { .c_frame = 56, .id = 152, .profiler = 64, .chunk = 296 },
	  .c_frame = { .frame = 8, .previous = 16 },
	  .frame = { .previous = 48,
	             .code = 32,
	             .instruction = 56,
	             .is_entry = 68,
	             .owner = 69,
	             .locals = 72 },
	  .code = { .name = 128,
	            .file = 112,
	            .first_line = 72,
	            .lines = 136,
	            .extra = 176,
	            .instructions = 184 },
	  .text = { 48, 72 } },
	{ .minor = 12,
	  .thread = { .c_frame = 56, .id = 136, .profiler = 64, .chunk = 232 },
	  .c_frame = { .frame = 0, .previous = 8 },
	  .frame = { .previous = 8, .code = 0, .instruction = 56, .owner = 70, .locals = 72 },
	  .code = { .name = 128,
	            .file = 112,
	            .first_line = 68,
	            .lines = 136,
	            .extra = 184,
	            .instructions = 192 },
	  .text = { 40, 56 } },
	{ .minor = 13,
	  .thread = { .frame = 72, .id = 152, .profiler = 80, .chunk = 232 },
	  .frame = { .previous = 8, .code = 0, .instruction = 56, .owner = 70, .locals = 72 },
	  .code = { .name = 128,
	            .file = 112,
	            .first_line = 68,
	            .lines = 136,
	            .extra = 192,
	            .instructions = 200 },
	  .text = { 40, 56 } },
};

const struct cw_python_layout *cw_python_layout(unsigned minor)
{
	unsigned index = minor - layouts[0].minor;

	return index < CW_COUNT(layouts) ? &layouts[index] : NULL;
}
