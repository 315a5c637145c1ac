// Pawl-hook is the program that agents start on every event. It reads the event
// on standard input and answers in the agent's own dialect.
//
// The process lives for a millisecond, so it has no use for the goroutine that
// follows changes of the CPU limit, nor for names on its memory mappings.
//
//go:debug updatemaxprocs=0
//go:debug decoratemappings=0
package main

import (
	"os"

	"example.com/pawl/internal/client/process"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/launch"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/layout"
	_ "example.com/pawl/internal/shortlived"      // for its effect on the stack
	_ "example.com/pawl/internal/shortlived/heap" // for its effect on the heap
	"example.com/pawl/internal/shortlived/preload"
	"example.com/pawl/internal/tamper"
)

func main() {
	if launch.Wanted(os.Args, process.IsAgent) {
		launch.Main(os.Args, func(l layout.Layout) *fence.Grant { return guard.Open(l).DefaultGrant() })
	}
	if len(os.Args) > 1 && os.Args[1] == guard.UpkeepFlag {
		os.Exit(guard.Upkeep(os.Args[2:]))
	}
	p := process.Process{
		Args: os.Args, Getenv: os.Getenv, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Exit: os.Exit,
		Open: open, BeforeSession: preloadSelf,
	}
	p.Run()
}

// preloadSelf makes the session's calls start faster, where the system allows.
func preloadSelf() {
	if self, err := os.Executable(); err == nil {
		_ = preload.Program(self)
	}
}

func open(l layout.Layout) process.Guard {
	g := guard.Open(l)
	g.Fences = g.FencesAgent
	g.InspectSettings = tamper.Inspector(g.World.Project())
	return g
}
