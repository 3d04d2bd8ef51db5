//go:build cgo

package main

// __attribute__((noinline)) void spin_in_c(void) {
//	for (int turn = 0; turn < 100000000; turn++)
//		__asm__ volatile("imul %%eax, %%eax" ::: "eax");
// }
import "C"

func callC() {
	C.spin_in_c()
}
