/* A CUPTI client that asks for what Causeway does and then does nothing with it: the floor. */
#include <cupti.h>
#include <stdlib.h>
#include <string.h>

#define BUFFER_BYTES (1u << 20)

static void CUPTIAPI lend(uint8_t **buffer, size_t *size, size_t *max_records)
{
	*buffer = malloc(*size = BUFFER_BYTES);
	*max_records = 0;
}

static void CUPTIAPI take(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                          size_t used)
{
	free(buffer);
}

static void CUPTIAPI ignore(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data)
{
}

static void enable_calls(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain)
{
	static const char *const words[] = { "Launch",      "Memcpy",      "Memset",
		                             "Synchronize", "EventRecord", "WaitEvent" };
	const char *name;

	for (CUpti_CallbackId id = 1; id < 2048; id++)
		for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
			if (!cuptiGetCallbackName(domain, id, &name) && strstr(name, words[i]))
				cuptiEnableCallback(1, subscriber, domain, id);
}

int InitializeInjection(void)
{
	CUpti_SubscriberHandle subscriber;

	if (cuptiSubscribe(&subscriber, ignore, NULL) ||
	    cuptiActivityRegisterCallbacks(lend, take) ||
	    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ||
	    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY) ||
	    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET))
		abort();
	enable_calls(subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
	enable_calls(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
	return 1;
}
