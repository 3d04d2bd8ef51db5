/* Spends a third of its time in each of three loops, inside a fourth that also has a switch. */
#include "spin.h"

static volatile long sink;

static INLINED void inlined(int count)
{
	for (int k = 0; k < count; k++) /* the inlined loop */
		sink += k;
}

static KEPT void called(int count)
{
	for (int i = 0; i < count; i++) /* the called loop */
		sink += i;
}

static KEPT void nest(int count)
{
	for (int i = 0; i < count; i++) {	/* the outer loop */
		for (int j = 0; j < count; j++) /* the inner loop */
			sink += j;
		inlined(count);
		switch (i % 6) {
		case 0:
			sink += 3;
			break;
		case 1:
			called(6 * count);
			break;
		case 2:
			sink *= 2;
			break;
		case 3:
			sink -= 9;
			break;
		case 4:
			sink ^= 1;
			break;
		default:
			sink = 0;
		}
	}
}

int main(void)
{
	FOR_MILLISECONDS(200) nest(1200);
}
