/* A seed: small code with a jump table, handlers, a cold part, inlining and a realigned frame. */
struct guard {
	~guard();
};

int step(int number, char *room = nullptr);

static inline int twice(int number)
{
	return step(step(number));
}

int choose(int number, const char *(*name)(guard &, double[3]))
{
	switch (number) {
	case 0:
		return step(7);
	case 1:
		return twice(number) + 1;
	case 2:
		return step(9) * 3;
	case 3:
		return step(number) - 4;
	case 4:
		return name != nullptr;
	default:
		throw number;
	}
}

extern "C" int protect(int count)
{
	alignas(64) char aligned[64];
	guard held;

	try {
		for (int i = 0; i < count; i++)
			count -= step(i, aligned) + step(i, (char *)__builtin_alloca(count));
	} catch (int) {
		return -1;
	}
	return count;
}
