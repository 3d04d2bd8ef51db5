/* The kernel's records of mappings and tasks, which are the same whatever the event. */
#pragma once

#include "base/cursor.h"
#include "engines/engine.h"

/* `body` follows the record's header, and fails if that is malformed. */
struct mapping_news perf_take_mapping(uint32_t type, uint16_t flags, struct cursor *body);
/* Its time is left to the caller. */
struct task_news perf_take_task(uint32_t type, uint16_t flags, struct cursor *body);
