#include "sources/opencl/programs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "sources/device/table.h"
#include "sources/opencl/commands.h"

struct program {
	const struct cw_cl_device *device;
	const char *origin;
	uint64_t id, bytes;
};

struct kernel {
	const struct cw_gpu_kernel *symbol;
	cl_program program;
};

/* Both count the program's references. A kernel is one more to its program. */
static struct cw_table programs = CW_TABLE_OF(struct program);
static struct cw_table kernels = CW_TABLE_OF(struct kernel);
/* By code object and name, since some programs make a new kernel object for each launch. */
static struct cw_table symbols = CW_TABLE_OF(const struct cw_gpu_kernel *);

static void report_program(const struct program *program, bool is_loaded)
{
	char uri[64];

	snprintf(uri, sizeof(uri), "opencl:%s#%" PRIu64, program->origin, program->id);
	cw_device_code_object(&(struct cw_gpu_code_object){
		.id = cw_device_correlation(CW_GPU_OPENCL, program->id),
		.agent = program->device ? program->device->agent : NULL,
		.uri = uri,
		.bytes = program->bytes,
		.is_loaded = is_loaded,
	});
}

/* `bytes` is what the program handed over. To ask for a binary's size would make PoCL compile. */
static void add_program(const struct cw_cl_call *call, const char *origin, uint64_t bytes)
{
	static _Atomic uint64_t nr_programs;
	const struct program program = { cw_cl_first_device(cw_cl_pointer(call, CW_CL_CONTEXT)),
		                         origin, ++nr_programs, bytes };

	if (cw_table_put(&programs, call->returned, &program))
		report_program(&program, true);
}

static void create_from_source(struct cw_cl_call *call)
{
	const struct clCreateProgramWithSource_arguments *source =
		&call->arguments.clCreateProgramWithSource;
	uint64_t bytes = 0;

	if (!cw_cl_forward(call))
		return;
	for (cl_uint i = 0; i < source->count; i++)
		bytes += source->lengths && source->lengths[i] ? source->lengths[i]
		                                               : strlen(source->strings[i]);
	add_program(call, "source", bytes);
}

static void create_from_binary(struct cw_cl_call *call)
{
	if (cw_cl_forward(call))
		add_program(call, "binary", call->arguments.clCreateProgramWithBinary.lengths[0]);
}

static void create_from_il(struct cw_cl_call *call)
{
	if (cw_cl_forward(call))
		add_program(call, "il", call->arguments.clCreateProgramWithIL.length);
}

static void create_built_in(struct cw_cl_call *call)
{
	if (cw_cl_forward(call))
		add_program(call, "built-in", 0);
}

static void link_program(struct cw_cl_call *call)
{
	if (cw_cl_forward(call))
		add_program(call, "linked", 0);
}

static void retain_program(struct cw_cl_call *call)
{
	if (cw_cl_forward(call))
		cw_table_retain(&programs, (uintptr_t)call->arguments.clRetainProgram.program);
}

static void drop_program(cl_program handle)
{
	struct program program;

	if (cw_table_release(&programs, (uintptr_t)handle, &program))
		report_program(&program, false);
}

static void release_program(struct cw_cl_call *call)
{
	drop_program(call->arguments.clReleaseProgram.program);
	cw_cl_forward(call);
}

/* For a block. It includes the __local arguments, as they are now set. */
static uint32_t memory_of(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info which)
{
	cl_ulong bytes;

	return CW_CL_GET(clGetKernelWorkGroupInfo, bytes, handle, device, which) ? (uint32_t)bytes
	                                                                         : 0;
}

static bool make_symbol(void *value, void *description)
{
	return (*(const struct cw_gpu_kernel **)value = cw_device_add_kernel(description));
}

static const struct cw_gpu_kernel *intern_symbol(struct cw_gpu_kernel *description)
{
	const struct cw_gpu_kernel *symbol;
	uint64_t key = cw_hash_bytes(description->name, strlen(description->name)) +
	               description->code_object;

	for (; cw_table_get_or_make(&symbols, key, &symbol, make_symbol, description); key++)
		if (symbol->code_object == description->code_object &&
		    !strcmp(symbol->name, description->name))
			return symbol;
	return NULL;
}

static const struct cw_gpu_kernel *symbol_of(cl_kernel handle, const struct program *program)
{
	cl_device_id device = program->device ? program->device->id : NULL;
	const struct cw_gpu_kernel *symbol = NULL;
	size_t bytes = 0;

	cw_cl_next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &bytes);

	char *name = calloc(bytes + 1, 1);

	if (name && !cw_cl_next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, bytes, name, NULL))
		symbol = intern_symbol(&(struct cw_gpu_kernel){
			.code_object = cw_device_correlation(CW_GPU_OPENCL, program->id),
			.name = name,
			.shared_bytes = memory_of(handle, device, CL_KERNEL_LOCAL_MEM_SIZE),
			.scratch_bytes = memory_of(handle, device, CL_KERNEL_PRIVATE_MEM_SIZE),
		});
	free(name);
	return symbol;
}

