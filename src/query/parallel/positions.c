#include "query/parallel/positions.h"

#include "query/stack_traits.h"

static bool is_of_mpi(enum frame_library library)
{
	return library == LIBRARY_MPI || library == LIBRARY_MPI_SETUP;
}

static bool is_of_openmp(enum frame_library library)
{
	return library == LIBRARY_OPENMP || library == LIBRARY_OPENMP_FORK;
}

static void enter_openmp(struct position *position, frame_id caller, uint32_t function,
			 struct frame_meaning meaning)
{
	bool is_in_runtime =
		position->openmp == OPENMP_AROUND_BODY || position->openmp == OPENMP_UNDER_BODY;
	if (is_of_openmp(meaning.library)) {
		position->entry = position->openmp ? position->entry : caller;
		position->openmp = position->body ? OPENMP_UNDER_BODY : OPENMP_AROUND_BODY;
		position->has_forked |= meaning.library == LIBRARY_OPENMP_FORK;
	} else if (is_in_runtime && (meaning.role == ROLE_NONE || is_of_mpi(meaning.library))) {
		position->body = position->body ?: function;
		position->openmp = OPENMP_BODY;
	}
}

/* A stack comes after that of its callers. */
struct position *positions_of_stacks(const struct profile *profile)
{
	struct position *positions = must_calloc(profile->stacks.count, sizeof(*positions));
	for (stack_id id = 1; id < profile->stacks.count; id++) {
		struct profile_stack stack = profile->stacks.items[id];
		struct position *position = &positions[id];
		*position = positions[stack.callers];
		uint32_t function = profile->places.items[stack.first_place].function;
		struct frame_meaning meaning = function_meaning(profile, function);
		if (is_of_mpi(meaning.library) && position->mpi != MPI_PHASE_SETUP) {
			position->mpi_call = position->mpi_call ?: function;
			position->mpi = meaning.library == LIBRARY_MPI_SETUP ? MPI_PHASE_SETUP
									     : MPI_PHASE_CALL;
		}
		enter_openmp(position, profile->stacks.items[stack.callers].frame, function,
			     meaning);
	}
	return positions;
}

static bool uses(const struct profile *profile, bool (*is_of_it)(enum frame_library))
{
	for (uint32_t id = 1; profile->timeline && id < profile->functions.count; id++)
		if (is_of_it(function_meaning(profile, id).library))
			return true;
	return false;
}

bool profile_uses_mpi(const struct profile *profile)
{
	return uses(profile, is_of_mpi);
}

bool profile_uses_openmp(const struct profile *profile)
{
	return uses(profile, is_of_openmp);
}
