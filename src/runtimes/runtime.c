#include "runtimes/runtime.h"

#include "runtimes/jvm/jvm.h"

static const struct runtime_ops *const runtimes[] = {&jvm_ops};

const struct runtime_ops *runtime_of_file(const char *path)
{
	array_each(ops, runtimes)
		if ((*ops)->recognises(path))
			return *ops;
	return NULL;
}
