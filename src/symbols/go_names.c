#include "symbols/go_names.h"

bool go_names_locate(const struct go_table *table, struct image_addr address,
		     location_list *locations)
{
	struct go_function function;
	if (!go_table_find(table, address, &function))
		return false;
	AUTO_VECTOR go_place_list places = {0};
	go_locate(table, &function, address, &places);
	for (size_t i = places.count; i-- > 0;) {
		struct go_place place = places.items[i];
		/* A Go function has one name and lies in one file. */
		vector_push(locations, (struct location){{place.function, NULL, place.file,
							  place.function_line},
							 place.file,
							 place.line});
	}
	return true;
}
