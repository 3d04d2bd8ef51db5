/* What the name of an event stands for. */
#pragma once

#include "engines/pmu/event.h"

#define EVENT_OF_HARDWARE "hardware"
#define EVENT_OF_SOFTWARE "software"
#define TRACEPOINTS_REMEDY \
	"they need sudo, and tracefs: sudo mount -t tracefs none /sys/kernel/tracing"

/* Sets the variants. One that is known but that the machine lacks may have none. */
MUST_CHECK struct error *event_look_up(struct pmu_machine *machine, const char *name,
				       struct pmu_event *event);

/* Adds the variant that pmu_encode makes of the terms. */
MUST_CHECK struct error *event_add_encoded(struct pmu_event *event, const struct pmu *pmu,
					   const char *terms);

/* A generic event of the hardware, on one kind of core. */
struct event_variant event_generic_on(const struct pmu_machine *machine, const struct pmu *pmu,
				      uint32_t type, uint64_t config);

/* The generic names and those of sysfs, whether or not they can be opened. */
void event_names_visit(struct pmu_machine *machine,
		       void (*visit)(void *context, const char *name, const char *kind),
		       void *context);
/* The folder with one for each group of tracepoints, or NULL if it cannot be read. */
const char *tracepoints_folder(struct pmu_machine *machine);
