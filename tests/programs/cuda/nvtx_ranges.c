/* Every way to mark something with NVTX. It needs no GPU. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static nvtxEventAttributes_t event_of(nvtxMessageType_t type, nvtxMessageValue_t message)
{
	return (nvtxEventAttributes_t){ .version = NVTX_VERSION,
		                        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
		                        .messageType = type,
		                        .message = message };
}

static void *end_range(void *range)
{
	nvtxRangeEnd(*(nvtxRangeId_t *)range);
	return NULL;
}

int main(void)
{
	nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
	nvtxEventAttributes_t registered =
		event_of(NVTX_MESSAGE_TYPE_REGISTERED,
	                 (nvtxMessageValue_t){
				 .registered = nvtxDomainRegisterStringA(domain, "registered") });
	nvtxEventAttributes_t plain =
		event_of(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){ .ascii = "event" });
	nvtxRangeId_t range = nvtxRangeStartA("across threads");
	pthread_t thread;

	printf("%d", nvtxRangePushA("outer"));
	for (int i = 0; i < 3; i++) {
		nvtxRangePushW(L"wide \u00e9\u4e16\U0001F600");
		nvtxMarkA("mark");
		nvtxRangePop();
		nvtxRangePushEx(&plain);
		nvtxRangePop();
	}
	/* Domains need not nest in each other. */
	nvtxDomainRangePushEx(domain, &registered);
	printf(" %d", nvtxRangePop());
	usleep(20000);
	nvtxDomainRangePop(domain);
	printf(" %d\n", nvtxRangePop());
	pthread_create(&thread, NULL, end_range, &range);
	return pthread_join(thread, NULL);
}
