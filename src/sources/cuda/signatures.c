#include "sources/cuda/signatures.h"

#include <cupti.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define FIELD(function, type, field) CW_PARAMETER(function##_params, type, field),
#define SIGNATURE(function, ...) { #function, (const struct cw_parameter[]){ __VA_ARGS__{ 0 } } },

static const struct {
	const char *name;
	const struct cw_parameter *parameters;
} signatures[] = {
#include <signatures.def>
};

const struct cw_parameter *cw_cuda_signature(const char *name)
{
	for (size_t i = 0; i < CW_COUNT(signatures); i++)
		if (!strcmp(signatures[i].name, name))
			return signatures[i].parameters;
	return NULL;
}
