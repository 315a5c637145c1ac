package disk

import (
	"cmp"
	"slices"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// Join returns the overlay that stands for both of two branches: a file may be there if
// either has it, and is saved only if both have saved it. If b adds nothing, it returns a.
func (disk *Disk) Join(a, b Overlay, widen bool) Overlay {
	if a == b {
		return a
	}
	return Overlay{
		entries: a.entries.Join(b.entries, func(_ string, ours, theirs *Entry) *Entry {
			disk.record.Work += 256
			f := cmp.Or(ours, theirs).file
			before := disk.viewUnder(a, f)
			joined := joinEntries(before, disk.viewUnder(b, f), widen)
			if joined.same(before) {
				return ours
			}
			return &joined
		}),
		backups:   a.backups.Intersect(b.backups),
		backedUp:  a.backedUp.Union(b.backedUp),
		copies:    a.copies.Union(b.copies),
		reliedOn:  a.reliedOn.Union(b.reliedOn),
		made:      a.made.Intersect(b.made),
		downloads: a.downloads.Union(b.downloads),
		git:       a.git.Join(b.git, disk.joinGit),
		Unlisted:  a.Unlisted || b.Unlisted,
		Unchecked: a.Unchecked || b.Unchecked,
	}
}

func (disk *Disk) viewUnder(o Overlay, f effect.File) Entry {
	current := disk.Overlay
	disk.Overlay = o
	e := disk.view(f)
	if e.Kind == site.Regular || e.Kind == site.Unseen {
		e.versions = disk.versionsOf(f)
	}
	disk.Overlay = current
	return e
}

// view returns a file's own entry, or else one that says what the real disk or an
// entry above it has there.
func (disk *Disk) view(f effect.File) Entry {
	above, rest := disk.EntryOf(f)
	if above != nil && rest == "" {
		return *above
	}
	e := Entry{Kind: disk.KindOf(f), file: f}
	if e.Kind == site.Absent {
		return e
	}
	e.Source = new(disk.Original(f))
	if above != nil {
		e.Fresh, e.maybe = above.Fresh, above.maybe
		for _, other := range above.also {
			e.also = append(e.also, other.Child(rest))
		}
	}
	return e
}

// holds returns the files from before the call whose content may be lost with the entry.
func (e *Entry) holds() []effect.File {
	switch {
	case e.Fresh || e.Kind == site.Absent:
		return nil
	case e.Source != nil:
		return append([]effect.File{*e.Source}, e.also...)
	}
	return append([]effect.File{e.file}, e.also...)
}

func joinEntries(a, b Entry, widen bool) Entry {
	switch {
	case a.Kind == site.Absent && b.Kind == site.Absent:
		a.moved = a.moved || b.moved
		return a
	case a.Kind == site.Absent:
		b.maybe = true
		return b
	case b.Kind == site.Absent:
		a.maybe = true
		return a
	}
	joined := a
	if a.Kind != site.Directory && b.Kind == site.Directory || a.Kind == b.Kind && a.Source == nil {
		joined.Kind, joined.Source = b.Kind, b.Source // the one that has more below it
	}
	sameTree := a.Kind != site.Directory || sameFile(a.Source, b.Source)
	joined.maybe = a.maybe || b.maybe || a.Kind != b.Kind || !sameTree
	joined.Fresh = a.Fresh && b.Fresh
	joined.Repository = a.Repository && b.Repository
	joined.Linked = a.Linked || b.Linked
	if a.Link != b.Link {
		joined.Link = effect.Hole
	}
	joined.versions = a.versions.Join(b.versions, widen)
	if joined.versions != a.versions {
		joined.Content = value.Opaque(joined.versions.Members()...).Without(func(t value.Taint) bool {
			inBoth := slices.Contains(a.Content.Taints, t) && slices.Contains(b.Content.Taints, t)
			return t.SavesAFile() && !inBoth
		})
	}
	joined.also = nil
	for _, held := range slices.Concat(a.holds(), b.holds()) {
		if !slices.ContainsFunc(joined.holds(), func(f effect.File) bool { return f.Key() == held.Key() }) {
			joined.also = append(joined.also, held)
		}
	}
	return joined
}

func (e *Entry) same(other Entry) bool {
	return e.Kind == other.Kind && sameFile(e.Source, other.Source) && e.Link == other.Link &&
		e.Fresh == other.Fresh && e.Repository == other.Repository && e.Linked == other.Linked &&
		e.moved == other.moved && e.maybe == other.maybe &&
		e.versions == other.versions && len(e.also) == len(other.also)
}

func sameFile(a, b *effect.File) bool { return a == b || a != nil && b != nil && a.Key() == b.Key() }

// versionsOf returns each content that a file may have.
func (disk *Disk) versionsOf(f effect.File) lattice.Set[value.Value] {
	if e, rest := disk.EntryOf(f); e != nil && rest == "" && e.versions.Members() != nil {
		return e.versions
	}
	return lattice.One(disk.Content(f))
}

// Failed returns the overlay after a program that has failed, and so may have done any
// part of its work. What it was told to create on a server still counts as the call's own.
func (disk *Disk) Failed(before, after Overlay) Overlay {
	failed := disk.Join(after, before, false)
	failed.made = after.made
	return failed
}
