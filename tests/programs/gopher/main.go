// Spends one part of its time in an inlined function on a goroutine, and with cgo one part in C.
package main

import "os"

type mixer struct{ state uint64 }

func (m *mixer) inlined() {
	for turn := 0; turn < 100_000_000; turn++ { // the hot loop
		m.state = m.state*6364136223846793005 + 1
	}
}

//go:noinline
func (m *mixer) run() {
	m.inlined() // the inlined call
}

var kept [][]byte

func allocate() {
	for turn := 0; turn < 300_000; turn++ {
		kept = append(kept[:turn%1000], make([]byte, 3000))
	}
}

func worker(done chan bool) {
	if len(os.Args) > 1 {
		allocate()
	} else {
		new(mixer).run()
		callC()
	}
	done <- true
}

func main() {
	done := make(chan bool)
	go worker(done)
	<-done
}
