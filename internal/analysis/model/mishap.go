package model

import (
	"path"

	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// This file has the failures that the disk foretells. The shell follows such a failure
// even where the script does not check for one.

// needFolder reports whether a folder is surely there, and otherwise notes that the program
// may fail. One that cannot be seen is taken to be there.
func (c invocation) needFolder(dir effect.File) bool {
	isThere := c.Disk.KindOf(dir) == site.Unseen || c.Disk.IsSurely(dir, site.Directory)
	if !isThere {
		c.Record.Mishaps++
	}
	return isThere
}

// foreseeTransfer notes what may keep cp or mv from putting its sources at a target.
func (c invocation) foreseeTransfer(sources []string, target string) {
	if !strs.OneOf(c.Name, "cp mv") {
		return
	}
	for _, source := range sources {
		isFolder := c.Disk.KindOf(c.Resolve(source, true)) == site.Directory
		to := c.destination(source, target)
		if isFolder && len(sources) == 1 { // which may become the target, even if that ends in a slash
			to = target
		}
		c.needFolder(c.Resolve(path.Dir(path.Clean(to)), true))
		if isFolder && c.Name == "cp" && !c.Is("recursive") || c.Name == "mv" && c.maySkip(to) {
			c.Record.Mishaps++
		}
	}
}

// rmdir loses nothing, but a later command cannot count on the folders.
func (c invocation) rmdir() {
	for _, p := range c.Operands {
		for dir := path.Clean(p.Text); dir != path.Dir(dir); dir = path.Dir(dir) {
			c.Disk.Doubt(c.Resolve(dir, false))
			if !c.Has("--parents") {
				break
			}
		}
	}
}
