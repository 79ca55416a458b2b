// Goroutines, garbage, a recovered fault, a signal and a child.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
)

//go:noinline
func crunch(seed uint64) uint64 {
	for i := 0; i < 60_000_000; i++ {
		seed = seed*6364136223846793005 + 1
		if i%4096 == 0 {
			seed += uint64(len(fmt.Sprint(seed)))
		}
	}
	return seed
}

func fault(pointer *int) (value int) {
	defer func() { fmt.Println("recovered:", recover() != nil) }()
	return *pointer
}

func main() {
	var group sync.WaitGroup
	results := make([]uint64, 6)
	for i := range results {
		group.Add(1)
		go func(i int) { defer group.Done(); results[i] = crunch(uint64(i)) }(i)
	}
	group.Wait()
	fault(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals)
	syscall.Kill(os.Getpid(), syscall.SIGUSR1)
	for got := range signals {
		if got != syscall.SIGURG {
			fmt.Println(got)
			break
		}
	}
	output, err := exec.Command("echo", "child").Output()
	fmt.Println(results, string(output), err)
}
