/* Has no includes, so that BPF programs can use it. */
#pragma once

#define ALWAYS_INLINE inline __attribute__((always_inline))
