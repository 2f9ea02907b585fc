// Calls BLAS through cgo from goroutines whose stacks grow, and so move, under a named function.
package main

// #cgo LDFLAGS: -l:libblas.so.3
// double ddot_(int *, double *, int *, double *, int *);
import "C"

import (
	"fmt"
	"runtime"
)

const goroutines, depth = 4, 50

func dot() float64 {
	x := []C.double{1, 2, 3, 4}
	length, stride := C.int(len(x)), C.int(1)
	return float64(C.ddot_(&length, &x[0], &stride, &x[0], &stride))
}

//go:noinline
func descend(level int) float64 {
	var ballast [256]float64
	ballast[level] = dot()
	if level == depth {
		runtime.GC()
		return ballast[level]
	}
	runtime.Gosched()
	return descend(level+1) + ballast[level]
}

func main() {
	results := make(chan float64)
	for i := 0; i < goroutines; i++ {
		go func() { results <- descend(1) }()
	}
	sum := 0.0
	for i := 0; i < goroutines; i++ {
		sum += <-results
	}
	fmt.Println("sum", sum)
}