static const struct cw_gpu_kernel *add_kernel(cl_kernel handle)
{
	struct program program = { 0 };
	struct kernel kernel;

	if (!CW_CL_GET(clGetKernelInfo, kernel.program, handle, CL_KERNEL_PROGRAM))
		return NULL;
	cw_table_get(&programs, (uintptr_t)kernel.program, &program);
	kernel.symbol = symbol_of(handle, &program);
	if (cw_table_put(&kernels, (uintptr_t)handle, &kernel))
		cw_table_retain(&programs, (uintptr_t)kernel.program);
	return kernel.symbol;
}

static void create_kernel(struct cw_cl_call *call)
{
	if (cw_cl_forward(call))
		add_kernel((cl_kernel)call->returned);
}

static void create_kernels(struct cw_cl_call *call)
{
	struct clCreateKernelsInProgram_arguments *all = &call->arguments.clCreateKernelsInProgram;
	cl_uint count = 0;

	if (all->kernels && !all->num_kernels_ret)
		all->num_kernels_ret = &count;
	if (cw_cl_forward(call) && all->kernels)
		for (cl_uint i = 0; i < CW_MIN(all->num_kernels, *all->num_kernels_ret); i++)
			add_kernel(all->kernels[i]);
}

static void retain_kernel(struct cw_cl_call *call)
{
	if (cw_cl_forward(call))
		cw_table_retain(&kernels, cw_cl_number(call, CW_CL_KERNEL));
}

static void release_kernel(struct cw_cl_call *call)
{
	struct kernel kernel;

	if (cw_table_release(&kernels, cw_cl_number(call, CW_CL_KERNEL), &kernel))
		drop_program(kernel.program);
	cw_cl_forward(call);
}

static void describe_one_item(struct cw_gpu_operation *operation,
                              const struct cw_gpu_kernel *symbol)
{
	operation->type = CW_GPU_DISPATCH;
	operation->kernel = symbol;
	operation->scratch_bytes = symbol ? symbol->scratch_bytes : 0;
	for (size_t i = 0; i < CW_COUNT(operation->grid); i++)
		operation->grid[i] = operation->block[i] = 1;
}

static void describe_task(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	cl_kernel handle = cw_cl_pointer(call, CW_CL_KERNEL);
	struct kernel kernel;

	if (!cw_table_get(&kernels, (uintptr_t)handle, &kernel))
		kernel.symbol = add_kernel(handle);
	describe_one_item(&command->operation, kernel.symbol);
	command->operation.shared_bytes =
		memory_of(handle, command->queue.device_id, CL_KERNEL_LOCAL_MEM_SIZE);
}

static void describe_range(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	const struct clEnqueueNDRangeKernel_arguments *range =
		&call->arguments.clEnqueueNDRangeKernel;
	struct cw_gpu_operation *operation = &command->operation;

	describe_task(call, command);
	if (!range->local_work_size)
		memset(operation->block, 0, sizeof(operation->block));
	for (size_t i = 0; i < CW_MIN(range->work_dim, CW_COUNT(operation->grid)); i++) {
		size_t items = range->global_work_size ? range->global_work_size[i] : 0;
		size_t block = range->local_work_size ? range->local_work_size[i] : 0;

		operation->block[i] = (uint32_t)block;
		operation->grid[i] =
			(uint32_t)CW_MIN(block ? (items + block - 1) / block : items, UINT32_MAX);
	}
}

static void describe_native(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	describe_one_item(&command->operation,
	                  intern_symbol(&(struct cw_gpu_kernel){ .name = "[native kernel]" }));
}

const struct cw_cl_hook cw_cl_program_hooks[] = {
	{ CW_clCreateProgramWithSource, CW_GPU_ROLE_LOAD, create_from_source },
	{ CW_clCreateProgramWithBinary, CW_GPU_ROLE_LOAD, create_from_binary },
	{ CW_clCreateProgramWithIL, CW_GPU_ROLE_LOAD, create_from_il },
	{ CW_clCreateProgramWithBuiltInKernels, CW_GPU_ROLE_LOAD, create_built_in },
	{ CW_clBuildProgram, CW_GPU_ROLE_LOAD },
	{ CW_clCompileProgram, CW_GPU_ROLE_LOAD },
	{ CW_clLinkProgram, CW_GPU_ROLE_LOAD, link_program },
	{ CW_clRetainProgram, CW_GPU_ROLE_OTHER, retain_program },
	{ CW_clReleaseProgram, CW_GPU_ROLE_OTHER, release_program },
	{ CW_clCreateKernel, CW_GPU_ROLE_OTHER, create_kernel },
	{ CW_clCloneKernel, CW_GPU_ROLE_OTHER, create_kernel },
	{ CW_clCreateKernelsInProgram, CW_GPU_ROLE_OTHER, create_kernels },
	{ CW_clRetainKernel, CW_GPU_ROLE_OTHER, retain_kernel },
	{ CW_clReleaseKernel, CW_GPU_ROLE_OTHER, release_kernel },
	{ CW_clEnqueueNDRangeKernel, CW_GPU_ROLE_LAUNCH, cw_cl_enqueue, describe_range },
	{ CW_clEnqueueTask, CW_GPU_ROLE_LAUNCH, cw_cl_enqueue, describe_task },
	{ CW_clEnqueueNativeKernel, CW_GPU_ROLE_LAUNCH, cw_cl_enqueue, describe_native },
	{ 0 },
};
