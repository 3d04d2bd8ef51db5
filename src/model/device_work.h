/* What a device can be told to do. */
#pragma once

/* A kernel has a name of its own, and all else counts as a transfer. */
#define DEVICE_WORKS(X)                    \
	X(KERNEL, "[unnamed]")             \
	X(TO_DEVICE, "[host to device]")   \
	X(FROM_DEVICE, "[device to host]") \
	X(ON_DEVICE, "[device to device]") \
	X(COPY, "[copy]")                  \
	X(FILL, "[fill]")                  \
	X(MAP, "[map]")                    \
	X(UNMAP, "[unmap]")                \
	X(MIGRATION, "[migration]")

enum device_work {
#define X(kind, name) WORK_##kind,
	DEVICE_WORKS(X)
#undef X
	WORK_COUNT
};

static inline const char *device_work_name(enum device_work kind)
{
	static const char *const names[] = {
#define X(kind, name) name,
		DEVICE_WORKS(X)
#undef X
	};
	return names[kind];
}
