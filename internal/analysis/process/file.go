package process

import (
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/paths"
)

// ToolPath expands the ~ that clients accept in a tool's path.
func (proc *Process) ToolPath(p string) string {
	if p == "~" || strings.HasPrefix(p, "~/") || strings.HasPrefix(p, `~\`) {
		return proc.HomeDir() + p[1:]
	}
	return p
}

// Nearest returns the first of some files in the working directory, or, if up
// is set, in the nearest directory above it that has one.
func (proc *Process) Nearest(up bool, names ...string) (effect.File, bool) {
	for dir := proc.Dir; proc.Remote == "" && !effect.HasHole(dir); dir = path.Dir(dir) {
		for _, name := range names {
			if f := proc.Resolve(path.Join(dir, name), true); proc.Disk.KindOf(f) == site.Regular {
				return f, true
			}
		}
		if !up || dir == path.Dir(dir) || dir == proc.Site.GivenProject || dir == proc.Site.GivenHome {
			break
		}
	}
	return effect.File{}, false
}

// Absolute returns a path from the root, without cleaning it or following links.
func (proc *Process) Absolute(p string) string {
	if p = proc.Site.Portable(p); strings.HasPrefix(p, "/") || strings.HasPrefix(p, effect.Hole) {
		return p
	}
	return proc.Dir + "/" + p
}

// Resolve returns the file that a path names here. A symbolic link at its end
// is followed only if follow is set.
func (proc *Process) Resolve(p string, follow bool) effect.File {
	p, host := proc.Absolute(p), proc.Remote
	if strings.HasPrefix(p, effect.Hole) {
		return effect.File{Path: p, Named: p, Remote: host}
	}
	for _, m := range proc.Mounts {
		if clean := path.Clean(p); effect.Within(clean, m.Inside) {
			p, host = m.Outside.Path+clean[len(m.Inside):], m.Outside.Remote
			break
		}
	}
	named := p
	if !effect.HasHole(p) {
		named = path.Clean(p)
	}
	if host != "" {
		return effect.File{Path: named, Named: named, Remote: host}
	}
	f := effect.File{Path: proc.Site.Follow(p, follow), Named: proc.Site.Rebase(named)}
	d, rest := proc.Disk.EntryOf(f)
	if d != nil && d.Link != "" && (follow || rest != "" || strings.HasSuffix(p, "/")) {
		f.Path = proc.Site.Follow(d.Link+rest, true)
	}
	return f
}

// IsStandardInput reports whether a path is a name for standard input.
func IsStandardInput(p string) bool { return p == "-" || p == "/dev/stdin" || p == "/dev/fd/0" }

// Stdin returns what is piped in, which may be nothing.
func (proc *Process) Stdin() value.Value {
	if proc.In == nil {
		return value.Value{}
	}
	return *proc.In
}

// Read returns what a file holds.
func (proc *Process) Read(p string) value.Value {
	switch {
	case IsStandardInput(p):
		return proc.Stdin()
	case p == "/dev/null":
		return value.Value{}
	}
	f := proc.Resolve(p, true)
	if !effect.Within(f.Path, "/dev/fd") {
		proc.Emit(effect.Effect{Kind: effect.Reads, File: f})
	}
	content := proc.Disk.Content(f)
	for _, t := range content.Taints {
		if t.Stored && t.File.Named == f.Named { // the call has edited it, and now reads it again
			t.Stored = false
			return content.Plus(t)
		}
	}
	return content
}

// A WriteMode says what becomes of a file's old content.
type WriteMode uint8

// The modes.
const (
	Editing     WriteMode = iota // it is changed knowingly
	Appending                    // it stays
	Overwriting                  // it is thrown away unread
)

// Write puts content into a file.
func (proc *Process) Write(p string, content value.Value, mode WriteMode) {
	proc.writeText(p, content, mode, effect.Text{New: content.Text, Whole: mode == Overwriting})
}

// AfterEmptying returns what is left of content that goes to a file which is emptied at once,
// before anything can read it.
func (proc *Process) AfterEmptying(p string, content value.Value) value.Value {
	if len(content.Taints) == 0 {
		return content
	}
	named := proc.Resolve(p, true).Named
	isOwn := func(t value.Taint) bool { return t.File.Named == named }
	if slices.ContainsFunc(content.Taints, func(t value.Taint) bool { return isOwn(t) && t.IsBeingRead() }) {
		return content.Without(isOwn)
	}
	return content
}

// Edit changes a part of a file.
func (proc *Process) Edit(p string, text effect.Text) {
	proc.writeText(p, value.Opaque(), Editing, text)
}

// writeText is [Process.Write] for a call that shows other text than the file's new content.
func (proc *Process) writeText(p string, content value.Value, mode WriteMode, text effect.Text) {
	if p == "" || proc.writeDevice(p, content) {
		return
	}
	f := proc.Resolve(p, true)
	if d, _ := proc.Disk.EntryOf(f); d != nil && d.Feeds != nil {
		d.Feeds(content)
		return
	}
	kind := proc.Disk.KindOf(f)
	if mode == Overwriting && proc.replaces(f, kind, content) {
		proc.Lose(f, false, "overwrite")
	}
	if f.Remote != effect.Throwaway {
		proc.Emit(effect.Effect{
			Kind: effect.Writes, File: f, Text: text,
			Creates: kind == site.Absent, Recursive: kind == site.Directory && isSettingsDir(f),
		})
	}
	if kind == site.Directory || kind == site.Special {
		return
	}
	if mode == Appending && kind != site.Absent {
		content = value.Join([]value.Value{proc.Disk.Content(f), content}, "")
	} else if mode == Editing {
		content.Taints = value.Merge(content.Taints, proc.Disk.CopiesIn(f))
	}
	proc.Disk.PutFile(f, content, mode == Overwriting && !rewrites(f, content))
	proc.checkBackups()
}

// WriteWhole follows a tool that gives a file all new content. That is an edit,
// unless the agent cannot have read what the file held: secrets, or a database.
func (proc *Process) WriteWhole(p, text string) {
	f := proc.Resolve(p, true)
	if proc.Disk.KindOf(f) == site.Regular && proc.replaces(f, site.Regular, value.Value{}) &&
		(proc.Site.IsSecret(f) || paths.Database.Has(f.Path)) && !proc.Site.World.Created(effect.Native(f.Path)) {
		proc.Lose(f, false, "overwrite")
	}
	proc.Edit(p, effect.Text{New: text, Whole: true})
}

// isSettingsDir reports whether a folder is one such as .claude, in which
// putting files that cannot be seen counts as writing all that it holds.
func isSettingsDir(f effect.File) bool { return strings.HasPrefix(path.Base(f.Path), ".") }

// rewrites reports whether content was made from the file that it is written to.
func rewrites(f effect.File, content value.Value) bool {
	return slices.ContainsFunc(content.Taints, func(t value.Taint) bool {
		return t.File.Key() == f.Key() || t.Kind == value.FromOperand && t.File.Named == f.Named
	})
}

// replaces reports whether writing content to f would throw away what it holds.
func (proc *Process) replaces(f effect.File, kind site.Kind, content value.Value) bool {
	switch {
	case rewrites(f, content) || site.IsVirtual(f.Path):
		return false
	case kind == site.Unseen:
		return content.Text == "" || f.Local() != ""
	}
	return kind == site.Regular && (proc.Disk.Original(f) != f || proc.Site.Lstat(f.Path).Size > 0)
}

// writeDevice handles the paths that are no files, and reports whether p is one.
func (proc *Process) writeDevice(p string, content value.Value) bool {
	switch {
	case p == "/dev/null" || p == "/dev/zero" || strings.EqualFold(p, "nul") && proc.Site.Windows:
	case p == "-" || p == "/dev/stdout" || p == "/dev/fd/1":
		proc.Print(content)
	case p == "/dev/stderr" || p == "/dev/tty" || p == "/dev/fd/2":
		proc.Reveal(content, effect.ToOutput, effect.Request{})
	default:
		return false
	}
	return true
}

// Remove deletes a file or, if recursive is set, a folder.
func (proc *Process) Remove(p string, recursive bool) {
	if p == "" || proc.Record.Stopped {
		return
	}
	f := proc.Resolve(p, false)
	if !recursive && proc.Disk.KindOf(f) == site.Directory && proc.Site.Place(f) == effect.InProject {
		proc.Disk.Doubt(f)
		return
	}
	proc.Lose(f, recursive, "delete")
	proc.Disk.Forget(f, false)
	proc.checkBackups()
}

// MakeDir creates a directory, and those above it that are missing.
func (proc *Process) MakeDir(p string) {
	f := proc.Resolve(p, true)
	if f.Remote == effect.Throwaway || proc.Disk.IsSurely(f, site.Directory) {
		return
	}
	kind := proc.Disk.KindOf(f)
	proc.Emit(effect.Effect{Kind: effect.Writes, File: f, Creates: kind == site.Absent})
	proc.Disk.PutDirs(f)
}

// checkBackups reports each file that the call deleted, and whose last copy it has now lost too.
func (proc *Process) checkBackups() {
	for _, lost := range proc.Disk.LostBackups() {
		proc.ReportLoss(lost.File, true, "remove the last copy of", lost.Damage)
	}
}

// Lose reports that what a file holds would be gone.
func (proc *Process) Lose(f effect.File, recursive bool, verb string) {
	switch {
	case f.Remote == effect.Throwaway:
	case f.Remote != "" && proc.Contained && site.IsRebuilt(f.Path) && proc.Site.Place(f) == effect.Elsewhere:
		// The image has the same build output.
		proc.ReportLoss(f, recursive, verb, disk.Damage{})
	default:
		proc.ReportLoss(f, recursive, verb, proc.Disk.Assess(f, recursive))
	}
}

// ReportLoss records a deletion whose damage is already assessed. The verb starts its phrase.
func (proc *Process) ReportLoss(f effect.File, recursive bool, verb string, d disk.Damage) {
	phrase := verb + " " + f.String() + d.Explain(f)
	proc.Emit(effect.Effect{
		Kind: effect.Deletes, File: f, Recursive: recursive, Loses: d.Loss, Phrase: phrase,
		Salvaged: verb == "move" || proc.Disk.IsBackedUp(f),
	})
}

// Search returns what a recursive search shows: a secret only if the path
// names one, or a filter of names picks one out.
func (proc *Process) Search(root string, filters []string) value.Value {
	found := value.Opaque(proc.Read(root))
	for _, filter := range filters {
		name := path.Base(filter)
		f := proc.Resolve(path.Join(root, strings.TrimSuffix(name, "*")), false)
		if name[0] != '!' && proc.Site.IsSecret(f) {
			proc.Emit(effect.Effect{Kind: effect.Reads, File: f})
			found = value.Opaque(found, proc.Disk.Content(f))
		}
	}
	return found
}

// Descriptors is the directory in which each open descriptor is a file.
const Descriptors = "/dev/fd/"
