/* Names as a programmer wrote them, for the methods that C#'s compiler has made of those. */
#pragma once

#include "base/buffer.h"
#include "binary/dotnet/metadata.h"

/* Of a MethodDef or a MemberRef. */
void put_method_name(struct buffer *out, const struct metadata *metadata, uint32_t token);
/* From Type::Method, as the runtime tells it. */
void put_told_method_name(struct buffer *out, const char *told);
