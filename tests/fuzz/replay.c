/* Stands in for libFuzzer in the usual builds: gives a target each file that is named. */
#include "harness.h"

#include "base/file.h"
#include "base/memory.h"

int main(int count, char **paths)
{
	for (int i = 1; i < count; i++) {
		AUTO(buffer) struct buffer input = {0};
		AUTO_CLOSE int fd = file_open_regular(paths[i]);
		promise(file_read_all(fd, SIZE_MAX, &input));
		puts(paths[i]);
		fflush(stdout);
		LLVMFuzzerTestOneInput(input.items, input.count);
	}
	return 0;
}
