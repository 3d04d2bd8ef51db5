/* All that a relay has started, directly or not, on a machine where no user is there to end it. */
#pragma once

/* From now on orphans become our children. */
void offspring_adopt(void);
void offspring_reap(void);
/* Asks each to end, and kills those that have not within a few seconds. */
void offspring_end(void);
/* Takes over the two pipes, and has them read for as long as anything writes to them. */
void offspring_discard_output(int pipes[2]);
