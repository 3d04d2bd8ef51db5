#pragma once

/* Of calls or of the heap, if this agent has either. It runs before the program does. */
__attribute__((weak, visibility("hidden"))) void job_start(void);
