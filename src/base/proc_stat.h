/* The line of /proc/PID/stat. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* As proc(5) numbers them. */
enum proc_stat_field {
	STAT_STATE = 3,
	STAT_PARENT,
	STAT_MINOR_FAULTS = 10,
	STAT_CHILDREN_MINOR_FAULTS,
	STAT_MAJOR_FAULTS,
	STAT_CHILDREN_MAJOR_FAULTS,
	STAT_USER_TIME,
	STAT_KERNEL_TIME,
	STAT_CHILDREN_USER_TIME,
	STAT_CHILDREN_KERNEL_TIME,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_RESIDENT_PAGES = 24,
	STAT_FIRST_SP = 28,
	STAT_CPU = 39,
	STAT_FIELD_END
};

struct proc_stat {
	char state; /* 0 if the line is empty */
	uint64_t numbers[STAT_FIELD_END];
};

static inline struct proc_stat proc_stat_parse(const char *line)
{
	/* A task chooses its name, which may hold spaces and brackets. */
	char *rest = (char *)strrchr(line, ')');
	if (!rest || strlen(rest) < strlen(") S "))
		return (struct proc_stat){0};
	struct proc_stat stat = {rest[strlen(") ")]};
	rest += strlen(") S");
	for (int field = STAT_PARENT; field < STAT_FIELD_END; field++)
		stat.numbers[field] = strtoull(rest, &rest, 10);
	return stat;
}
