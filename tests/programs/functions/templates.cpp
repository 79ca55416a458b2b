// Functions whose full names say more than their source does.
template <class T> struct Box {
	T value;

	template <int N> __attribute__((noinline)) T get() const
	{
		return value + N;
	}
};

template <class T> __attribute__((noinline)) bool operator<(Box<T> box, T limit)
{
	return box.value < limit;
}

int main(int argc, char **)
{
	const Box<int> box{ argc };

	return box < box.get<1>() + box.get<2>() ? 0 : 1;
}
