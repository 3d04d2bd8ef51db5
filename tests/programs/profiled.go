// Writes Go's own profiles of itself: cpu.pprof and heap.pprof.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var kept [][]byte
var sink int

func mix(x int) int {
	return x*x + 1
}

//go:noinline
func crunch(span time.Duration) {
	for end := time.Now().Add(span); time.Now().Before(end); {
		for i := 0; i < 1000000; i++ {
			sink = mix(sink) // the hot line
		}
	}
}

//go:noinline
func hoard() {
	for i := 0; i < 16; i++ {
		kept = append(kept, make([]byte, 1<<20))
	}
}

func main() {
	cpu, _ := os.Create("cpu.pprof")
	heap, _ := os.Create("heap.pprof")
	pprof.StartCPUProfile(cpu)
	crunch(300 * time.Millisecond)
	hoard()
	pprof.StopCPUProfile()
	runtime.GC()
	runtime.GC()
	pprof.WriteHeapProfile(heap)
}
