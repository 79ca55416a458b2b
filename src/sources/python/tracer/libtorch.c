#include "sources/python/tracer/libtorch.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define RECORD "14RecordFunction"
/* Several times its real size. */
#define RECORD_WORDS 256u
#define NR_SCOPES 10u
#define TENSOR_TAG 1u
#define INLINE_DIMENSIONS 5

/* at::RecordFunctionCallback */
struct callback {
	cw_torch_start *start;
	cw_torch_end *end;
	double sampling_probability;
	bool scopes[NR_SCOPES];
	bool needs_inputs, needs_outputs, needs_ids;
};

/* c10::IValue */
struct value {
	const int64_t *payload;
	uint32_t tag;
};

/* c10::IntArrayRef */
struct shape {
	const int64_t *sizes;
	size_t count;
};

static struct {
	uint64_t (*add_callback)(struct callback callback);
	void (*construct)(void *record, uint8_t scope);
	void (*destruct)(void *record);
	void (*set_async)(void *record);
	const char *(*name)(const struct cw_torch_record *record);
	uint64_t (*current_thread)(void);
	struct shape (*sizes)(const void *tensor);
	const void *undefined_tensor;
	/* In words. The inputs and their number follow the sequence. */
	size_t sequence_at, forward_thread_at, is_async_at, sizes_at;
} torch;

static bool find_functions(void *library)
{
#define FIND(field, symbol) (torch.field = (__typeof__(torch.field))dlsym(library, symbol))
	torch.undefined_tensor = dlsym(library, "_ZN3c1019UndefinedTensorImpl10_singletonE");
	return FIND(add_callback, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE") &&
	       FIND(construct, "_ZN2at" RECORD "C1ENS_11RecordScopeE") &&
	       FIND(destruct, "_ZN2at" RECORD "D1Ev") &&
	       FIND(set_async, "_ZN2at" RECORD "9_setAsyncEv") &&
	       FIND(name, "_ZNK2at" RECORD "4nameEv") &&
	       FIND(current_thread, "_ZN2at" RECORD "15currentThreadIdEv") &&
	       FIND(sizes, "_ZNK3c1010TensorImpl12sizes_customEv");
}

/* A new record has -1 for its sequence, and for the field after the flag that set_async() sets. */
static bool measure_record(void)
{
	_Alignas(16) int64_t record[RECORD_WORDS] = { 0 };
	int64_t before[RECORD_WORDS];
	size_t sequence = 0, flag = 0;

	torch.construct(record, CW_TORCH_OPERATOR);
	memcpy(before, record, sizeof(before));
	torch.set_async(record);
	while (sequence < RECORD_WORDS && record[sequence] != -1)
		sequence++;
	while (flag < RECORD_WORDS && record[flag] == before[flag])
		flag++;
	torch.destruct(record);
	torch.sequence_at = sequence;
	torch.forward_thread_at = flag - 2;
	torch.is_async_at = flag;
	return sequence + 4 < flag && flag + 1 < RECORD_WORDS && before[flag + 1] == -1;
}

/* Asked for the sizes of a tensor that is all zeroes, PyTorch points at where they would be. */
static bool measure_tensor(void)
{
	_Alignas(16) static const int64_t tensor[RECORD_WORDS];

	torch.sizes_at =
		((uintptr_t)torch.sizes(tensor).sizes - (uintptr_t)tensor) / sizeof(*tensor);
	return torch.sizes_at && torch.sizes_at < RECORD_WORDS;
}

int cw_libtorch_open(void)
{
	void *library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);

	if (!library)
		return -ENOENT;
	return find_functions(library) && measure_record() && measure_tensor() ? 0 : -ENOTSUP;
}

void cw_libtorch_observe(enum cw_torch_scope scope, cw_torch_start *start, cw_torch_end *end)
{
	struct callback callback = { start, end, 1, .needs_inputs = scope == CW_TORCH_OPERATOR };

	callback.scopes[scope] = true;
	torch.add_callback(callback);
}

static int64_t word_of(const struct cw_torch_record *record, size_t index)
{
	return ((const int64_t *)record)[index];
}

const char *cw_torch_name(const struct cw_torch_record *record)
{
	return torch.name(record);
}

bool cw_torch_is_async(const struct cw_torch_record *record)
{
	return word_of(record, torch.is_async_at) & 1;
}

struct cw_torch_link cw_torch_link(const struct cw_torch_record *record, enum cw_torch_scope scope)
{
	return (struct cw_torch_link){ word_of(record, torch.sequence_at),
		                       scope == CW_TORCH_BACKWARD
		                               ? (uint64_t)word_of(record, torch.forward_thread_at)
		                               : torch.current_thread() };
}

/* As stored, since asking for them may throw, or run Python code. Their number comes first. */
static struct shape shape_of(const struct value *input)
{
	if (input->tag != TENSOR_TAG || input->payload == torch.undefined_tensor)
		return (struct shape){ 0 };

	const int64_t *sizes = input->payload + torch.sizes_at;

	return (struct shape){ sizes[-1] <= INLINE_DIMENSIONS ? sizes : (const int64_t *)*sizes,
		               (size_t)sizes[-1] };
}

static char *put_number(char *out, uint64_t number)
{
	if (number > 9)
		out = put_number(out, number / 10);
	*out++ = (char)('0' + number % 10);
	return out;
}

/* Leaves out what does not fit before `end`, past which there is room for one more number. */
static char *put_shape(char *out, const char *end, struct shape shape)
{
	*out++ = '[';
	for (size_t i = 0; i < shape.count && out < end; i++)
		out = put_number(i ? stpcpy(out, ", ") : out, (uint64_t)shape.sizes[i]);
	*out++ = ']';
	return out;
}

void cw_torch_shapes(const struct cw_torch_record *record, char *text, size_t capacity)
{
	const struct value *inputs = (const void *)word_of(record, torch.sequence_at + 1);
	size_t count = (size_t)word_of(record, torch.sequence_at + 2);
	const char *end = text + capacity - sizeof(", [, 18446744073709551615], ...]");
	bool has_tensors = false;
	char *out = stpcpy(text, "[");

	for (size_t i = 0; i < count && out < end; i++) {
		has_tensors |= inputs[i].tag == TENSOR_TAG;
		out = put_shape(i ? stpcpy(out, ", ") : out, end, shape_of(&inputs[i]));
	}
	stpcpy(out, out < end ? "]" : ", ...]");
	if (!has_tensors)
		*text = 0;
}
