#include "reports/cell_texts.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "reports/batches.h"
#include "reports/display.h"

const struct shown_text *shown_text_of(struct arena *arena, const char *printable)
{
	size_t size = strlen(printable);
	struct shown_text *shown = arena_alloc(arena, sizeof(*shown) + size + PIECE_STRIDE, 1);
	*shown = (struct shown_text){size, text_width(printable)};
	memcpy(shown->text, printable, size + 1);
	return shown;
}

void cell_texts_deinit(struct cell_texts *texts)
{
	for (size_t i = 0; texts->known && i < texts->table->columns.count; i++)
		map_deinit(&texts->known[i]);
	table_deinit(&texts->row);
	arena_deinit(&texts->arena);
}

static const char *value_text(const struct cell_texts *texts, const struct column *column,
			      union cell cell, struct arena *arena)
{
	if (column->is_signed)
		return signed_text(arena, cell.real, column->unit ?: UNIT_PERCENT);
	switch (column->type) {
	case COLUMN_REAL:
		return column->is_duration && isfinite(cell.real)
			       ? text_of_duration(arena, cell.real * NS_PER_SECOND)
			       : real_text(arena, cell.real, column->unit);
	case COLUMN_ADDRESS:
		return arena_format(arena, "%" PRIx64, cell.number);
	case COLUMN_NUMBER:
		return cell.number || !text_equal(column->key, "source_line")
			       ? arena_format(arena, "%" PRIu64, cell.number)
			       : "?";
	case COLUMN_COUNT:
		return cell.number || !texts->hides_zeros
			       ? count_text(arena, cell.number, column->unit)
			       : "";
	case COLUMN_TIME:
		if (column->is_duration && cell.number)
			return text_of_duration(arena, (double)cell.number);
		if (column->is_duration)
			return texts->hides_zeros ? "" : "-";
		return cell.number || !texts->hides_zeros
			       ? arena_format(arena, "%.*f s", texts->decimals,
					      ns_to_seconds(cell.number))
			       : "";
	case COLUMN_PERCENT:
		return cell.percent > 0 || !texts->hides_zeros
			       ? text_of_percent(arena, cell.percent)
			       : "";
	default:
		return text_printable(arena, column->type == COLUMN_PATH && column->is_detail
						     ? path_base_name(cell.text)
						     : cell.text);
	}
}

const struct shown_text *cell_texts_learn(struct cell_texts *texts, size_t column, union cell cell)
{
	const struct table *table = texts->table;
	texts->known = texts->known ?: ARENA_NEW(&texts->arena, struct map, table->columns.count);
	AUTO(arena) struct arena scratch = {0};
	const struct shown_text *shown = shown_text_of(
		&texts->arena, value_text(texts, &table->columns.items[column], cell, &scratch));
	map_put_pointer(&texts->known[column], cell.number, shown);
	return shown;
}
