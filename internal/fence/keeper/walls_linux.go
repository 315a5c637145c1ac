package keeper

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/pathrule"
)

// The views of the rules that each mechanism has. None of them can tell one
// program from another, so a loan counts as open.
func forLandlock(r *pathrule.Rule) bool { return !r.Soft }
func forMounts(r *pathrule.Rule) bool   { return !r.OnlyNew }

// evenIfAbsent is Landlock's view of paths that do not exist.
func evenIfAbsent(r *pathrule.Rule) bool { return !r.Soft && !r.IfPresent }

// walls are the part of a plan that the kernel holds by itself, laid on the disk as it now is.
// The front works them out while its keeper starts.
type walls struct {
	rules *ruleset
	// readable and writable hold the paths that have one of those rules.
	readable, writable []string
	// frozen holds the paths that mounts are to make read-only, and hidden those that they are to cover.
	frozen, hidden []string
	// readLinks and writeLinks hold the symbolic links that the plan's rules go through.
	readLinks, writeLinks []string
}

// buildWalls fills a Landlock ruleset. With mounts, hiding files is left to them, but for those in
// the home if reads are watched: a program does not even try to open what a mount has covered.
func buildWalls(plan *fence.Plan, mounts bool) (*walls, error) {
	t, err := compile(plan)
	if err != nil {
		return nil, err
	}
	w, d := new(walls), newDisk()
	var reads, writes *place
	reads, w.readLinks = d.exploreThroughLinks(t.reads, plan.Home)
	writes, w.writeLinks = d.exploreThroughLinks(t.writes, plan.Home)

	rights, canHide := uint64(readRights|writeRights), mounts && !startsInHidden(t.reads)
	if canHide && !plan.WatchReads {
		rights, w.readable = writeRights, []string{"/"}
	}
	if w.rules, err = newRuleset(rights); err != nil {
		return nil, err
	}
	cover{disk: d, guardsAbsent: true, open: w.rules.opener(writeRights, &w.writable)}.walk(writes)
	if w.readable == nil {
		// Opening each other entry of /etc would be a high price for shutting /etc/shadow a second time.
		isShut := func(path string) bool {
			return canHide && !effect.Within(path, plan.Home) && !effect.Within(plan.Home, path) || isUnreadable(path)
		}
		cover{disk: d, isShut: isShut, open: w.rules.opener(readRights, &w.readable)}.walk(reads)
	}
	for _, output := range outputs() {
		_ = w.rules.allow(output.fd, fileRights&^readRights) // without it, only /dev/stdout is shut
	}
	if mounts {
		w.planMounts(d, reads, writes, t.sockets)
	}
	return w, nil
}

// startsInHidden reports whether the working directory may not be read. A mount over it
// would hide nothing from a command that is inside already.
func startsInHidden(reads *pathrule.Tree) bool {
	dir, err := unix.Getwd()
	return err == nil && !reads.At(dir).Rule(forMounts).Allow
}

// planMounts finds the existing paths that are denied, and that Landlock leaves open.
func (w *walls) planMounts(d *disk, reads, writes *place, sockets *pathrule.Tree) {
	readable, writable := setOf(w.readable), setOf(w.writable)
	d.denied(reads, forMounts, func(path string, _ uint8) {
		if readable.holds(path) && !isUnreadable(path) {
			w.hidden = append(w.hidden, path)
		}
	})
	if sockets != nil {
		d.denied(d.explore(sockets), forLandlock, func(path string, _ uint8) { w.hidden = append(w.hidden, path) })
	}
	d.denied(writes, forMounts, func(path string, kind uint8) {
		isDevice := kind == unix.DT_CHR || kind == unix.DT_BLK // which can be written on a read-only mount too
		if writable.holds(path) && !isDevice && !slices.Contains(w.hidden, path) {
			w.frozen = append(w.frozen, path)
		}
	})
}

// isUnreadable reports whether a path is another user's, and shut to this one with all that is in it.
func isUnreadable(path string) bool {
	var info unix.Stat_t
	return unix.Access(path, unix.R_OK) == unix.EACCES && unix.Access(path, unix.X_OK) == unix.EACCES &&
		unix.Lstat(path, &info) == nil && int(info.Uid) != unix.Geteuid()
}

