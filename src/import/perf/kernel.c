#include "import/perf/kernel.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/text.h"

bool kernel_is_running_here(const struct recorded_kernel *kernel, const struct recording *recording)
{
	enum {
		LARGEST_NOTES = 1 << 16
	};
	struct bytes id = kernel->build_id.size ? kernel->build_id
						: recording_build_id(recording, KERNEL_MAPPING);
	AUTO_CLOSE int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	AUTO(buffer) struct buffer notes = {0};
	if (id.size && file_read_all(fd, LARGEST_NOTES, &notes) && notes.count)
		return memmem(notes.items, notes.count, id.data, id.size);
	struct utsname ours;
	return uname(&ours) == 0 && text_equal(recording->host ?: "", ours.nodename) &&
	       text_equal(recording->kernel_release ?: "", ours.release);
}

/* 0 if it is hidden. */
static uint64_t running_address_of(const char *symbol)
{
	FILE *list = fopen("/proc/kallsyms", "re");
	AUTO_FREE char *line = NULL, *ending = must_format(" %s\n", symbol);
	uint64_t address = 0;
	for (size_t room = 0; list && getline(&line, &room, list) > 0;) {
		if (text_ends_with(line, ending)) {
			address = strtoull(line, NULL, 16);
			break;
		}
	}
	if (list)
		fclose(list);
	return address;
}

void kernel_settle(struct recorded_kernel *kernel, struct recording *recording)
{
	if (kernel->is_settled)
		return;
	kernel->is_settled = true;
	struct objects *objects = &recording->transcript->unwinder.objects;
	if (!kernel->anchor || !kernel->anchor_address ||
	    !kernel_is_running_here(kernel, recording)) {
		objects->kernel = objects_add(
			objects, (struct code_object){.kind = OBJECT_KERNEL, .path = "[kernel]"},
			-1);
		return;
	}
	uint64_t address = running_address_of(kernel->anchor);
	kernel->shift = address ? address - kernel->anchor_address : 0;
	/* Without the shift, a later `attune resolve` would name the wrong functions. */
	if (!address)
		objects_kernel(objects)->record.build_id = (struct bytes){0};
}
