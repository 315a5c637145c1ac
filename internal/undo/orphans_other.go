//go:build !linux

package undo

// Only Linux tells cheaply which processes are new. Elsewhere a call is known to
// linger only if it says so.

type processes string

const system processes = ""

func (processes) lastPID() int { return 0 }

func (processes) hasOrphans(int, []watch) bool { return false }
