// Package disk is the machine as a call has left it so far: an overlay of the call's
// own changes on top of the real disk, which is only read. It says what a path holds
// by now, and what deleting it would lose.
package disk

import (
	"errors"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// A Disk is a machine under the overlay of the branch that is being followed.
type Disk struct {
	// Overlay may be saved and put back by assignment.
	Overlay Overlay
	// Saves counts the times that any branch has copied, moved, staged, committed or stashed something.
	Saves int

	site    *site.Site
	record  *record.Recorder
	repos   map[string]*Repo           // by their roots
	texts   map[string]*value.Deferred // of real files, by their paths
	dropped []string                   // the keys of the files of which a copy or a patch has just been replaced
}

// New returns a machine to which nothing has been done yet.
func New(at *site.Site, r *record.Recorder) *Disk { return &Disk{site: at, record: r} }

// Restart empties the overlay for another pass over the call. What has been read stays known.
func (disk *Disk) Restart(r *record.Recorder) { disk.Overlay, disk.record = Overlay{}, r }

// An Overlay is all that a call has changed so far. It is immutable, and the zero
// Overlay is the machine as it was.
type Overlay struct {
	entries   lattice.Map[*Entry]      // by the keys of files
	backups   lattice.Map[bool]        // the key of a file, a NUL, and the key of a copy that surely was made
	backedUp  lattice.Map[string]      // by the key of such a copy, that of the file
	copies    lattice.Map[bool]        // the same for each entry that may hold a copy or a patch of the file
	reliedOn  lattice.Map[effect.File] // the files that may have been deleted because they had a backup
	made      lattice.Map[bool]        // the resources that surely were created
	downloads lattice.Map[string]      // by the key of a folder, the URL of what may have been unpacked there
	git       lattice.Map[GitState]    // by the roots of work trees

	// Unlisted is set once a program may have changed the disk in ways that the overlay does not show.
	Unlisted bool
	// Unchecked is set once a program may have failed to save something, and the script went on regardless.
	Unchecked bool
}

// An Entry is what an earlier part of the call has left at a path. It never changes once it is put.
type Entry struct {
	Kind       site.Kind
	Content    value.Value
	Fresh      bool              // nothing that was there before the call is lost with it
	Repository bool              // a clone that the call has made
	Linked     bool              // or a work tree, which shares the branches of another
	Source     *effect.File      // what was moved or copied here
	Link       string            // the target of a symbolic link
	Feeds      func(value.Value) // the command behind >(...)

	file  effect.File // where it is
	moved bool        // what was here is now elsewhere

	// These tell how the branches that lead here differ.
	maybe    bool                     // it may be absent, or of another kind
	versions lattice.Set[value.Value] // of its content
	also     []effect.File            // other files from before the call whose content may be here
}

// Put records what is at a path now.
func (disk *Disk) Put(f effect.File, e Entry) {
	if effect.HasHole(f.Path) {
		return
	}
	e.file = f
	disk.set(f.Key(), &e)
}

// PutFile records new content of a file. Unless that is blind, the file still stands
// for any that were moved here.
func (disk *Disk) PutFile(f effect.File, content value.Value, blind bool) {
	old := disk.view(f)
	e := Entry{Kind: site.Regular, Content: content.Stored(), Fresh: old.Kind == site.Absent || old.Fresh}
	if old.moved && blind {
		disk.relyOnSave()
	}
	if !blind {
		e.also = slices.DeleteFunc(old.holds(), func(held effect.File) bool { return held.Key() == f.Key() })
	}
	disk.Put(f, e)
}

func (disk *Disk) set(key string, e *Entry) {
	o := &disk.Overlay
	for _, original := range o.entries.Get(key).saves() {
		disk.dropped = append(disk.dropped, original)
		o.copies = o.copies.With(original+"\x00"+key, false)
	}
	for _, original := range e.saves() {
		o.copies = o.copies.With(original+"\x00"+key, true)
	}
	if e != nil && slices.ContainsFunc(e.Content.Taints, value.IsPatch) {
		disk.Saves++
	}
	o.entries = o.entries.With(key, e)
}

// Forget records that nothing is left at a path.
func (disk *Disk) Forget(f effect.File, moved bool) {
	for key := range disk.EntriesIn(f) {
		disk.set(key, nil)
	}
	disk.Put(f, Entry{Kind: site.Absent, moved: moved})
	disk.dropBackupsAt(f)
	if moved {
		disk.Saves++
	}
}

// Doubt records that a file may be gone, as a folder is if it was empty when something tried to remove it.
func (disk *Disk) Doubt(f effect.File) {
	if disk.IsSurely(f, site.Directory) || disk.IsSurely(f, site.Regular) {
		e := disk.view(f)
		e.maybe = true
		disk.Put(f, e)
	}
}

// IsUntouched reports whether the machine is surely as it was before the call.
func (disk *Disk) IsUntouched() bool { return !disk.Overlay.Unlisted && disk.Overlay.entries.IsEmpty() }

// EntryOf returns the entry of a file, or else that of the nearest directory
// above it and the rest of the path. It returns nil if the call has touched neither.
func (disk *Disk) EntryOf(f effect.File) (e *Entry, rest string) {
	if disk.Overlay.entries.IsEmpty() {
		return nil, ""
	}
	for p := range effect.Upwards(f.Path) {
		if e := disk.Overlay.entries.Get(f.Remote + p); e != nil {
			return e, f.Path[len(p):]
		}
	}
	return nil, ""
}

// EntriesIn yields the entries below a directory, by their keys.
func (disk *Disk) EntriesIn(dir effect.File) iter.Seq2[string, *Entry] {
	return func(yield func(string, *Entry) bool) {
		for key, e := range disk.Overlay.entries.Prefixed(strings.TrimSuffix(dir.Key(), "/") + "/") {
			disk.record.Work += 16
			if key != dir.Key() && !yield(key, e) {
				return
			}
		}
	}
}

// Original returns the file that held, before the call, what f holds now.
func (disk *Disk) Original(f effect.File) effect.File {
	if e, rest := disk.EntryOf(f); e != nil && e.Source != nil {
		return e.Source.Child(rest)
	}
	return f
}

// KindOf returns what is at a path. Where branches differ, it is the kind in one that has something there.
func (disk *Disk) KindOf(f effect.File) site.Kind {
	switch e, rest := disk.EntryOf(f); {
	case e != nil && e.Source != nil:
		f = e.Source.Child(rest)
	case e != nil && rest == "":
		return e.Kind
	case e != nil:
		return site.Absent
	}
	if f.Remote != "" || effect.HasHole(f.Path) {
		return site.Unseen
	}
	return disk.site.Lstat(f.Path).Kind
}

// IsSurely reports whether a path is of a kind in every branch.
func (disk *Disk) IsSurely(f effect.File, kind site.Kind) bool {
	e, _ := disk.EntryOf(f)
	return (e == nil || !e.maybe) && disk.KindOf(f) == kind
}

// Children returns the names that may be in a directory, and whether it could be seen.
func (disk *Disk) Children(dir effect.File) (names []string, seen bool) {
	if kind := disk.KindOf(dir); kind != site.Directory {
		return nil, kind != site.Unseen
	}
	if e, _ := disk.EntryOf(dir); e == nil || e.Source != nil {
		entries, err := disk.site.World.ReadDir(effect.Native(disk.Original(dir).Path))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, false
		}
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	absent := map[string]bool{}
	for key, e := range disk.EntriesIn(dir) {
		if name := strings.TrimPrefix(key[len(dir.Key()):], "/"); !strings.Contains(name, "/") {
			names = append(names, name)
			absent[name] = e.Kind == site.Absent
		}
	}
	disk.record.Spend(16 * len(names))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return absent[name] }), true
}

