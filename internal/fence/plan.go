// Package fence says what a shell command may do while it runs, as plain data.
//
// The guard writes a [Grant] for each command that it lets through. The launcher
// takes the grant, and [NewPlan] lays it over the defaults to make a [Plan]. Package
// keeper enforces a plan on Linux, and package seatbelt words it for macOS. What
// held, and what was blocked, comes back to the guard as a [Report].
//
// Nothing here knows how a command is analysed.
package fence

import (
	"slices"
	"strings"

	"example.com/pawl/internal/fence/pathrule"
)

// A Plan is all that one command may do.
type Plan struct {
	pathrule.Roots

	// Reads and Writes decide files, and Sockets the Unix sockets to connect to.
	Reads, Writes, Sockets []pathrule.Rule
	// Anchors are open folders that may be symbolic links, and whose targets are
	// then open too. So the command must not make such a link itself.
	Anchors []string

	// WatchReads has each read judged: some rule of Reads holds only then, or the grant asks for it.
	WatchReads bool
	// Looks is set for a command that is not expected to write.
	Looks bool
	// Signals lets the command signal processes that no fenced command started.
	Signals bool
	// Offline leaves the command no network but loopback, where a proxy leads to the hosts that it may reach.
	Offline bool
}

// An Action is something that the fence can block.
type Action string

// The actions.
const (
	Read    Action = "read"
	Write   Action = "write"
	Connect Action = "connect" // to a host, through the proxy
	Dial    Action = "dial"    // an address or a Unix socket, directly
	Signal  Action = "signal"
	// Escalate is what no fence can allow, such as mounting or running sudo.
	Escalate Action = "escalate"
)

// A Block is one thing that the fence kept a command from doing.
type Block struct {
	Action Action
	Target string // the path, host, address or process
	// Scope is the path or host that must be opened for the command to get further.
	Scope string
	// Why completes "The fence blocked this, because ...".
	Why string
	// Sealed is set if a person is not asked to open it.
	Sealed bool
	// Tolerated is set if the command may have done without. Sending it again then asks nobody.
	Tolerated bool
}

// A Report is what became of a fenced command.
type Report struct {
	// Held names the mechanisms that were in force, as in "landlock+seccomp+mounts".
	Held   string
	Blocks []Block
}

// The mechanisms that [Report.Held] names.
const (
	HeldByNothing  = "nothing"
	HeldByLandlock = "landlock"
	HeldBySeccomp  = "seccomp"
	HeldByMounts   = "mounts"
	HeldByProxy    = "proxy"
	HeldBySeatbelt = "seatbelt"
	// HeldUnconfirmed stands in a record for a report that was not there: the command is
	// still running, or a client's own sandbox kept the launcher from writing it.
	HeldUnconfirmed = "unconfirmed"
)

// HeldBy reports whether a mechanism was in force.
func (r *Report) HeldBy(mechanism string) bool {
	return slices.Contains(strings.Split(r.Held, "+"), mechanism)
}

// Succeeded drops the blocked reads of a command that has succeeded, since many programs look for credentials
// that they do not need. If unchecked is set, its success proves nothing, and they are kept as tolerated.
func (r *Report) Succeeded(unchecked bool) {
	for i := range r.Blocks {
		r.Blocks[i].Tolerated = r.Blocks[i].Action == Read
	}
	if !unchecked {
		r.Blocks = slices.DeleteFunc(r.Blocks, func(b Block) bool { return b.Tolerated })
	}
}

// maxBlocks bounds a report. A command that is blocked tends to be blocked many times.
const maxBlocks = 8

// Add notes a block, and reports whether it is new.
func (r *Report) Add(b Block) bool {
	for _, known := range r.Blocks {
		if known.Action == b.Action && (known.Scope == b.Scope || b.Sealed && known.Why == b.Why) {
			return false
		}
	}
	if len(r.Blocks) == maxBlocks {
		return false
	}
	r.Blocks = append(r.Blocks, b)
	return true
}
