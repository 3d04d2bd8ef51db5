#pragma once

#undef FIONREAD
#define FIONREAD 0

/* For that one request. */
int ioctl(int fd, int request, int *waiting);
