#include "runtimes/runtime.h"

#include "runtimes/dotnet/dotnet.h"
#include "runtimes/jvm/jvm.h"

static const struct runtime_ops *const runtimes[] = {&jvm_ops, &dotnet_ops};

const struct runtime_ops *runtime_of_file(const char *path, int fd)
{
	array_each(ops, runtimes)
		if ((*ops)->recognises(path, fd))
			return *ops;
	return NULL;
}
