/* For work that fills hundreds of megabytes at once, where page faults would take half the time. */
#pragma once

/* From now on, large blocks ask for huge pages. Not for a collector: a fault may compact memory. */
void huge_pages_prefer(void);
