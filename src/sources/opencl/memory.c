#include "sources/opencl/memory.h"

#include <search.h>
#include <stdlib.h>

#include "sources/opencl/commands.h"

struct range {
	uintptr_t start, end;
};

static pthread_mutex_t svm_lock = PTHREAD_MUTEX_INITIALIZER;
static void *svm_ranges;

static void lock_ranges(void)
{
	pthread_mutex_lock(&svm_lock);
}

static void unlock_ranges(void)
{
	pthread_mutex_unlock(&svm_lock);
}

__attribute__((constructor)) static void survive_forks(void)
{
	pthread_atfork(lock_ranges, unlock_ranges, unlock_ranges);
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->start >= b->end) - (b->start >= a->end);
}

static void remove_ranges(struct range overlapping)
{
	lock_ranges();
	for (struct range **found; (found = tfind(&overlapping, &svm_ranges, compare_ranges));) {
		struct range *range = *found;

		tdelete(range, &svm_ranges, compare_ranges);
		free(range);
	}
	unlock_ranges();
}

static void add_range(struct range added)
{
	struct range *range = malloc(sizeof(*range));

	if (!range)
		return;
	*range = added;
	remove_ranges(added);
	lock_ranges();
	if (!tsearch(range, &svm_ranges, compare_ranges))
		free(range);
	unlock_ranges(); /* NOLINT(clang-analyzer-unix.Malloc): the tree has it */
}

uint64_t cw_cl_svm_bytes_from(const void *pointer)
{
	const struct range byte = { (uintptr_t)pointer, (uintptr_t)pointer + 1 };

	lock_ranges();

	struct range **found = tfind(&byte, &svm_ranges, compare_ranges);
	uint64_t bytes = found ? (*found)->end - byte.start : 0;

	unlock_ranges();
	return bytes;
}

/* Memory belongs to a context. It is put down to the first device of that. */
static void report_allocation(const struct cw_cl_call *call, uint64_t bytes, bool is_on_host)
{
	const struct cw_cl_device *device = cw_cl_first_device(cw_cl_pointer(call, CW_CL_CONTEXT));

	cw_device_allocation(&(struct cw_gpu_allocation){
		.correlation = cw_cl_correlation(),
		.agent = device && !is_on_host ? device->agent : NULL,
		.address = call->returned,
		.bytes = bytes,
	});
}

static void report_free(const void *address)
{
	cw_device_allocation(&(struct cw_gpu_allocation){ .correlation = cw_cl_correlation(),
	                                                  .address = (uintptr_t)address,
	                                                  .is_freed = true });
}

/* Commands and sub-buffers keep an object alive after the program's last release of it. */
static void CL_CALLBACK on_destruction(cl_mem object, void *unused)
{
	report_free(object);
}

static void create_object(struct cw_cl_call *call)
{
	if (!cw_cl_forward(call))
		return;

	cl_mem object = (cl_mem)call->returned, parent;
	cl_mem_flags flags;
	size_t bytes;

	/* An image may be a view of a buffer. */
	if (CW_CL_GET(clGetMemObjectInfo, parent, object, CL_MEM_ASSOCIATED_MEMOBJECT) && parent)
		return;
	if (CW_CL_GET(clGetMemObjectInfo, bytes, object, CL_MEM_SIZE) &&
	    CW_CL_GET(clGetMemObjectInfo, flags, object, CL_MEM_FLAGS) &&
	    !cw_cl_next.clSetMemObjectDestructorCallback(object, on_destruction, NULL))
		report_allocation(call, bytes, flags & CL_MEM_ALLOC_HOST_PTR);
}

static void allocate_svm(struct cw_cl_call *call)
{
	const size_t bytes = call->arguments.clSVMAlloc.size;

	cw_cl_forward(call);
	if (!call->returned) {
		call->status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
		return;
	}
	add_range((struct range){ call->returned, call->returned + bytes });
	report_allocation(call, bytes, false);
}

static void forget_svm(const void *pointer)
{
	remove_ranges((struct range){ (uintptr_t)pointer, (uintptr_t)pointer + 1 });
	report_free(pointer);
}

static void free_svm(struct cw_cl_call *call)
{
	forget_svm(call->arguments.clSVMFree.svm_pointer);
	cw_cl_forward(call);
}

/* A program that gives a function frees the memory there, with clSVMFree(). */
static void enqueue_free_svm(struct cw_cl_call *call)
{
	const struct clEnqueueSVMFree_arguments *list = &call->arguments.clEnqueueSVMFree;

	cw_cl_enqueue(call);
	if (call->status == CL_SUCCESS && !list->pfn_free_func)
		for (cl_uint i = 0; i < list->num_svm_pointers; i++)
			forget_svm(list->svm_pointers[i]);
}

const struct cw_cl_hook cw_cl_memory_hooks[] = {
	{ CW_clCreateBuffer, CW_GPU_ROLE_ALLOCATE, create_object },
	{ CW_clCreateBufferWithProperties, CW_GPU_ROLE_ALLOCATE, create_object },
	{ CW_clCreateImage, CW_GPU_ROLE_ALLOCATE, create_object },
	{ CW_clCreateImage2D, CW_GPU_ROLE_ALLOCATE, create_object },
	{ CW_clCreateImage3D, CW_GPU_ROLE_ALLOCATE, create_object },
	{ CW_clCreateImageWithProperties, CW_GPU_ROLE_ALLOCATE, create_object },
	{ CW_clCreatePipe, CW_GPU_ROLE_ALLOCATE, create_object },
	{ CW_clReleaseMemObject, CW_GPU_ROLE_FREE },
	{ CW_clSVMAlloc, CW_GPU_ROLE_ALLOCATE, allocate_svm },
	{ CW_clSVMFree, CW_GPU_ROLE_FREE, free_svm },
	{ CW_clEnqueueSVMFree, CW_GPU_ROLE_FREE, enqueue_free_svm },
	{ 0 },
};
