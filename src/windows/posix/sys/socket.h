#pragma once

/* Each way of a channel is a pipe of its own, so closing it is enough. */
#define shutdown(fd, how) ((void)0)
