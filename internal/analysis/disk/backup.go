package disk

import (
	"iter"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// BackUp records that the call has copied a file or folder, and so may delete it for as
// long as it keeps the copy.
func (disk *Disk) BackUp(original, to effect.File) {
	if to.Remote == original.Remote {
		disk.Overlay.backedUp = disk.Overlay.backedUp.With(to.Key(), original.Key())
		disk.Overlay.backups = disk.Overlay.backups.With(original.Key()+"\x00"+to.Path, true)
		disk.Saves++
	}
}

// IsBackedUp reports whether a copy of a file is surely still where the call put it.
func (disk *Disk) IsBackedUp(f effect.File) bool {
	if disk.Overlay.backups.IsEmpty() {
		return false
	}
	prefix := f.Key() + "\x00"
	for key := range disk.Overlay.backups.Prefixed(prefix) {
		backup := effect.File{Path: key[len(prefix):], Remote: f.Remote}
		e, _ := disk.EntryOf(backup) // a folder that was merged into another has none
		if (e == nil || !e.maybe && slices.Contains(e.copyOf(), f.Key())) && disk.isWhole(backup) {
			return true
		}
	}
	return false
}

// isWhole reports whether nothing below a copy may have been deleted.
func (disk *Disk) isWhole(backup effect.File) bool {
	for _, e := range disk.EntriesIn(backup) {
		if e.Kind == site.Absent && !e.moved || e.maybe && e.Source != nil {
			return false
		}
	}
	return true
}

// dropBackupsAt has the backups checked that a removed file was, held or was part of.
func (disk *Disk) dropBackupsAt(f effect.File) {
	for dir := range effect.Upwards(f.Key()) {
		if original := disk.Overlay.backedUp.Get(dir); original != "" {
			disk.dropped = append(disk.dropped, original)
		}
	}
	for _, original := range disk.Overlay.backedUp.Prefixed(f.Key() + "/") {
		disk.dropped = append(disk.dropped, original)
	}
}

// relyOnBackup reports whether a backup makes up for the loss of a file, or a patch if
// that will do. If so, the call must not lose that too.
func (disk *Disk) relyOnBackup(f effect.File, patchWillDo bool) bool {
	isSaved := disk.IsBackedUp(f) || patchWillDo && disk.inPatch(f)
	if !isSaved {
		return false
	}
	disk.Overlay.reliedOn = disk.Overlay.reliedOn.With(f.Key(), f)
	disk.relyOnSave()
	return true
}

// relyOnSave notes that something is not lost only because the call has saved it. That is
// a guess if the script goes on after a failure to.
func (disk *Disk) relyOnSave() {
	if disk.Overlay.Unchecked {
		const phrase = "a command that saves files is taken to succeed, though nothing checks that it does"
		disk.record.Gaps = append(disk.record.Gaps, effect.Gap{Cause: effect.GapValue, Phrase: phrase})
	}
}

// holders yields the key of each file that starts with a prefix, with each entry that is
// surely there and may hold a copy or a patch of it.
func (disk *Disk) holders(prefix string) iter.Seq2[string, *Entry] {
	return func(yield func(string, *Entry) bool) {
		for pair := range disk.Overlay.copies.Prefixed(prefix) {
			disk.record.Work += 16
			original, key, _ := strings.Cut(pair, "\x00")
			if e := disk.Overlay.entries.Get(key); e != nil && !e.maybe && !yield(original, e) {
				return
			}
		}
	}
}

// inPatch reports whether the call has saved the changes to a file with git diff.
func (disk *Disk) inPatch(f effect.File) bool {
	for dir := range effect.Upwards(f.Path) {
		patch := value.Taint{Kind: value.FromChanges, Name: dir}
		for _, e := range disk.holders(dir + "\x00") {
			if !site.IsVirtual(e.file.Path) && slices.Contains(e.Content.Taints, patch) {
				return true
			}
		}
	}
	return false
}

// isKept reports whether a file, or anything below it, still has a copy or a patch somewhere.
func (disk *Disk) isKept(f effect.File) bool {
	for _, prefix := range []string{f.Key() + "\x00", f.Key() + "/"} {
		for original, e := range disk.holders(prefix) {
			if slices.Contains(e.copyOf(), original) && disk.isWhole(e.file) {
				return true
			}
		}
	}
	return disk.IsBackedUp(f) || disk.inPatch(f)
}

// PutBack records that what was at or below a path is there again, and needs no backup.
func (disk *Disk) PutBack(p string) {
	for key := range disk.Overlay.reliedOn.Prefixed(p) {
		if effect.Within(key, p) {
			disk.Overlay.reliedOn = disk.Overlay.reliedOn.With(key, effect.File{})
		}
	}
}

// CopiesIn returns the taints that make a file a backup, which an edit keeps.
func (disk *Disk) CopiesIn(f effect.File) []value.Taint {
	if e := disk.Overlay.entries.Get(f.Key()); e != nil {
		return e.Content.Without(func(t value.Taint) bool { return t.Kind != value.FromCopy }).Taints
	}
	return nil
}

// copyOf returns the keys of the files and folders that the entry is a copy of, if it is there.
func (e *Entry) copyOf() []string {
	var keys []string
	if e.Source != nil && len(e.versions.Members()) <= 1 {
		keys = append(keys, e.Source.Key())
	}
	for _, t := range e.Content.Taints {
		if t.Kind == value.FromCopy {
			keys = append(keys, t.Name)
		}
	}
	return keys
}

// saves returns the keys of what an entry, which may be nil, is a copy or a patch of.
func (e *Entry) saves() []string {
	if e == nil {
		return nil
	}
	keys := e.copyOf()
	for _, t := range e.Content.Taints {
		if value.IsPatch(t) {
			keys = append(keys, t.Name)
		}
	}
	return keys
}

// Matters reports whether anything from before the call could be lost with the entry.
func (e *Entry) Matters() bool { return len(e.holds())+len(e.saves()) > 0 }

// A LostBackup is a file that the call has deleted, and whose last copy is now gone too.
type LostBackup struct {
	File   effect.File
	Damage Damage
}

// LostBackups returns the files whose last copy has gone since it was last called, and
// was neither put back nor moved on.
func (disk *Disk) LostBackups() []LostBackup {
	var lost []LostBackup
	check := func(f effect.File) {
		if f.Path == "" || disk.isKept(f) {
			return
		}
		current := disk.Overlay
		disk.Overlay = Overlay{git: current.git} // to judge the file as it was
		lost = append(lost, LostBackup{f, disk.Assess(f, true)})
		disk.Overlay = current
		disk.Overlay.reliedOn = current.reliedOn.With(f.Key(), effect.File{})
	}
	for _, key := range disk.dropped {
		for dir := range effect.Upwards(key) {
			check(disk.Overlay.reliedOn.Get(dir))
		}
		for _, f := range disk.Overlay.reliedOn.Prefixed(key + "/") {
			check(f)
		}
	}
	disk.dropped = disk.dropped[:0]
	return lost
}
