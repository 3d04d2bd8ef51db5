/*
 * Included ahead of each file of src/ by clang-tidy alone. Version 14 ignores returns_nonnull, and
 * so follows paths on which a failure returns no error. It does trust _Nonnull in a system header,
 * if that is on the first declaration.
 */
#pragma clang system_header

struct error *_Nonnull error_new(const char *format, ...);
struct error *_Nonnull error_usage(const char *format, ...);
struct error *_Nonnull error_os(int code, const char *format, ...);
struct error *_Nonnull error_remedy(struct error *error, const char *format, ...);

#include "base/error.h"
