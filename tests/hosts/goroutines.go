// Goroutines with small stacks, which Go preempts by signals, on threads that feed the GPU.
package main

// int cuLaunchKernel(const char *, int, int, int, int, int, int, int, void *, void *, void *);
// static int launch(void) { return cuLaunchKernel("step", 1000, 1, 1, 64, 1, 1, 0, 0, 0, 0); }
import "C"

import (
	"fmt"
	"sync"
	"time"
)

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func main() {
	var group sync.WaitGroup
	for worker := 0; worker < 8; worker++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for end := time.Now().Add(time.Second); time.Now().Before(end); {
				C.launch()
				fibonacci(28)
			}
		}()
	}
	group.Wait()
	fmt.Println("done")
}
