package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/gitdir"
)

// scope returns what the decided call can touch: nothing if it only looks, its
// targets if its effects are complete, and otherwise whole folders as well.
func (x *exchange) scope() undo.Scope {
	d := &x.Decision
	s := scoping{site: d.Site}
	looks := true
	for i := range d.Effects {
		switch e := &d.Effects[i]; {
		case e.Kind == effect.Writes || e.Kind == effect.Deletes:
			looks = false
			s.addTarget(e)
		case e.Kind == effect.Runs && !e.Inert:
			looks = looks && (e.Command.Reach == program.Looks || e.Command.Reach == program.Queries)
			s.addCommand(e.Command)
		}
	}
	for _, gap := range d.Gaps {
		switch {
		case gap.Cause == effect.GapValue && looks: // what it reads is not known, which changes nothing
		case gap.Cause == effect.GapTool && !x.mayTouchProject():
		case gap.Cause == effect.GapFiles && gap.Command != nil && gap.Command.Program == "git":
			s.addFolder(effect.File{Path: gap.Dir, Remote: gap.Remote})
		case gap.Cause == effect.GapFiles:
			s.Expect.Unseen = true
			s.addFolder(effect.File{Path: gap.Dir, Remote: gap.Remote})
		default:
			// Even code in a container can change the project, if that is mounted there.
			s.Expect.Unseen = true
			s.add(x.World.Project())
			s.addFolder(effect.File{Path: gap.Dir, Remote: gap.Remote})
		}
	}
	if s.Expect.Unseen && x.isFenced() {
		s.Bin = fence.BinBeside(x.fenceStore().ReportFile(x.command()))
	}
	return s.Scope
}

// mayTouchProject guesses whether a tool that is known only by its name can change
// files. Most such tools act on a service, and must not wait for a checkpoint.
func (x *exchange) mayTouchProject() bool {
	tool := x.event.ToolName
	words := effect.ToolWords(tool)
	reading := []string{"get", "list", "read", "search", "find", "fetch", "show", "view", "describe", "lookup"}
	if x.Decision.Metered || x.Policy.Charges(tool) || len(words) > 0 && slices.Contains(reading, words[0]) {
		return false
	}
	_, isRepository := gitdir.Root(x.World.Project())
	return isRepository
}

type scoping struct {
	undo.Scope
	site *site.Site
}

func (s *scoping) addTarget(e *effect.Effect) {
	switch {
	case e.Remote != "" || e.Place == effect.InTemp || site.IsVirtual(e.Path):
	case !e.Known():
		s.addFolder(effect.File{Path: effect.KnownDir(e.Path)})
	default:
		target := undo.Target{Path: e.Local(), Precious: e.Loses == effect.LosesIgnored}
		target.Recursive = e.Recursive || e.Salvaged // a folder is moved with all that it holds
		s.Targets = append(s.Targets, target)
		// An editor may replace a symbolic link where a shell would write through it.
		if e.Named != e.Path && e.Named != "" && !effect.HasHole(e.Named) {
			target.Path = effect.Native(e.Named)
			s.Targets = append(s.Targets, target)
		}
	}
}

func (s *scoping) addCommand(c *effect.Command) {
	// Git runs the repository's hooks and filters, so more than its refs is at stake.
	changesRefs := c.Program == "git" && c.Reach >= program.Changes
	if c.Remote != "" || !changesRefs && c.Reach != program.RunsCode {
		return
	}
	s.Expect.Refs = s.Expect.Refs || changesRefs
	if changesRefs && c.Line != nil && (c.Line.Is("unlisted") || slices.Contains(c.Words, "worktree")) {
		s.Expect.Checkout = true
	}
	s.addFolder(effect.File{Path: c.Dir})
	for _, word := range c.Words[1:] {
		if _, value, isOption := strings.Cut(word, "="); isOption {
			word = value
		}
		s.addNamed(word, c.Dir)
	}
}

// addNamed adds the file or folder outside the project that a command's word names,
// if any, as in `make -C ../lib`. What the command does there is not known.
func (s *scoping) addNamed(word, dir string) {
	p := filepath.ToSlash(word)
	switch {
	case filepath.IsAbs(word):
		p = s.site.Portable(word)
	case strings.HasPrefix(p, ".."):
		p = dir + "/" + p
	default:
		return
	}
	if effect.HasHole(p) {
		return
	}
	named := effect.File{Path: s.site.Follow(p, true)}
	if place := s.site.Place(named); place != effect.InHome && place != effect.Elsewhere {
		return
	}
	switch s.site.Lstat(named.Path).Kind {
	case site.Directory:
		s.add(named.Local())
	case site.Regular:
		s.Targets = append(s.Targets, undo.Target{Path: named.Local()})
	}
}

// addFolder adds a folder that the call works in, unless nobody keeps work there.
func (s *scoping) addFolder(dir effect.File) {
	switch {
	case dir.Remote != "":
	case dir.Local() == "":
		s.add(effect.Native(s.site.Project()))
	default:
		if place := s.site.Place(dir.Child("file")); place != effect.InTemp && place != effect.InSystem {
			s.add(dir.Local())
		}
	}
}

func (s *scoping) add(dir string) {
	if dir = filepath.Clean(dir); filepath.IsAbs(dir) && !slices.Contains(s.Folders, dir) {
		s.Folders = append(s.Folders, dir)
	}
}
