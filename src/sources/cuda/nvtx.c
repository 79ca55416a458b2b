/*
 * NVTX ranges and marks. NVTX is compiled into the program, and loads us at its first call. This
 * needs no GPU, and unlike CUPTI's markers it has the ranges that open before CUDA starts.
 */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "sources/device/device.h"
#include "sources/device/table.h"

#define MAX_WIDE_TEXT_BYTES 1024u
/* Pushes nested deeper are taken to be popped in order. */
#define TRACKED_DEPTH 64u

/* Each domain has a stack of its own, and we have one for all. */
static _Thread_local struct {
	size_t depth;
	struct {
		nvtxDomainHandle_t domain;
		bool is_popped; /* and waits for those above it */
	} open[TRACKED_DEPTH];
} ranges;

struct utf8 {
	char text[MAX_WIDE_TEXT_BYTES];
};

/* By hand, since libc's conversion depends on the program's locale. */
static const char *narrow(const wchar_t *wide, struct utf8 *out)
{
	static const uint8_t first_bits[] = { 0, 0xc0, 0xe0, 0xf0 };
	char *at = out->text;

	for (; wide && *wide && at + 4 < out->text + sizeof(out->text); wide++) {
		uint32_t point = (uint32_t)*wide & 0x1fffff;
		int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

		*at++ = (char)(first_bits[more] | point >> 6 * more);
		while (more--)
			*at++ = (char)(0x80 | (point >> 6 * more & 0x3f));
	}
	*at = 0;
	return out->text;
}

static const char *text_of(const nvtxEventAttributes_t *event, struct utf8 *out)
{
	if (!event)
		return NULL;
	if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE)
		return narrow(event->message.unicode, out);
	if (event->messageType == NVTX_MESSAGE_TYPE_REGISTERED)
		return (const char *)event->message.registered;
	return event->messageType == NVTX_MESSAGE_TYPE_ASCII ? event->message.ascii : NULL;
}

static uint64_t report(enum cw_gpu_marker_type type, const char *text, uint64_t range)
{
	struct cw_gpu_marker marker = { .type = type, .text = text, .range = range };

	cw_device_marker(&marker);
	return marker.range;
}

/* Both return what NVTX does with no tool, so that the program sees no difference. */
static int push(nvtxDomainHandle_t domain, const char *text)
{
	if (ranges.depth < TRACKED_DEPTH) {
		ranges.open[ranges.depth].domain = domain;
		ranges.open[ranges.depth].is_popped = false;
	}
	ranges.depth++;
	report(CW_GPU_RANGE_PUSH, text && *text ? text : "[unnamed]", 0);
	return NVTX_NO_PUSH_POP_TRACKING;
}

static int domain_pop(nvtxDomainHandle_t domain)
{
	size_t place = ranges.depth;

	if (place > TRACKED_DEPTH) {
		ranges.depth--;
		report(CW_GPU_RANGE_POP, NULL, 0);
		return NVTX_NO_PUSH_POP_TRACKING;
	}
	while (place &&
	       (ranges.open[place - 1].is_popped || ranges.open[place - 1].domain != domain))
		place--;
	if (place)
		ranges.open[place - 1].is_popped = true;
	for (; ranges.depth && ranges.open[ranges.depth - 1].is_popped; ranges.depth--)
		report(CW_GPU_RANGE_POP, NULL, 0);
	return NVTX_NO_PUSH_POP_TRACKING;
}

static int pop(void)
{
	return domain_pop(NULL);
}

static int push_text(const char *text)
{
	return push(NULL, text);
}

static int push_wide(const wchar_t *text)
{
	struct utf8 out;

	return push(NULL, narrow(text, &out));
}

static int domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
	struct utf8 out;

	return push(domain, text_of(event, &out));
}

static int push_event(const nvtxEventAttributes_t *event)
{
	return domain_push(NULL, event);
}

static nvtxRangeId_t start_text(const char *text)
{
	return report(CW_GPU_RANGE_START, text && *text ? text : "[unnamed]", 0);
}

static nvtxRangeId_t start_wide(const wchar_t *text)
{
	struct utf8 out;

	return start_text(narrow(text, &out));
}