// Walk visits what is below a directory by now, by the rest of its path, and enters the
// directories for which visit returns true. It reports whether it saw all that it was asked to.
func (disk *Disk) Walk(dir effect.File, visit func(below string, isDir bool) bool) bool {
	above, _ := disk.EntryOf(dir)
	isReal := above == nil || above.Source != nil
	if isReal && !disk.Overlay.entries.HasPrefix(strings.TrimSuffix(dir.Key(), "/")+"/") {
		root := disk.Original(dir).Path
		n := len(strings.TrimSuffix(root, "/"))
		return disk.site.Walk(root, func(p string, isDir bool) bool { return visit(p[n:], isDir) })
	}
	names, whole := disk.Children(dir)
	for _, name := range names {
		child := dir.Child(name)
		isDir := disk.KindOf(child) == site.Directory
		if visit("/"+name, isDir) && isDir {
			inChild := func(below string, isDir bool) bool { return visit("/"+name+below, isDir) }
			whole = whole && disk.record.Spend(0) && disk.Walk(child, inChild)
		}
	}
	return whole
}

// NoteDownload records that what came from a URL was unpacked or cloned into a folder.
func (disk *Disk) NoteDownload(dir effect.File, url string) {
	disk.Overlay.downloads = disk.Overlay.downloads.With(dir.Key(), url)
}

// DownloadOf returns the URL that a file may have come from, if the call has put it
// nowhere else than in an archive or a clone, and otherwise "".
func (disk *Disk) DownloadOf(f effect.File) string {
	for dir, url := range disk.Overlay.downloads.All() {
		if effect.Within(f.Key(), dir) && disk.KindOf(f) == site.Absent {
			return url
		}
	}
	return ""
}

// A Resource is something on a server that one command makes and another
// removes: a database, a table, a volume, a container or a namespace.
type Resource struct{ Server, Kind, Name string }

func (r Resource) key() string { return r.Server + "\n" + r.Kind + "\n" + r.Name }

// Create records a resource, if at least the start of its name is known.
func (disk *Disk) Create(r Resource) {
	if r.Server != "" && !strings.HasPrefix(r.Name, effect.Hole) {
		disk.Overlay.made = disk.Overlay.made.With(r.key(), true)
	}
}

// HasCreated reports whether the call has surely made a resource.
func (disk *Disk) HasCreated(r Resource) bool { return disk.Overlay.made.Get(r.key()) }

// PutDirs records that a directory is there now, with all those above it.
func (disk *Disk) PutDirs(dir effect.File) {
	var missing []effect.File
	for p := range effect.Upwards(dir.Path) {
		f := effect.File{Path: p, Named: p, Remote: dir.Remote}
		if disk.IsSurely(f, site.Directory) || !disk.record.Spend(len(p)) {
			break
		}
		missing = append(missing, f)
	}
	for _, f := range missing { // the deepest first, while each still looks as it did
		switch e := disk.view(f); e.Kind {
		case site.Absent:
			disk.Put(f, Entry{Kind: site.Directory, Fresh: true})
		case site.Directory:
			e.maybe = false
			disk.Put(f, e)
		}
	}
}
