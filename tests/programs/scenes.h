/* For a program that plays the scene which its first argument names. */
#pragma once

#include <string.h>

struct scene {
	const char *name;
	void (*volatile play)(void);
};

/* clang-format off */
#define SCENE(name) {#name, name}
/* clang-format on */

#define PLAY(wanted, ...)                                                     \
	do {                                                                  \
		static const struct scene scenes[] = {__VA_ARGS__};           \
		for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++) \
			if (strcmp(wanted, scenes[i].name) == 0) {            \
				scenes[i].play();                             \
				return 0;                                     \
			}                                                     \
	} while (0)
