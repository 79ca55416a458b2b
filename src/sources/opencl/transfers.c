#include "sources/opencl/transfers.h"

#include "base/hash.h"
#include "sources/device/table.h"
#include "sources/opencl/commands.h"
#include "sources/opencl/memory.h"

/* The bytes that an unmap will write back. The table counts the maps of one address. */
static struct cw_table mappings = CW_TABLE_OF(uint64_t);

/* A function has a size, or a region: of bytes, or of an image's pixels. */
static uint64_t bytes_of(const struct cw_cl_call *call)
{
	const size_t *region = cw_cl_pointer(call, CW_CL_REGION);
	cl_mem image = cw_cl_pointer(call, CW_CL_IMAGE);
	size_t unit = 1;

	if (!region)
		return cw_cl_number(call, CW_CL_BYTES);
	if (image && !CW_CL_GET(clGetImageInfo, unit, image, CL_IMAGE_ELEMENT_SIZE))
		return 0;
	return (uint64_t)unit * region[0] * region[1] * region[2];
}

static void set_copy(struct cw_cl_command *command, enum cw_gpu_direction direction, uint64_t bytes)
{
	command->operation.type = CW_GPU_COPY;
	command->operation.direction = direction;
	command->operation.bytes = bytes;
}

static void describe_read(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	set_copy(command, CW_GPU_DEVICE_TO_HOST, bytes_of(call));
}

static void describe_write(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	set_copy(command, CW_GPU_HOST_TO_DEVICE, bytes_of(call));
}

static void describe_copy(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	set_copy(command, CW_GPU_DEVICE_TO_DEVICE, bytes_of(call));
}

static void describe_fill(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	command->operation.type = CW_GPU_MEMSET;
	command->operation.bytes = bytes_of(call);
}

static void describe_svm_copy(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	static const enum cw_gpu_direction directions[2][2] = {
		{ CW_GPU_HOST_TO_HOST, CW_GPU_HOST_TO_DEVICE },
		{ CW_GPU_DEVICE_TO_HOST, CW_GPU_DEVICE_TO_DEVICE },
	};
	const struct clEnqueueSVMMemcpy_arguments *copy = &call->arguments.clEnqueueSVMMemcpy;
	const bool from_device = cw_cl_svm_bytes_from(copy->src_ptr);
	const bool to_device = cw_cl_svm_bytes_from(copy->dst_ptr);

	set_copy(command, directions[from_device][to_device], copy->size);
}

static uint64_t mapping_key(const struct cw_cl_call *call)
{
	uint64_t address = call->function->common[CW_CL_MAPPED] ? cw_cl_number(call, CW_CL_MAPPED)
	                                                        : call->returned;

	return cw_hash_u64(cw_cl_number(call, CW_CL_MEMORY)) + address;
}

static void describe_map(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	const cl_map_flags flags = cw_cl_number(call, CW_CL_MAP_FLAGS);
	const uint64_t bytes = bytes_of(call), written = flags == CL_MAP_READ ? 0 : bytes;

	set_copy(command, CW_GPU_DEVICE_TO_HOST,
	         flags & CL_MAP_WRITE_INVALIDATE_REGION ? 0 : bytes);
	if (!cw_table_retain(&mappings, mapping_key(call)))
		cw_table_put(&mappings, mapping_key(call), &written);
}

static void describe_unmap(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	uint64_t written = 0;

	cw_table_release(&mappings, mapping_key(call), &written);
	set_copy(command, CW_GPU_HOST_TO_DEVICE, written);
}

static void set_migration(struct cw_cl_command *command, cl_mem_migration_flags flags,
                          uint64_t bytes)
{
	set_copy(command,
	         flags & CL_MIGRATE_MEM_OBJECT_HOST ? CW_GPU_DEVICE_TO_HOST : CW_GPU_HOST_TO_DEVICE,
	         flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED ? 0 : bytes);
}

static void describe_migration(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	const struct clEnqueueMigrateMemObjects_arguments *list =
		&call->arguments.clEnqueueMigrateMemObjects;
	uint64_t total = 0;
	size_t bytes;

	for (cl_uint i = 0; i < list->num_mem_objects; i++)
		if (CW_CL_GET(clGetMemObjectInfo, bytes, list->mem_objects[i], CL_MEM_SIZE))
			total += bytes;
	set_migration(command, list->flags, total);
}

static void describe_svm_migration(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	const struct clEnqueueSVMMigrateMem_arguments *list =
		&call->arguments.clEnqueueSVMMigrateMem;
	uint64_t total = 0;

	for (cl_uint i = 0; i < list->num_svm_pointers; i++)
		total += list->sizes && list->sizes[i]
		                 ? list->sizes[i]
		                 : cw_cl_svm_bytes_from(list->svm_pointers[i]);
	set_migration(command, list->flags, total);
}

const struct cw_cl_hook cw_cl_transfer_hooks[] = {
	{ CW_clEnqueueReadBuffer, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_read },
	{ CW_clEnqueueReadBufferRect, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_read },
	{ CW_clEnqueueReadImage, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_read },
	{ CW_clEnqueueWriteBuffer, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_write },
	{ CW_clEnqueueWriteBufferRect, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_write },
	{ CW_clEnqueueWriteImage, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_write },
	{ CW_clEnqueueCopyBuffer, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_copy },
	{ CW_clEnqueueCopyBufferRect, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_copy },
	{ CW_clEnqueueCopyImage, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_copy },
	{ CW_clEnqueueCopyImageToBuffer, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_copy },
	{ CW_clEnqueueCopyBufferToImage, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_copy },
	{ CW_clEnqueueSVMMemcpy, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_svm_copy },
	{ CW_clEnqueueMapBuffer, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_map },
	{ CW_clEnqueueMapImage, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_map },
	{ CW_clEnqueueSVMMap, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_map },
	{ CW_clEnqueueUnmapMemObject, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_unmap },
	{ CW_clEnqueueSVMUnmap, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_unmap },
	{ CW_clEnqueueMigrateMemObjects, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_migration },
	{ CW_clEnqueueSVMMigrateMem, CW_GPU_ROLE_COPY, cw_cl_enqueue, describe_svm_migration },
	{ CW_clEnqueueFillBuffer, CW_GPU_ROLE_MEMSET, cw_cl_enqueue, describe_fill },
	{ CW_clEnqueueFillImage, CW_GPU_ROLE_MEMSET, cw_cl_enqueue, describe_fill },
	{ CW_clEnqueueSVMMemFill, CW_GPU_ROLE_MEMSET, cw_cl_enqueue, describe_fill },
	{ 0 },
};
