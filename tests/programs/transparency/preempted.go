// Go preempts its threads by signals, starts children by vfork, and turns a fault into a panic.
package main

import (
	"fmt"
	"os/exec"
	"runtime"
)

func main() {
	sums := make(chan int)
	go func() {
		for {
		}
	}()
	for worker := 0; worker < 4; worker++ {
		go func() {
			lists, sum := map[int][]int{}, 0
			for i := 0; i < 30000; i++ {
				lists[i%500] = make([]int, i%50)
				sum += len(lists[i%77])
			}
			sums <- sum
		}()
	}
	runtime.GC()
	output, _ := exec.Command("echo", "child").Output()
	defer func() { fmt.Println(<-sums, <-sums, <-sums, <-sums, string(output), recover()) }()
	var none *int
	*none = 1
}
