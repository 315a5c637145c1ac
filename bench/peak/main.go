//go:build unix

// Peak runs a command and prints its peak resident memory, in bytes. The kernel
// counts the parent's memory towards a child's peak, so the parent must be small.
package main

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
)

func main() {
	streams := []*os.File{os.Stdin, os.Stderr, os.Stderr}
	child, err := os.StartProcess(os.Args[1], os.Args[1:], &os.ProcAttr{Files: streams})
	if err != nil {
		panic(err)
	}
	state, err := child.Wait()
	if err != nil {
		panic(err)
	}
	unit := 1024
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	fmt.Print(int(state.SysUsage().(*syscall.Rusage).Maxrss) * unit)
}
