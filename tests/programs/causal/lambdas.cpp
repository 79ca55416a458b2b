// Two threads, whose lambdas GCC inlines into std::thread's code.
#include <thread>

int main()
{
	std::thread slow([] { /* line: slow */
			      for (volatile long i = 0; i < 150000000;)
				      i = i + 1;
	});
	std::thread quick([] { /* line: quick */
			       for (volatile long i = 0; i < 40000000;)
				       i = i + 2;
	});

	slow.join();
	quick.join();
}
