#include "sources/rocm/code.h"

#include <stdlib.h>
#include <string.h>

#include "sources/device/device.h"
#include "sources/device/table.h"
#include "sources/rocm/agents.h"

#define DESCRIPTOR_SUFFIX ".kd"

static struct cw_table kernels = CW_TABLE_OF(const struct cw_gpu_kernel *);

static void add_kernel(const struct rp_kernel_symbol_data *symbol)
{
	char *name = strdup(symbol->kernel_name ? symbol->kernel_name : "");
	char *suffix = name ? strrchr(name, '.') : NULL;

	if (suffix && !strcmp(suffix, DESCRIPTOR_SUFFIX))
		*suffix = 0;

	const struct cw_gpu_kernel *kernel = cw_device_add_kernel(&(struct cw_gpu_kernel){
		.code_object = symbol->code_object_id,
		.name = name,
		.registers = symbol->arch_vgpr_count + symbol->accum_vgpr_count,
		.shared_bytes = symbol->group_segment_size,
		.scratch_bytes = symbol->private_segment_size });

	cw_table_put(&kernels, symbol->kernel_id, &kernel);
	free(name);
}

void cw_rocm_hear_code(const cw_sdk_record *record, rp_user_data_t *slot)
{
	bool is_loaded = record->phase == RP_PHASE_ENTER;

	if (record->operation == RP_CODE_OBJECT_LOAD) {
		const struct rp_code_object_data *object = record->payload;

		cw_device_code_object(
			&(struct cw_gpu_code_object){ .id = object->code_object_id,
		                                      .agent = cw_rocm_agent(object->rocp_agent),
		                                      .uri = object->uri,
		                                      .bytes = object->load_size,
		                                      .is_loaded = is_loaded });
	} else if (record->operation == RP_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER) {
		const struct rp_kernel_symbol_data *symbol = record->payload;

		if (is_loaded)
			add_kernel(symbol);
		else
			cw_table_take(&kernels, symbol->kernel_id, NULL);
	}
}

const struct cw_gpu_kernel *cw_rocm_kernel(uint64_t sdk_id)
{
	const struct cw_gpu_kernel *kernel = NULL;

	cw_table_get(&kernels, sdk_id, &kernel);
	return kernel;
}
