/* Receives Intel's JIT profiling API. */
#include "agent/names.h"
#include "agent/unwinding/rules.h"

enum {
	PROFILING_IS_ON = 1,
	METHOD_LOADED = 13,
	METHOD_UPDATED = 15,
	METHOD_LOADED_V2 = 21,
	METHOD_LOADED_V3 = 22,
	MOST_LINES = 8192,
	LARGEST_CODE = 96 << 10,
};

struct jit_method {
	uint32_t id;
	char *name;
	void *address;
	uint32_t size, line_count;
	struct agent_method_line *lines;
	/* The first version has a class's number before the two names of files. */
	char *texts[3];
};

EXPORTED int Initialize(void);
EXPORTED int NotifyEvent(unsigned type, const struct jit_method *method);

int Initialize(void)
{
	return link_open() ? PROFILING_IS_ON : 0;
}

static struct iovec part_of_text(char *text)
{
	return (struct iovec){text, text ? strnlen(text, LONGEST_NAME) : 0};
}

/* It waits for the collector, so that no sample of the code can come before its name. */
int NotifyEvent(unsigned type, const struct jit_method *method)
{
	bool is_first_version = type == METHOD_LOADED || type == METHOD_UPDATED;
	if ((!is_first_version && type != METHOD_LOADED_V2 && type != METHOD_LOADED_V3) ||
	    !method || !method->name || !Initialize())
		return true;
	struct iovec name = part_of_text(method->name),
		     file = part_of_text(method->texts[1 + is_first_version]);
	struct agent_method told = {(uintptr_t)method->address, method->size,
				    method->lines ? MIN(method->line_count, (uint32_t)MOST_LINES)
						  : 0,
				    name.iov_len, file.iov_len};
	bool has_code = told.size && told.size <= LARGEST_CODE && is_readable(told.address) &&
			is_readable(told.address + told.size - 1);
	struct question question = {{.question = ASK_METHOD},
				    {{&told, sizeof(told)},
				     name,
				     file,
				     {method->lines, told.line_count * sizeof(*method->lines)},
				     {method->address, has_code ? told.size : 0}}};
	if (!link_ask(&question))
		link_count_loss(LOSS_OF_ANNOTATIONS);
	if (rules_hear_of_method)
		rules_hear_of_method(told.address, told.size);
	return true;
}
