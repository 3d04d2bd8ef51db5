#include "base/text.h"
#include "query/code_cache.h"
#include "query/source_lines.h"
#include "query/tally.h"
#include "query/views.h"
#include "symbols/blocks.h"

/* A piece of saved code that the function was sampled in. */
struct piece {
	const struct code_range *range;
	instruction_list instructions;
	const struct profile_function *owner; /* another one, where the function is inlined */
	bool is_own;
	uint32_t tier;
	uint32_t first_row, blocks_before;
};

struct listing {
	const struct selection *selection;
	struct function_set functions;
	struct table *table;
	struct arena arena;
	struct code_cache code;
	struct map spot_by_frame;
	struct map
		own_line_by_row; /* the function's, also where the code is of one that it inlines */
	VECTOR(struct piece *) pieces;
	struct tally instructions, blocks;
	struct source_cache sources;
	bool lacks_code, has_excerpts, has_bytecode;
};

/* Where a frame is counted. */
struct spot {
	const struct piece *piece; /* NULL if its code was not saved */
	const struct listed_instruction *instruction;
};

static void listing_deinit(struct listing *listing)
{
	vector_each(piece, &listing->pieces)
		vector_free(&(*piece)->instructions);
	vector_free(&listing->pieces);
	code_cache_deinit(&listing->code);
	map_deinit(&listing->spot_by_frame);
	map_deinit(&listing->own_line_by_row);
	tally_deinit(&listing->instructions);
	tally_deinit(&listing->blocks);
	source_cache_deinit(&listing->sources);
	arena_deinit(&listing->arena);
}

/* Processes and parts that ran the same code share one listing of it. */
static const struct piece *find_piece(struct listing *listing, const struct code_range *range,
				      const struct profile_frame *frame)
{
	const struct profile *profile = listing->selection->profile;
	const struct profile_function *owner = profile_function_at(profile, frame->first_place);
	vector_each(known, &listing->pieces)
		if ((*known)->range == range ||
		    ((*known)->owner == owner && (*known)->range->start.v == range->start.v &&
		     bytes_equal((*known)->range->code, range->code)))
			return *known;
	struct piece *piece = ARENA_NEW(&listing->arena, struct piece, 1);
	*piece = (struct piece){range, .owner = owner,
				.is_own = listing->functions.has[owner - profile->functions.items],
				.tier = profile->places.items[frame->first_place].tier};
	blocks_of_range(range, &piece->instructions);
	listing->has_excerpts |= piece->is_own && !range_is_whole_function(range);
	return *vector_push(&listing->pieces, piece);
}

static struct error *find_spot(struct listing *listing, frame_id id)
{
	const struct profile_frame *frame = &listing->selection->profile->frames.items[id];
	const struct code_range *range;
	TRY(code_cache_find(&listing->code, frame, &range));
	struct spot *spot = ARENA_NEW(&listing->arena, struct spot, 1);
	map_put_pointer(&listing->spot_by_frame, id, spot);
	if (range) {
		spot->piece = find_piece(listing, range, frame);
		spot->instruction = instruction_holding(range, &spot->piece->instructions,
							frame->frame.address);
	}
	bool is_interpreted =
		frame->part->objects.items[frame->frame.object].record.kind == OBJECT_INTERPRETED;
	listing->has_bytecode |= is_interpreted;
	listing->lacks_code |= !range && !is_interpreted;
	return NULL;
}

static int own_first_by_address(const void *left, const void *right)
{
	const struct piece *a = *(struct piece *const *)left, *b = *(struct piece *const *)right;
	return COMPARE(b->is_own, a->is_own) ?: COMPARE(a->owner, b->owner) ?: COMPARE(a->range->start.v, b->range->start.v);
}

static struct error *find_pieces(struct listing *listing)
{
	const struct selection *selection = listing->selection;
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		selection_path(selection, bucket, &path);
		vector_each(step, &path)
			if (listing->functions.has[step_function(selection->profile, step)] &&
			    !map_get(&listing->spot_by_frame, step->frame))
				TRY(find_spot(listing, step->frame));
	}
	vector_sort(&listing->pieces, own_first_by_address);
	uint32_t rows = 0, blocks = 0;
	vector_each(piece, &listing->pieces) {
		(*piece)->first_row = rows;
		(*piece)->blocks_before = blocks;
		rows += (*piece)->instructions.count;
		blocks += vector_last(&(*piece)->instructions)->block;
	}
	return NULL;
}

static uint32_t row_of(const struct piece *piece, const struct listed_instruction *instruction)
{
	return piece->first_row + (instruction - piece->instructions.items);
}

/* An instruction's own time includes that of functions inlined there: they are that instruction. */
static void tally_path(struct listing *listing, const struct bucket *bucket, const step_list *path)
{
	bool has_self = false;
	for (size_t i = path->count; i-- > 0;) {
		const struct step *step = &path->items[i];
		if (!listing->functions.has[step_function(listing->selection->profile, step)])
			continue;
		const struct spot *spot = map_get_pointer(&listing->spot_by_frame, step->frame);
		bool is_self = !has_self && step->frame == vector_last(path)->frame;
		has_self |= is_self;
		if (spot && spot->piece) {
			uint32_t line = listing->selection->profile->places.items[step->place].line;
			if (line)
				map_put(&listing->own_line_by_row,
					row_of(spot->piece, spot->instruction), line);
			tally_add(&listing->instructions, row_of(spot->piece, spot->instruction),
				  bucket, is_self);
			tally_add(&listing->blocks,
				  spot->piece->blocks_before + spot->instruction->block, bucket,
				  is_self);
		}
	}
}