static nvtxRangeId_t start_event(const nvtxEventAttributes_t *event)
{
	struct utf8 out;

	return start_text(text_of(event, &out));
}

static nvtxRangeId_t domain_start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
	return start_event(event);
}

static void end(nvtxRangeId_t range)
{
	report(CW_GPU_RANGE_STOP, NULL, range);
}

static void domain_end(nvtxDomainHandle_t domain, nvtxRangeId_t range)
{
	end(range);
}

static void mark_text(const char *text)
{
	report(CW_GPU_MARK, text && *text ? text : "[unnamed]", 0);
}

static void mark_wide(const wchar_t *text)
{
	struct utf8 out;

	mark_text(narrow(text, &out));
}

static void mark_event(const nvtxEventAttributes_t *event)
{
	struct utf8 out;

	mark_text(text_of(event, &out));
}

static void domain_mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
	mark_event(event);
}

/* A handle, of a string or a domain, is our one copy of its text. */
static void *intern(const char *text)
{
	static struct cw_table texts = CW_TABLE_OF(char *);
	uint64_t key = text ? cw_hash_bytes(text, strlen(text)) : 0;
	char *copy = NULL;

	if (text && !cw_table_get(&texts, key, &copy) && (copy = strdup(text)))
		cw_table_put(&texts, key, &copy);
	return copy;
}

static void *intern_wide(const wchar_t *text)
{
	struct utf8 out = { "" };

	return intern(narrow(text, &out));
}

static void *register_text(nvtxDomainHandle_t domain, const char *text)
{
	return intern(text);
}

static void *register_wide(nvtxDomainHandle_t domain, const wchar_t *text)
{
	return intern_wide(text);
}

static const void *const core[] = {
	[NVTX_CBID_CORE_MarkEx] = mark_event,      [NVTX_CBID_CORE_MarkA] = mark_text,
	[NVTX_CBID_CORE_MarkW] = mark_wide,        [NVTX_CBID_CORE_RangeStartEx] = start_event,
	[NVTX_CBID_CORE_RangeStartA] = start_text, [NVTX_CBID_CORE_RangeStartW] = start_wide,
	[NVTX_CBID_CORE_RangeEnd] = end,           [NVTX_CBID_CORE_RangePushEx] = push_event,
	[NVTX_CBID_CORE_RangePushA] = push_text,   [NVTX_CBID_CORE_RangePushW] = push_wide,
	[NVTX_CBID_CORE_RangePop] = pop,
};

static const void *const domains[] = {
	[NVTX_CBID_CORE2_DomainMarkEx] = domain_mark,
	[NVTX_CBID_CORE2_DomainRangeStartEx] = domain_start,
	[NVTX_CBID_CORE2_DomainRangeEnd] = domain_end,
	[NVTX_CBID_CORE2_DomainRangePushEx] = domain_push,
	[NVTX_CBID_CORE2_DomainRangePop] = domain_pop,
	[NVTX_CBID_CORE2_DomainRegisterStringA] = register_text,
	[NVTX_CBID_CORE2_DomainRegisterStringW] = register_wide,
	[NVTX_CBID_CORE2_DomainCreateA] = intern,
	[NVTX_CBID_CORE2_DomainCreateW] = intern_wide,
};

static void fill(const NvtxExportTableCallbacks *nvtx, NvtxCallbackModule module,
                 const void *const *functions, size_t count)
{
	NvtxFunctionTable table = NULL;
	unsigned size = 0;

	if (nvtx->GetModuleFunctionTable(module, &table, &size))
		for (size_t id = 0; id < CW_MIN(count, size); id++)
			if (functions[id] && table[id])
				*table[id] = (NvtxFunctionPointer)functions[id];
}

CW_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

/* Called once by each library that has NVTX in it. */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
	const NvtxExportTableCallbacks *nvtx = get_table(NVTX_ETID_CALLBACKS);

	if (!nvtx || !cw_device_start())
		return 0;
	fill(nvtx, NVTX_CB_MODULE_CORE, core, CW_COUNT(core));
	fill(nvtx, NVTX_CB_MODULE_CORE2, domains, CW_COUNT(domains));
	return 1;
}
