/* The native part of Split. Built without frame pointers, it computes and calls back. */
long compute_and_call_back(int count, long (*callback)(int count));

long compute_and_call_back(int count, long (*callback)(int count))
{
	volatile long value = count;
	for (int i = 0; i < count; i++)
		value = value * value % 1000003 + i;
	return callback(count) + value;
}