// exploreThroughLinks explores a tree after [protectTargets], and returns the links too.
func (d *disk) exploreThroughLinks(tree *pathrule.Tree, home string) (top *place, links []string) {
	top = d.explore(tree)
	if links = top.links(); protectTargets(tree, links, home) {
		top = d.explore(tree)
	}
	return top, links
}

// protectTargets extends a tree's rules to the targets of symbolic links, as ~/.bashrc is one
// for people who keep it in a repository. It reports whether the tree has changed.
func protectTargets(tree *pathrule.Tree, links []string, home string) (changed bool) {
	for _, link := range links {
		// A link to the home or above, such as ~/.zsh -> ~, would shut everything.
		if target, err := filepath.EvalSymlinks(link); err == nil && !effect.Within(home, target) {
			changed = tree.Link(tree.At(link), target) || changed
		}
	}
	return changed
}

// A cover finds the fewest places that hold all that a tree allows, and nothing that it denies.
type cover struct {
	*disk
	// guardsAbsent keeps a folder from being opened whole while a denied path could be made in it.
	guardsAbsent bool
	// isShut, if it is set, reports whether what is denied at or below a path needs no help from Landlock.
	isShut func(path string) bool
	open   func(path string, kind uint8)
}

// couldBeMade reports whether a path that Landlock must deny could be made in a folder.
func couldBeMade(c pathrule.Cursor) bool { return c.Varies(evenIfAbsent) }

func (c cover) walk(p *place) {
	switch {
	case p.isLink():
	case c.isWhole(p):
		c.open(p.path, p.kind)
	default:
		for _, inner := range p.mentioned {
			c.walk(inner)
		}
		if p.Rule(forLandlock).Allow {
			c.rest(p, c.open)
		}
	}
}

func (c cover) isWhole(p *place) bool {
	switch {
	case !p.Rule(forLandlock).Allow:
		return false
	case !p.Varies(forLandlock):
		return true
	case c.guardsAbsent && couldBeMade(p.Cursor):
		return !p.isDir() && !p.isLink()
	}
	return !slices.ContainsFunc(p.mentioned, func(inner *place) bool {
		return !c.isWhole(inner) && (c.isShut == nil || !c.isShut(inner.path))
	})
}

// denied yields the topmost places at or below p that the view denies with all that is in them.
func (d *disk) denied(p *place, view pathrule.View, yield func(path string, kind uint8)) {
	rule := p.Rule(view)
	shut := func(path string, kind uint8) {
		if !rule.Allow && (kind != unix.DT_DIR || !slices.ContainsFunc(rule.Except, isFloating)) {
			yield(path, kind)
		}
	}
	switch {
	case p.isLink():
	case !p.isDir() || !p.Varies(view):
		shut(p.path, p.kind)
	default:
		for _, inner := range p.mentioned {
			d.denied(inner, view, yield)
		}
		if rule.Why != "" {
			d.rest(p, shut)
		}
	}
}

func isFloating(glob string) bool { return strings.Contains(glob, "**/") }

func (w *walls) lists() []*[]string {
	return []*[]string{&w.readable, &w.writable, &w.frozen, &w.hidden, &w.readLinks, &w.writeLinks}
}

// send hands the walls to the keeper.
func (w *walls) send(to channel) error {
	var messages bytes.Buffer
	for _, list := range w.lists() {
		if err := fence.Send(&messages, []byte(strings.Join(*list, "\x00"))); err != nil {
			return err
		}
	}
	if err := to.sendDescriptor(w.rules.fd); err != nil {
		return err
	}
	_, err := to.Write(messages.Bytes())
	return err
}

func receiveWalls(from channel) (*walls, error) {
	fd, err := from.receiveDescriptor()
	if err != nil {
		return nil, err
	}
	w := &walls{rules: &ruleset{fd: fd}}
	for _, list := range w.lists() {
		message, err := fence.Receive(from)
		if err != nil {
			return nil, err
		}
		*list = strings.FieldsFunc(string(message), func(r rune) bool { return r == 0 })
	}
	w.rules.handled, err = knownRights(landlockABI())
	return w, err
}

// A pathSet holds paths, each with all that is below it.
type pathSet map[string]bool

func setOf(paths []string) pathSet {
	set := make(pathSet, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

func (s pathSet) holds(path string) bool {
	for dir := range effect.Upwards(path) {
		if s[dir] {
			return true
		}
	}
	return s["/"]
}
