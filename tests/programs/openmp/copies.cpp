// Tasks whose data has a copy constructor, in a member function of a template.
#include <cstdio>
#include <string>

template <typename T> struct Solver {
	T total = 0;

	__attribute__((noinline)) void step(std::string text)
	{
#pragma omp parallel num_threads(2)
#pragma omp single
		for (int i = 0; i < 10; i++) {
			text += "longer than a small string";
#pragma omp task firstprivate(text)
#pragma omp atomic
			total += text.size();
		}
	}
};

int main()
{
	Solver<long> solver;

	solver.step("");
	std::printf("%ld\n", solver.total);
}
