// A lock that is taken through the C++ library.
#include <chrono>
#include <mutex>
#include <thread>

static std::mutex ledger;

static __attribute__((noinline)) void deposit()
{
	const std::lock_guard<std::mutex> guard(ledger);
	std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

int main()
{
	ledger.lock();
	std::thread other(deposit);
	std::this_thread::sleep_for(std::chrono::milliseconds(300));
	ledger.unlock();
	other.join();
}
