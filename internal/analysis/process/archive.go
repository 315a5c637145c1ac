package process

import (
	"path"

	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// Unpack extracts an archive into a folder. What it holds is not known.
func (proc *Process) Unpack(archive value.Value, dir string) {
	f := proc.Resolve(dir, true)
	proc.Emit(effect.Effect{Kind: effect.Writes, File: f, Recursive: isSettingsDir(f)})
	for _, o := range archive.Taints {
		if o.Kind == value.FromCommit && proc.Site.Place(f) == effect.InProject {
			proc.Revert(f.Child(o.Name).Path)
		} else if o.Kind == value.FromCopy && effect.Within(o.Name, f.Path) {
			proc.Disk.PutBack(o.Name)
		}
	}
	if url, ok := archive.Downloaded(); ok {
		proc.Disk.NoteDownload(f, url)
	}
}

// Pack returns all that is in a file or directory, as an archive or a transfer
// takes it. The secrets of a directory are looked for near its top.
func (proc *Process) Pack(root string, excluded []string) value.Value {
	const depth = 2
	if !proc.Record.Spend(64*len(excluded)) || strs.IsExcluded(root, excluded) {
		return value.Opaque()
	}
	parts := []value.Value{proc.Read(root)}
	proc.Descend(root, depth, func(p string, level int, isDir bool) bool {
		if level == 0 || strs.IsExcluded(p, excluded) {
			return level == 0
		}
		if f := proc.Resolve(p, false); !isDir && proc.Site.IsSecret(f) {
			proc.Emit(effect.Effect{Kind: effect.Reads, File: f})
			parts = append(parts, proc.Disk.Content(f))
		}
		return !site.IsBuildOutput(path.Base(p)) && path.Base(p) != ".git"
	})
	for _, d := range proc.Disk.EntriesIn(proc.Resolve(root, true)) {
		if parts = append(parts, d.Content); d.Source != nil {
			parts = append(parts, proc.Disk.OnDisk(*d.Source))
		}
	}
	return value.Opaque(parts...)
}
