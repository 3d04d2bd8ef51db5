/* The names of types, from their rows or their signatures (ECMA-335, II.23.2). */
#pragma once

#include "base/buffer.h"
#include "binary/dotnet/metadata.h"

/* As Space.Outer<T>+Inner. */
void put_type_name(struct buffer *out, const struct metadata *metadata, uint32_t token);
/* Appends <T, U> for the last `count` type parameters of a type or a method, if it has any. */
void put_type_parameters(struct buffer *out, const struct metadata *metadata, uint32_t token,
			 uint32_t count);
/* Takes one type, which may have the additions of ReadyToRun. */
void put_signature_type(struct buffer *out, const struct metadata *metadata,
			struct cursor *signature);
/* Takes a method's signature, and gives its parameters in brackets. */
void put_signature_parameters(struct buffer *out, const struct metadata *metadata,
			      struct cursor *signature);
/* The token of the class that a type is or is an instance of, if this assembly has one; else 0. */
uint32_t signature_class(struct cursor signature);
/* The token of the type that a MethodDef or MemberRef belongs to. */
uint32_t type_of_method(const struct metadata *metadata, uint32_t token);
