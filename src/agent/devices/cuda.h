/* CUPTI, which is loaded only once CUDA's driver has loaded the agent. */
#pragma once

#include <cupti.h>

#include "agent/devices/devices.h"

#define CUPTI_FUNCTIONS(X)                   \
	X(Subscribe)                         \
	X(Unsubscribe)                       \
	X(EnableCallback)                    \
	X(GetCallbackName)                   \
	X(ActivityEnable)                    \
	X(ActivityEnableLatencyTimestamps)   \
	X(ActivityRegisterCallbacks)         \
	X(ActivityRegisterTimestampCallback) \
	X(ActivityGetNextRecord)             \
	X(ActivityGetNumDroppedRecords)      \
	X(ActivityFlushAll)

struct cupti {
#define X(name) typeof(cupti##name) *name;
	CUPTI_FUNCTIONS(X)
#undef X
};

OURS struct cupti cupti;

/* From then on, what the devices have done is told whenever CUPTI hands it over. */
CUptiResult cuda_start_activities(void);
