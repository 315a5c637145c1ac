package process

import (
	"path"
	"strings"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// Into returns the path that a file gets when it is put at a destination.
func (proc *Process) Into(source, destination string) string {
	if strings.HasSuffix(destination, "/") || proc.Disk.KindOf(proc.Resolve(destination, true)) == site.Directory {
		return strings.TrimSuffix(destination, "/") + "/" + path.Base(source)
	}
	return destination
}

// Copy copies a file or a folder to exactly the given path, where it then has a backup.
func (proc *Process) Copy(source, destination string, mode WriteMode) {
	proc.CopyPart(source, destination, mode)
	proc.BackUp(source, destination)
}

// CopyPart is [Process.Copy] for a program that may leave some of the content out.
func (proc *Process) CopyPart(source, destination string, mode WriteMode) {
	if from := proc.Resolve(source, true); proc.Disk.KindOf(from) == site.Directory {
		proc.Emit(effect.Effect{Kind: effect.Reads, File: from, Recursive: true})
		proc.putTree(from, destination, true)
	} else {
		proc.Write(destination, proc.Read(source).Plus(proc.CopyOf(source)), mode)
	}
}

// CopyOf returns the taint of content that has all of a file or a folder.
func (proc *Process) CopyOf(p string) value.Taint {
	return value.Taint{Kind: value.FromCopy, Name: proc.Disk.Original(proc.Resolve(p, true)).Key()}
}

// BackUp records that all of a file or a folder is at a destination too. A folder in a
// temporary place is a scratch copy, and no backup.
func (proc *Process) BackUp(source, destination string) {
	from, to := proc.Resolve(source, true), proc.Resolve(destination, true)
	isScratch := proc.Site.Place(to) == effect.InTemp && proc.Disk.KindOf(from) != site.Regular
	if !isScratch && !site.IsVirtual(to.Path) && destination != "-" {
		proc.Disk.BackUp(proc.Disk.Original(from), to)
	}
}

// putTree places a directory at a destination, or merges it into one that is there.
func (proc *Process) putTree(from effect.File, destination string, isCopy bool) {
	to := proc.Resolve(destination, true)
	kind := proc.Disk.KindOf(to)
	proc.Emit(effect.Effect{Kind: effect.Writes, File: to, Creates: kind == site.Absent})
	if kind == site.Absent {
		own, _ := proc.Disk.EntryOf(from)
		fresh := isCopy || own != nil && own.Fresh
		proc.Disk.Put(to, disk.Entry{Kind: site.Directory, Source: new(proc.Disk.Original(from)), Fresh: fresh})
		for key, d := range proc.Disk.EntriesIn(from) {
			placed := *d
			placed.Fresh = placed.Fresh || isCopy
			proc.Disk.Put(to.Child(key[len(from.Key()):]), placed)
		}
		return
	}
	proc.Descend(effect.Native(from.Path), -1, func(p string, _ int, isDir bool) bool {
		target := to.Child(strings.TrimPrefix(p, effect.Native(from.Path)))
		if !isDir && proc.Disk.KindOf(target) == site.Regular && proc.Site.Place(to) != effect.InTemp {
			proc.Write(effect.Native(target.Path), value.Opaque(), Overwriting)
		}
		return proc.Disk.KindOf(target) == site.Directory && !site.IsBuildOutput(path.Base(p))
	})
}

// Move moves a file or a folder to exactly the given path.
func (proc *Process) Move(source, destination string) {
	from, to := proc.Resolve(source, false), proc.Resolve(destination, false)
	if from == to {
		return
	}
	if effect.Within(to.Path, "/dev/null") {
		proc.Remove(source, true)
		return
	}
	if from.Remote != effect.Throwaway {
		proc.ReportLoss(from, true, "move", proc.Disk.AssessMove(from, to))
	}
	d, _ := proc.Disk.EntryOf(from)
	fresh, origin := d != nil && d.Fresh, proc.Disk.Original(from)
	if proc.Disk.KindOf(from) == site.Directory {
		proc.putTree(from, destination, false)
	} else if proc.Write(destination, proc.Disk.Content(from), Overwriting); d == nil || d.Source != nil {
		proc.Disk.Put(to, disk.Entry{Kind: site.Regular, Source: &origin, Fresh: fresh})
	}
	proc.Disk.Forget(from, true)
	proc.checkBackups()
}
