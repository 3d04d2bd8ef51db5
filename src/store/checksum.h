/* Tells a changed name or number in the plain tables, of which SQLite checks only the structure. */
#pragma once

#include "store/database.h"

void checksum_write(struct store *store);
/* It takes a pass over all rows, so a collection that is running has none. */
void checksum_remove(struct store *store);
void checksum_verify(struct store *store);
