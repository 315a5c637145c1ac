package model

import (
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

// sourcesAndTarget splits the operands of cp, mv and ln.
func (c invocation) sourcesAndTarget() (sources []string, target string) {
	rest := c.Rest()
	for len(rest) > 2 && rest[len(rest)-1].Loose {
		rest = rest[:len(rest)-1] // the value of an option at the end
	}
	operands := program.Texts(rest)
	if dir := c.Value("--target-directory"); dir != "" {
		return operands, dir + "/"
	}
	if len(operands) < 2 {
		return nil, ""
	}
	sources, target = operands[:len(operands)-1], operands[len(operands)-1]
	if len(sources) > 1 {
		target = strings.TrimSuffix(target, "/") + "/"
	}
	return sources, target
}

func (c invocation) destination(source, target string) string {
	if c.Has("--no-target-directory") {
		return target
	}
	return c.Into(source, target)
}

// keeps reports whether an option spares what is at a destination.
func (c invocation) keeps(destination string) bool {
	return c.Has("--no-clobber --ignore-existing --update=none*") &&
		c.Disk.KindOf(c.Resolve(destination, true)) != site.Absent
}

// maySkip reports whether an option may spare it.
func (c invocation) maySkip(destination string) bool {
	return c.Has("--update --interactive") && c.Disk.KindOf(c.Resolve(destination, true)) != site.Absent
}

func (c invocation) moveFiles() {
	sources, target := c.sourcesAndTarget()
	c.foreseeTransfer(sources, target)
	for _, source := range sources {
		if to := c.destination(source, target); !c.keeps(to) {
			c.Move(source, to)
		}
	}
}

// copyFiles follows cp, and the programs like scp that copy to or from elsewhere.
func (c invocation) copyFiles() {
	sources, target := c.sourcesAndTarget()
	c.foreseeTransfer(sources, target)
	split := process.CutHost
	if strs.OneOf(c.Name, "cp install") {
		split = func(p string) (string, string) { return "", p }
	}
	toHost, toPath := split(target)
	for _, source := range sources {
		switch fromHost, fromPath := split(source); {
		case toHost != "" && fromHost == "" && c.Name == "docker":
			c.On(toHost).Receive(source, toPath, c.Read(source))
		case toHost != "" && fromHost == "":
			c.Connect(effect.Request{Host: toHost}, c.Pack(source, program.Texts(c.Values("--exclude"))))
			if strs.OneOf(c.Name, "scp rsync") && !strings.Contains(target, "://") {
				c.writeRemote(source, toHost, toPath)
			}
		case fromHost != "":
			c.Connect(effect.Request{Host: fromHost})
			if f := (effect.File{Path: path.Join(site.UnknownHome, fromPath), Remote: fromHost}); toHost == "" {
				f.Named = f.Path
				c.Write(c.destination(fromPath, target), value.Opaque(c.Disk.Content(f)), process.Overwriting)
			}
		default:
			c.copyLocal(source, target)
		}
	}
}

// writeRemote reports where scp or rsync put files, and what --delete prunes there.
func (c invocation) writeRemote(source, host, p string) {
	there := c.On(host)
	f := there.Resolve(there.ToolPath(p), true)
	if there.Emit(effect.Effect{Kind: effect.Writes, File: f}); c.Is("prunes") {
		there.Lose(f, true, "prune")
	}
	if from := c.Resolve(source, true); c.Disk.KindOf(from) == site.Regular {
		there.Receive(source, p, c.Disk.Content(from))
	}
}

func (c invocation) copyLocal(source, target string) {
	to := c.destination(source, target)
	if c.Name == "rsync" && strings.HasSuffix(source, "/") {
		to = target
	}
	if c.Is("prunes") {
		c.prune(source, to)
	}
	mode := process.Overwriting
	if c.Has("--backup --interactive") {
		mode = process.Editing
	}
	switch {
	case c.keeps(to):
	case c.copiesAll(source) && !c.maySkip(to):
		c.Copy(source, to, mode)
	default:
		c.CopyPart(source, to, mode)
	}
	if c.Has("--remove-source-files") {
		c.Move(source, to)
	}
}

// copiesAll reports whether the options leave nothing of a source out of its copy.
func (c invocation) copiesAll(source string) bool {
	isFolder := c.Disk.KindOf(c.Resolve(source, true)) == site.Directory
	return !c.HasUndeclared() && !c.Is("partial") && (!isFolder || c.Is("recursive"))
}

// robocopy follows its /MIR and /PURGE. It spares files that are the same, so
// what else it replaces is not judged.
func (c invocation) robocopy() {
	args := program.Texts(c.Operands)
	switches := strings.Fields(strings.ToLower(strings.Join(args[min(2, len(args)):], " ")))
	if strs.AnyOf(switches, "/mir /purge") && !strs.AnyOf(switches, "/l") {
		c.prune(args[0], args[1])
	}
}

// prune deletes what a destination has and its source lacks.
func (c invocation) prune(source, destination string) {
	to := c.Resolve(destination, true)
	if c.Site.Place(to) != effect.InProject {
		c.Lose(to, true, "prune")
		return
	}
	excluded := program.Texts(c.Values("--exclude"))
	if slices.Contains(c.Words, "--delete-excluded") {
		excluded = nil
	}
	c.Descend(destination, -1, func(p string, level int, _ bool) bool {
		if strs.IsExcluded(p, excluded) {
			return false
		}
		if level > 0 && c.Disk.KindOf(c.Resolve(source+"/"+strings.TrimPrefix(p, destination), false)) == site.Absent {
			c.Lose(c.Resolve(p, false), true, "delete")
			return false
		}
		return !site.IsBuildOutput(path.Base(p))
	})
}

func (c invocation) link() {
	sources, target := c.sourcesAndTarget()
	if len(c.Operands) == 1 && sources == nil {
		sources, target = []string{c.Operands[0].Text}, "./"
	}
	for _, source := range sources {
		name := c.Resolve(target, false)
		if c.Disk.KindOf(name) != site.Symlink || !c.Has("-n") {
			name = c.Resolve(c.destination(source, target), false)
		}
		kind := c.Disk.KindOf(name)
		if c.Has("-f") && kind == site.Regular {
			c.Lose(name, false, "replace")
		}
		c.Emit(effect.Effect{Kind: effect.Writes, File: name, Creates: kind == site.Absent})
		if c.Has("-s") && !strings.HasPrefix(c.Site.Portable(source), "/") {
			source = path.Dir(name.Path) + "/" + source
		}
		c.Disk.Put(name, disk.Entry{Kind: site.Symlink, Fresh: true, Link: c.Resolve(source, true).Path})
	}
}

// mkdir also tells that it succeeds where the agent is free to make folders, and nothing is in the way.
func (c invocation) mkdir() {
	succeeds := len(c.Operands) > 0
	for _, p := range c.Operands {
		f := c.Resolve(p.Text, true)
		fits := c.Has("-p") || c.Disk.IsSurely(f, site.Absent) && c.Disk.IsSurely(f.Child(".."), site.Directory)
		place := c.Site.Place(f)
		if !c.Has("-p") {
			c.needFolder(f.Child(".."))
		}
		c.MakeDir(p.Text)
		succeeds = succeeds && fits && (place == effect.InProject || place == effect.InTemp) &&
			c.Disk.IsSurely(f, site.Directory)
	}
	if succeeds {
		c.Status = lattice.Succeeds
	}
}

func (c invocation) truncate() {
	mode := process.Overwriting
	if size := c.Value("-s"); strings.HasPrefix(size, "+") || strings.HasPrefix(size, ">") {
		mode = process.Editing
	}
	for _, p := range c.Operands {
		c.Write(p.Text, value.Value{}, mode)
	}
}

// applyPatch follows apply_patch, patch and git apply.
func (c invocation) applyPatch() {
	if strs.OneOf(c.Name, "apply_patch applypatch") {
		c.Patch(value.Join(append(c.Args(c.Operands), c.Stdin()), "\n").String())
		return
	}
	c.TouchFiles()
	diff := value.Join(c.Input(), "\n")
	c.Diff(diff.String())
	for _, o := range diff.Taints {
		if value.IsPatch(o) && c.Has("-R --reverse") {
			c.Revert(o.Name)
		} else if value.IsPatch(o) {
			c.Disk.PutBack(o.Name)
		}
	}
}
