package keeper

import (
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/pathrule"
)

// An enclosure is a fence as its keeper and its supervisor know it.
type enclosure struct {
	job  *fence.Job
	plan *fence.Plan
	trees

	// readable and writable hold the paths that have a rule of Landlock's.
	readable, writable pathSet
	outputs            []output

	spares *spares
	bin    *bin
	proxy  *proxy // nil unless the command is offline
	group  int    // the command's process group
}

// trees are a plan's rules, compiled.
type trees struct {
	reads, writes *pathrule.Tree
	sockets       *pathrule.Tree // nil if all are open
}

func compile(plan *fence.Plan) (t trees, err error) {
	if t.reads, err = pathrule.Compile(plan.Roots, plan.Reads); err != nil {
		return t, err
	}
	if t.writes, err = pathrule.Compile(plan.Roots, plan.Writes); err != nil || plan.Sockets == nil {
		return t, err
	}
	t.sockets, err = pathrule.Compile(plan.Roots, plan.Sockets)
	return t, err
}

// isOpen reports whether Landlock lets the command make an entry of a folder, and then read it.
func (e *enclosure) isOpen(dir string) bool { return e.writable.holds(dir) && e.readable.holds(dir) }

// An output is a regular file that the command is given as its standard output or error.
type output struct {
	fd   int
	info unix.Stat_t
}

func outputs() (found []output) {
	for _, fd := range [...]int{unix.Stdout, unix.Stderr} {
		o := output{fd: fd}
		if unix.Fstat(fd, &o.info) == nil && o.info.Mode&unix.S_IFMT == unix.S_IFREG {
			found = append(found, o)
		}
	}
	return found
}

// Exec replaces this process with a command that only looks, under Landlock alone.
// That saves a process, and such a command has no use for what a supervisor adds.
// It returns only if it fails.
func Exec(job *fence.Job, plan *fence.Plan) error {
	w, err := buildWalls(plan, false)
	if err != nil {
		return err
	}
	job.Store(fence.Report{Held: fence.HeldByLandlock})
	runtime.LockOSThread()
	if err := w.rules.enforce(); err != nil {
		return err
	}
	return syscall.Exec(job.Argv[0], job.Argv, os.Environ())
}