static const char *describe_target(struct listing *listing, const struct piece *piece,
				   const struct listed_instruction *instruction)
{
	struct arena *arena = &listing->table->arena;
	const struct code_range *range = piece->range;
	struct {
		const struct branch_target *items;
		size_t count;
	} targets = {range->targets, range->target_count};
	const struct branch_target *named = vector_floor(&targets, offset, instruction->offset);
	if (named && named->offset == instruction->offset)
		return text_made_valid(arena, named->name);
	const struct listed_instruction *landing =
		instruction->decoded.target_kind == TARGET_ADDRESS
			? instruction_holding(range, &piece->instructions,
					      instruction->decoded.target)
			: NULL;
	return landing ? arena_format(arena, "block %u", piece->blocks_before + landing->block)
		       : "";
}

static struct error *add_instruction(struct listing *listing, const struct piece *piece,
				     const struct listed_instruction *instruction)
{
	const struct profile *profile = listing->selection->profile;
	const struct code_range *range = piece->range;
	struct table *table = listing->table;
	const struct line_run *run =
		line_run_at(range, instruction->offset) ?: &(struct line_run){0};
	uint32_t file = profile_file_id(profile, run->file);
	struct source_lines source;
	TRY(source_cache_read(&listing->sources, file, &source));
	char text[INSTRUCTION_TEXT_SIZE];
	instruction_text(range, instruction->offset, text);
	uint32_t block = piece->blocks_before + instruction->block;

	table_add_text(table, piece->owner->name);
	table_add_text(table, profile->modules.items[piece->owner->module].name);
	table_add_text(table, profile_tier(profile, piece->tier));
	table_add_number(table, block);
	table_add_number(table, range->start.v + instruction->offset);
	table_add_text(table, arena_strdup(&table->arena, text));
	table_add_text(table, describe_target(listing, piece, instruction));
	table_add_text(table, file ? profile->files.items[file].path : "");
	table_add_number(table, run->line);
	table_add_text(table, source_line_text(source, run->line));
	table_add_percent(table, tally_amount(&listing->blocks, block).total,
			  listing->selection->totals[listing->selection->metric]);
	if (listing->selection->query->identifies_rows)
		table_add_number(table,
				 map_get(&listing->own_line_by_row, row_of(piece, instruction)));
	tally_add_cells(&listing->instructions, AMOUNTS_BOTH, row_of(piece, instruction), table);
	return NULL;
}

static void add_columns(struct listing *listing)
{
	static const struct column columns[] = {
		{"function", "Function", COLUMN_FUNCTION, .is_hidden = true},
		{"module", "Module", COLUMN_TEXT, .is_hidden = true},
		{"tier", "Tier", COLUMN_TEXT, .is_hidden = true},
		{"block", "Block", COLUMN_NUMBER, .is_hidden = true},
		{"address", "Address", COLUMN_ADDRESS},
		{"instruction", "Instruction", COLUMN_TEXT},
		{"target", "Target", COLUMN_FUNCTION},
		{"source_file", "Source file", COLUMN_PATH},
		{"source_line", "Line", COLUMN_NUMBER},
		{"source_text", "Source", COLUMN_TEXT, .is_hidden = true},
		{"block_percent", "Block %", COLUMN_PERCENT, .is_hidden = true},
	};
	array_each(column, columns)
		table_add_column(listing->table, *column);
	if (listing->selection->query->identifies_rows)
		table_add_column(listing->table, (struct column){"own_line", "Line in the function",
								 COLUMN_NUMBER, .is_hidden = true});
	tally_add_columns(&listing->instructions, AMOUNTS_BOTH, AMOUNTS_TOTAL, listing->table);
}

struct error *view_assembly(const struct selection *selection, struct table *table)
{
	AUTO(listing)
	struct listing listing = {selection, .table = table, .instructions = {selection},
				  .blocks = {selection},
				  .sources = {selection->profile, &table->arena}};
	TRY(selection_functions(selection, &table->arena, &listing.functions));
	TRY(find_pieces(&listing));
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		selection_path(selection, bucket, &path);
		tally_path(&listing, bucket, &path);
	}
	if (listing.has_bytecode && !listing.lacks_code && !listing.pieces.count)
		return error_remedy(
			error_new("'%s' was only interpreted, so it has no machine code",
				  listing.functions.name),
			"'attune report source' shows its lines");
	if (listing.has_bytecode)
		table_add_note(table, "Its samples in the interpreter are not listed.");
	if (listing.lacks_code && !listing.pieces.count)
		return error_remedy(
			error_new("the result holds no code for '%s'", listing.functions.name),
			"code is saved for functions in files and for compiled methods with "
			"enough samples, not for the kernel or stubs; choose another with "
			"--function NAME");
	if (listing.lacks_code)
		table_add_note(table, "Some samples of this function are in code that the result "
				      "does not hold, and are not listed.");

	if (listing.has_excerpts)
		table_add_note(table, "The function has few samples for its size, so the result "
				      "holds only the blocks that were sampled.");

	table->shape = selection->query->sort ? TABLE_FLAT : TABLE_ASSEMBLY;
	table->title = listing.functions.name;
	add_columns(&listing);
	/* Of a function that it is inlined into, only the blocks where it was sampled are listed.
	 */
	vector_each(piece, &listing.pieces)
		vector_each(instruction, &(*piece)->instructions)
			if ((*piece)->is_own ||
			    tally_amount(&listing.blocks,
					 (*piece)->blocks_before + instruction->block)
				    .total)
				TRY(add_instruction(&listing, *piece, instruction));
	source_cache_add_warnings(&listing.sources, table);
	return view_sort_and_limit(selection->query, table);
}
