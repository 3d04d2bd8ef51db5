/* The one function behind the files in api/, and its doors for Java and Node.js. */
#include "agent/annotations.h"

/* The numbers are part of the interface. */
enum operation {
	TASK_BEGIN = 1,
	TASK_END = 2,
	ASYNC_BEGIN = 3, /* returns a number below 2^53 */
	ASYNC_END = 4,	 /* takes that */
	MARK = 5,
	COUNTER = 6, /* takes the bits of a double */
	PAUSE = 7,
	RESUME = 8,
};

static uint64_t last_async_task;

EXPORTED uint64_t attune_annotate(int operation, const char *name, uint64_t value);

uint64_t attune_annotate(int operation, const char *name, uint64_t value)
{
	switch (operation) {
	case TASK_BEGIN:
		annotate_task_begin(name_of_text(name), 0);
		break;
	case TASK_END:
		annotate_task_end(0);
		break;
	case ASYNC_BEGIN:
		value = SHARED_ADD(last_async_task, 1) + 1;
		annotate_span_begin(SPAN_OVERLAPPED_TASK, value, name_of_text(name), 0);
		return value;
	case ASYNC_END:
		annotate_span_end(value, 0);
		break;
	case MARK:
		annotate_mark(name_of_text(name), 0);
		break;
	case COUNTER:
		annotate_counter(name_of_text(name), NUMBER_DOUBLE, value, 0);
		break;
	case PAUSE:
	case RESUME:
		annotate_control(operation == PAUSE ? ASK_PAUSE : ASK_RESUME);
		break;
	default:
		break;
	}
	return 0;
}

/* The JNI's table of functions, of which the specification gives the places. */
struct java_functions {
	void *before[171];
	int (*array_length)(void *java, void *array);
	void *between[28];
	void (*copy_bytes)(void *java, void *array, int start, int length, char *out);
};

EXPORTED int64_t Java_attune_Attune_annotate(const struct java_functions **java, void *class,
					     int operation, void *name, int64_t value);

int64_t Java_attune_Attune_annotate(const struct java_functions **java, void *class, int operation,
				    void *name, int64_t value)
{
	(void)class;
	char text[LONGEST_NAME + 1];
	int length = name ? MIN((*java)->array_length(java, name), (int)LONGEST_NAME) : 0;
	if (length)
		(*java)->copy_bytes(java, name, 0, length, text);
	text[length] = 0;
	return (int64_t)attune_annotate(operation, text, value);
}

#define FROM_NODE EXPORTED __attribute__((weak)) int

FROM_NODE napi_get_cb_info(void *node, void *call, size_t *count, void **arguments, void **self,
			   void **data);
FROM_NODE napi_get_value_int32(void *node, void *value, int32_t *result);
FROM_NODE napi_get_value_int64(void *node, void *value, int64_t *result);
FROM_NODE napi_get_value_double(void *node, void *value, void *result);
FROM_NODE napi_get_value_string_utf8(void *node, void *value, char *text, size_t size,
				     size_t *length);
FROM_NODE napi_create_int64(void *node, int64_t number, void **result);
FROM_NODE napi_create_function(void *node, const char *name, size_t length,
			       void *(*function)(void *, void *), void *data, void **result);

static void *annotate_for_node(void *node, void *call)
{
	void *arguments[3], *result = NULL;
	char text[LONGEST_NAME + 1];
	int32_t operation = 0;
	int64_t value = 0;
	*text = 0;
	napi_get_cb_info(node, call, &(size_t){ARRAY_SIZE(arguments)}, arguments, NULL, NULL);
	napi_get_value_int32(node, arguments[0], &operation);
	napi_get_value_string_utf8(node, arguments[1], text, sizeof(text), &(size_t){0});
	if (operation == COUNTER)
		napi_get_value_double(node, arguments[2], &value);
	else
		napi_get_value_int64(node, arguments[2], &value);
	napi_create_int64(node, (int64_t)attune_annotate(operation, text, value), &result);
	return result;
}

EXPORTED void *napi_register_module_v1(void *node, void *exports);

void *napi_register_module_v1(void *node, void *exports)
{
	if (napi_create_function)
		napi_create_function(node, NULL, 0, annotate_for_node, NULL, &exports);
	return exports;
}
