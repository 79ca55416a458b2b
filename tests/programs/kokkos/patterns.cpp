// Each thing that Kokkos tells its tools of, in known numbers.
#include <Kokkos_Core.hpp>

#include <cstdio>

static long work()
{
	const Kokkos::View<long *> values("values", 1000), copy("copy", 1000);
	long sum = 0;

	Kokkos::Profiling::pushRegion("solve");
	for (int step = 0; step < 7; step++)
		Kokkos::parallel_for(
			"fill", 1000, KOKKOS_LAMBDA(int i) { values(i) += i; });
	Kokkos::parallel_reduce(
		"sum", 1000, KOKKOS_LAMBDA(int i, long &part) { part += values(i); }, sum);
	Kokkos::parallel_scan(
		"prefix", 1000, KOKKOS_LAMBDA(int i, long &part, bool) { part += values(i); });
	Kokkos::deep_copy(copy, values);
	Kokkos::Profiling::markEvent("copied");
#if KOKKOS_VERSION >= 30500
	Kokkos::fence("settle");
#endif
	Kokkos::Profiling::popRegion();
	return sum;
}

int main(int argc, char **argv)
{
	Kokkos::initialize(argc, argv);
	std::printf("%ld %d\n", work(), KOKKOS_VERSION >= 30500);
	Kokkos::finalize();
}
