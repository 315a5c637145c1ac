package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/gitdir"
)

// maxEntries is the most files and folders that one scan will list.
const maxEntries = 1_000_000

// ErrTooMany is the error of a tree with more than maxEntries entries.
var ErrTooMany = errors.New("it holds more than a million files")

// Options say what a scan saves, and where.
type Options struct {
	Blobs   *blob.Store
	MaxFile int64 // a larger file is not saved, unless it is a git object

	// Enough is asked before each content is saved, and may be nil. What is left
	// when it says yes is [Pending], and the next scan goes on with it.
	Enough func() bool
	// SkipPending leaves what earlier scans left pending as it is.
	SkipPending bool

	// Ignore reports whether to leave out a path below the root. It is asked
	// once, when the path appears, and may be nil.
	Ignore func(path string, kind Kind) bool
	// Rules names what Ignore's answers rest on. When it differs from the last
	// scan's, every path is asked about again. Empty means the same as last time.
	Rules string

	// Shallow leaves out everything below the root.
	Shallow bool
}

// Scan brings the index up to date, saves the contents that are new, and returns
// the changes, sorted by path. The first scan of a tree finds none. After an error
// the index is as it was.
func (ix *Index) Scan(ctx context.Context, o Options) ([]Change, error) {
	s := &scan{Index: ix, Options: o, fresh: make(map[string]listing), unknown: make(map[string]bool)}
	s.now, s.reconsider = time.Now(), o.Rules != "" && o.Rules != ix.rules
	if _, scanned := ix.listings[top]; !scanned || s.reconsider {
		if err := s.refresh(ctx, top, false, !scanned); err != nil {
			return nil, err
		}
	} else if err := s.refreshStale(ctx); err != nil {
		return nil, err
	}
	if err := s.saveAll(ctx); err != nil {
		return nil, err
	}
	ix.atRisk = s.firstAtRisk()
	changes := s.changes()
	s.commit()
	return changes, nil
}

// AtRisk returns a file that the last scan had no time to save and that git does
// not hold either, or "" if there is none.
func (ix *Index) AtRisk() string { return ix.atRisk }

type scan struct {
	*Index
	Options
	now        time.Time
	reconsider bool

	fresh   map[string]listing // the directories that were listed again; nil for one that is gone
	unknown map[string]bool    // of those, the ones that cannot be compared with an earlier listing
	listed  int                // how many entries fresh holds
	unread  []unread           // the contents to save
}

