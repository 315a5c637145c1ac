package keeper

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/paths"
)

// The most that a bin takes of one tool's state. What is larger is packages, and not settings or notes.
const (
	maxBinnedFiles = 2000
	maxBinnedBytes = 64 << 20
)

// A bin holds on to the files that a command deletes from the state of tools, which the fence
// leaves open and no checkpoint covers. Each gets a hard link, under its whole path.
//
// Tools delete their own files all the time, and undo must not bring those back. So a tool's files
// are handed to undo only if all of them went, or if the command also tried to delete what it may not.
type bin struct {
	plan    *fence.Plan
	place   string        // where undo looks, once the command has ended
	started unix.Timespec // what changed after this is the command's own

	mu     sync.Mutex
	tools  map[string]*binned // by the tool's folder or file
	former map[string]string  // the name that a tool's folder had before the command renamed it
	alarm  bool               // a deletion in the home has been refused
	closed bool
}

// binned is what a bin holds of one tool.
type binned struct {
	files, bytes int64
	wiped        bool // its folder was removed, whether or not it has been made again
}

func newBin(plan *fence.Plan, place string) *bin {
	b := &bin{plan: plan, place: place, tools: map[string]*binned{}, former: map[string]string{}}
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &b.started) // the clock of files' times, which Linux always has
	return b
}

// linkOf returns where a path is held while the command runs.
func (b *bin) linkOf(target string) string { return b.place + ".filling" + target }

// toolOf returns the folder or the file that is all the state of one tool, such as ~/.config/editor,
// for a path in it. It returns "" for any other path, and for one in a cache.
func (b *bin) toolOf(target string) string {
	name, ok := strings.CutPrefix(target, b.plan.Home+"/.")
	if !ok || !b.isAtHome(target) || paths.Temporary.Has("~/."+name) {
		return ""
	}
	for _, shared := range [...]string{"config/", "local/share/", "local/state/", "local/", ""} {
		if rest, ok := strings.CutPrefix(name, shared); ok {
			tool, _, _ := strings.Cut(rest, "/")
			return b.plan.Home + "/." + shared + tool
		}
	}
	return ""
}

// isAtHome reports whether a path is in the home, and in no project.
func (b *bin) isAtHome(target string) bool {
	holds := func(dir string) bool { return effect.Within(target, dir) }
	return holds(b.plan.Home) && !slices.ContainsFunc(b.plan.Projects, holds)
}

// noteRefused is told of a path that the plan does not let the command delete.
func (b *bin) noteRefused(target string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.alarm = b.alarm || b.isAtHome(target)
}

// noteRenamed is told of a rename that the plan allows, before it is tried.
func (b *bin) noteRenamed(source, target string) {
	if b.toolOf(source) == source && b.toolOf(target) == target && !exists(target) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.former[target] = source
	}
}

// take is told of a path that the plan lets the command delete, and reports whether it may go on.
// It may not once a deletion has been refused: the command is then likely to be wiping the home.
func (b *bin) take(target string) (mayDelete bool) {
	tool := b.toolOf(target)
	var info unix.Stat_t
	if tool == "" || unix.Lstat(target, &info) != nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch held := b.tools[tool]; {
	case b.closed:
	case info.Mode&unix.S_IFMT == unix.S_IFDIR:
		if held != nil && isEmpty(target) {
			held.wiped = held.wiped || target == tool
			b.keepFolder(target, fs.FileMode(info.Mode).Perm())
		}
	case info.Ctim.Nano() >= b.started.Nano() || isRemade(target):
	case b.alarm:
		return false
	default:
		b.keepFile(tool, target, info.Size)
	}
	return true
}

// isRemade reports whether a file is one that its tool makes again, such as a log or a lock.
func isRemade(target string) bool { return paths.Output.Has(target) || paths.IgnoredOutput.Has(target) }

// isEmpty reports whether there is nothing at a path, or a folder with nothing in it.
func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return len(entries) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist))
}

// keepFile does what it can. A link is not to be had across disks, nor where the state is read-only.
func (b *bin) keepFile(tool, target string, size int64) {
	if b.tools[tool] == nil {
		b.tools[tool] = new(binned)
	}
	held, link := b.tools[tool], b.linkOf(target)
	if held.files == maxBinnedFiles || held.bytes+size > maxBinnedBytes {
		return
	}
	if os.MkdirAll(path.Dir(link), 0o700) == nil && os.Link(target, link) == nil {
		held.files++
		held.bytes += size
	}
}

// keepFolder gives a folder in the bin the permissions of the one that it stands for.
func (b *bin) keepFolder(target string, perm fs.FileMode) {
	_ = os.Chmod(b.linkOf(target), perm|0o700) // it is not there unless a file of it was kept
}

// close hands undo what looks like an accident, and lets go of the rest.
func (b *bin) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	if len(b.tools) == 0 {
		return
	}
	defer os.RemoveAll(b.linkOf("")) // what is left goes with the session's files
	kept := false
	for tool, held := range b.tools {
		if b.alarm || held.wiped || isEmpty(tool) {
			kept = true
		} else {
			_ = os.RemoveAll(b.linkOf(tool))
		}
	}
	if kept {
		b.restoreNames()
		_ = os.Rename(b.linkOf(""), b.place) // it fails if nothing could be linked
	}
}

// restoreNames files each tool that was moved aside and then wiped under its former name, where undo
// is to put it. If that fails, its files stay in the bin under the new name.
func (b *bin) restoreNames() {
	for tool, former := range b.former {
		link := b.linkOf(former)
		if held := b.tools[tool]; held != nil && held.wiped && os.MkdirAll(path.Dir(link), 0o700) == nil {
			_ = os.Rename(b.linkOf(tool), link)
		}
	}
}
