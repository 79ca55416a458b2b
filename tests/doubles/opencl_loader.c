/* An OpenCL loader that takes no layers, and has no platform. */
int clGetPlatformIDs(unsigned capacity, void *platforms, unsigned *count)
{
	*count = 0;
	return 0;
}