func (s *scan) refreshStale(ctx context.Context) error {
	stale := s.stale(ctx)
	slices.Sort(stale) // a directory comes after its parent, which may have dealt with it
	for _, dir := range stale {
		if _, done := s.fresh[dir]; !done {
			if err := s.refresh(ctx, dir, false, false); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// refresh lists a directory again, and those below it that have changed. Unless
// reread is set, it has the same names as before. If unknown is set, what it held
// before is not known, so nothing in it counts as a change.
func (s *scan) refresh(ctx context.Context, dir string, reread, unknown bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	entries, err := s.list(dir, reread)
	if err != nil {
		return nil //nolint:nilerr // what cannot be entered keeps its listing until it can
	}
	s.fresh[dir] = entries
	if unknown {
		s.unknown[dir] = true
	}
	if s.listed > maxEntries {
		return fmt.Errorf("%s: %w", s.root, ErrTooMany)
	}
	for old, now := range pairs(s.listings[dir], entries) {
		switch {
		case now.kind() == Dir && !s.Shallow:
			below := join(dir, strings.Clone(now.name()))
			_, known := s.listings[below]
			if known && old.kind() == Dir && old.stamp() == now.stamp() && !old.has(racy) && !s.reconsider {
				continue
			}
			existed := old.kind() == Dir || old.kind() == Ignored
			if err := s.refresh(ctx, below, true, unknown || existed && !known); err != nil {
				return err
			}
		case old.kind() == Dir:
			s.forget(join(dir, strings.Clone(old.name())), now.kind() == Ignored)
		}
	}
	return nil
}

// forget drops the listings of a directory and of all below it.
func (s *scan) forget(dir string, unknown bool) {
	s.fresh[dir] = nil
	if unknown {
		s.unknown[dir] = true
	}
	for e := range s.listings[dir].all() {
		if e.kind() == Dir {
			s.forget(join(dir, e.name()), unknown)
		}
	}
}

// list returns a directory's present entries, and notes those whose contents must be read.
func (s *scan) list(dir string, reread bool) (listing, error) {
	var f folder
	defer f.close()
	if err := f.open(s.path(dir, "")); dir == top && isAbsent(err) {
		return listing{}, nil
	} else if err != nil {
		return nil, err
	}
	names, err := s.names(dir, reread)
	if err != nil {
		return nil, err
	}
	size := 0
	for _, name := range names {
		size += nameAt + len(name)
	}
	entries, rest := make(listing, 0, size), s.listings[dir] // never outgrown, as unread points into it
	var found []unread
	for _, name := range names {
		var old entry
		old, rest = rest.seek(name)
		now, err := f.stat(name)
		if isAbsent(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		start := len(entries)
		entries = s.describe(entries, dir, name, old, now)
		if e := entry(entries[start:]); s.isUnread(old, e) {
			found = append(found, unread{dir: dir, entry: e, modified: now.modified, changed: now.changed})
		}
	}
	s.unread, s.listed = append(s.unread, found...), s.listed+len(names)
	return entries, nil
}

func (s *scan) isUnread(old, now entry) bool {
	return now.unsaved() == Pending && (!s.SkipPending || string(old) != string(now))
}

func (s *scan) names(dir string, reread bool) ([]string, error) {
	switch {
	case dir == top:
		return []string{filepath.Base(s.root)}, nil
	case reread:
		names, err := readNames(s.path(dir, ""))
		slices.Sort(names)
		return names, err
	}
	var names []string
	for e := range s.listings[dir].all() {
		names = append(names, e.name())
	}
	return names, nil
}

// describe adds the entry for a name to a listing.
func (s *scan) describe(l listing, dir, name string, old entry, now info) listing {
	path := s.path(dir, name)
	if now.kind == Ignored || dir != top && s.ignores(path, old, now) {
		return l.add(name, uint64(now.kind), 0, State{Kind: Ignored})
	}
	var flags byte
	if now.kind == File && now.perm&0o222 == 0 && gitdir.IsObject(path) {
		flags, now.stamp = immutable, now.identity // linking a file changes its inode
	} else if now.isRacy(s.now) {
		flags = racy
	}
	if old != nil && old.stamp() == now.stamp && !s.due(old) {
		return append(l, old...)
	}
	state := now.state()
	if state.Unsaved == Pending && flags != immutable && now.size > s.MaxFile {
		state.Unsaved = TooLarge
	}
	return l.add(name, now.stamp, flags, state)
}

// ignores keeps to the earlier answer for a path, as long as it names the same
// kind of thing. An ignored entry has that kind for its stamp.
func (s *scan) ignores(path string, old entry, now info) bool {
	switch {
	case s.Ignore == nil:
		return false
	case s.reconsider:
	case old.kind() == now.kind:
		return false
	case old.kind() == Ignored && old.stamp() == uint64(now.kind):
		return true
	}
	return s.Ignore(path, now.kind)
}

// pairs yields the entries of two listings by name, with nil where one lacks it.
func pairs(a, b listing) func(yield func(a, b entry) bool) {
	return func(yield func(a, b entry) bool) {
		for {
			x, afterX := a.cut()
			y, afterY := b.cut()
			switch {
			case x == nil && y == nil:
				return
			case y == nil || x != nil && x.name() < y.name():
				y, a = nil, afterX
			case x == nil || y.name() < x.name():
				x, b = nil, afterY
			default:
				a, b = afterX, afterY
			}
			if !yield(x, y) {
				return
			}
		}
	}
}

func (s *scan) changes() []Change {
	var changes []Change
	for dir, entries := range s.fresh {
		if s.unknown[dir] {
			continue
		}
		for old, now := range pairs(s.listings[dir], entries) {
			if c, changed := changeOf(old, now); changed {
				named := now
				if now == nil {
					named = old
				}
				c.Path = s.path(dir, named.name())
				changes = append(changes, c)
			}
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

func changeOf(old, now entry) (c Change, changed bool) {
	c = Change{Before: old.state(), After: now.state()}
	switch {
	case c.Before.Kind == Ignored:
		return c, false // what was there is not known, so it cannot be put back
	case c.After.Kind == Ignored:
		// Either the rules have changed, or something else has taken the file's place.
		c.After = State{}
		return c, old != nil && now.stamp() != uint64(old.kind())
	case old != nil && now != nil && old.stamp() == now.stamp() && (old.unsaved() != 0 || now.unsaved() != 0):
		return c, false // only the store has changed
	}
	return c, c.Before != c.After
}

func (s *scan) commit() {
	if s.changed == nil {
		s.changed = make(map[string]listing, len(s.fresh))
	}
	for dir, entries := range s.fresh {
		old, known := s.listings[dir]
		same := known && entries != nil && string(old) == string(entries)
		if !same || dir == top && s.reconsider { // new rules are stored with top
			s.set(dir, entries)
			s.changed[dir] = entries
		}
	}
	if s.reconsider {
		s.rules = s.Rules
	}
}

// isAbsent reports whether an error says that a path names nothing.
func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) || isNotDir(err) }
