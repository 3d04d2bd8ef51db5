// One thread waits for a global std::mutex that another holds.
#include <chrono>
#include <mutex>
#include <thread>

namespace shop
{
struct Till {
	std::mutex mutex;

	__attribute__((noinline)) void pay()
	{
		const std::lock_guard<std::mutex> guard(mutex);
		std::this_thread::sleep_for(std::chrono::milliseconds(50));
	}
} till;
} // namespace shop

int main()
{
	shop::till.mutex.lock();
	std::thread customer([] { shop::till.pay(); });
	std::this_thread::sleep_for(std::chrono::milliseconds(150));
	shop::till.mutex.unlock();
	customer.join();
}
