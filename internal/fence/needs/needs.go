// Package needs turns what the analysis saw of a command into the grant that lets it work.
package needs

import (
	"os"
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/pathrule"
)

// The values of a description's key "fence".
const (
	off      = "off"      // it gains rights, so no fence can hold it
	system   = "system"   // it works on the whole machine; it is fenced only beside unseen code
	signals  = "signals"  // it signals other processes
	checkout = "checkout" // it replaces files of the project, whichever they are
	hooks    = "hooks"    // it installs git's hooks
	plain    = "plain"    // when it only looks, it keeps no cache
)

// maxPaths bounds each list of a grant. Past it, paths give way to their folders.
const maxPaths = 200

// Add widens a grant by all that a command is seen to do. If asked is set, it runs only if a person agrees.
func Add(g *fence.Grant, report effect.Report, at *site.Site, asked bool) {
	n := needs{Grant: g, site: at, report: report, asked: asked}
	for i := range report.Effects {
		switch e := &report.Effects[i]; {
		case e.Inert || e.Remote != "" || e.Command != nil && e.Command.Remote != "":
		case e.Kind == effect.Runs:
			n.addCommand(e.Command)
		case e.Kind == effect.Connects && e.Known():
			add(&g.Reaches, e.Request.Host)
		case e.Kind == effect.Reads || e.Kind == effect.Reveals:
			n.addRead(e)
		case e.Kind == effect.Writes || e.Kind == effect.Deletes:
			n.addChange(e)
		}
	}
	for _, gap := range report.Gaps {
		if gap.Remote == "" && gap.Cause != effect.GapValue {
			n.addWorkplace(gap.Dir)
		}
	}

	unseen := hasUnseenCode(report)
	g.Online, g.Watched = !unseen, unseen && !n.builds
	g.Unchecked = slices.ContainsFunc(report.Effects, func(e effect.Effect) bool {
		return isUnseen(&e) && !e.MustSucceed
	})
	g.Installs = n.installs()
	switch {
	case n.escalates || n.systemWide && !unseen && !n.runsHooks:
		g.Mode = fence.Off
	case onlyLooks(report):
		g.Mode = fence.Looking
	}
}

type needs struct {
	*fence.Grant
	site   *site.Site
	report effect.Report
	asked  bool

	escalates, systemWide bool
	builds                bool // some command is a known build tool, installer or test runner
	runsHooks             bool // some command may run a project's hooks
}

func add(list *[]string, item string) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

func (n *needs) inProject(p string) bool {
	return n.site.Within(p, n.site.Project()) && !n.site.Within(n.site.Home(), n.site.Project())
}

// addRead opens a file that the policy has let the command read. A folder that merely
// holds credentials, as the home does for a search, opens none of them.
func (n *needs) addRead(e *effect.Effect) {
	stopsReads := slices.ContainsFunc(n.Stops, func(s fence.Stop) bool { return s.Action == fence.Read })
	// Rules may stop what is in a folder, and the judgement of a search did not look there.
	worthIt := stopsReads && !e.Recursive && (!isFolder(e.Path) || n.asked && n.isShutWhole(e.Path))
	if e.Secret && !n.inProject(e.Path) {
		// What a script's file says, nobody has seen who lets `node report.js` run.
		inFile := e.InScript || e.Command != nil && e.Command.InScript
		worthIt = n.asked || !inFile
	}
	if e.Path != "" && e.Known() && worthIt && len(n.Shows) < maxPaths {
		add(&n.Shows, effect.QuoteGlob(e.Path))
	}
}

// isShutWhole reports whether a rule keeps a folder itself from being read, so that the question was about it.
func (n *needs) isShutWhole(dir string) bool {
	var rules []pathrule.Rule
	for _, s := range n.Stops {
		if s.Action == fence.Read {
			rules = append(rules, pathrule.Rule{Paths: s.Globs, Except: s.Excepts, Why: s.ID})
		}
	}
	tree, err := pathrule.Compile(pathrule.Roots{Home: n.site.Home(), Projects: []string{n.Project}}, rules)
	return err == nil && tree.At(dir).Rule(func(*pathrule.Rule) bool { return true }).Why != ""
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (n *needs) addChange(e *effect.Effect) {
	list := &n.Changes
	if e.Kind == effect.Deletes {
		list = &n.Removes
	}
	switch dir := effect.KnownDir(e.Path); {
	case strings.HasPrefix(e.Path, "/dev/") && !strings.ContainsAny(e.Path, "0123456789"):
		// It is open already, unlike a disk.
	case !e.Known():
		// Only what the known part points at, which is never the whole home.
		if dir != "" && !n.site.Within(n.site.Home(), dir) && !strings.Contains(e.Path, "..") {
			add(&n.Trees, strings.ReplaceAll(effect.QuoteGlob(e.Path), effect.Hole, "*"))
		}
	case len(*list) >= maxPaths:
		add(&n.Trees, effect.QuoteGlob(path.Dir(e.Path)))
	case e.Kind == effect.Writes && e.Recursive:
		add(&n.Trees, effect.QuoteGlob(e.Path))
	default:
		add(list, e.Path)
	}
}

func (n *needs) addWorkplace(dir string) {
	if dir != "" && !effect.HasHole(dir) && !n.inProject(dir) {
		add(&n.Works, n.site.Follow(dir, true))
	}
}

func (n *needs) addCommand(c *effect.Command) {
	switch setting(c) {
	case off:
		n.escalates = n.escalates || isSystemProgram(c)
	case system:
		n.systemWide = n.systemWide || isSystemProgram(c)
	case signals:
		n.Signals = true
	case hooks:
		n.addHooks(c)
	}
	if c.Program == "git" {
		n.addGit(c)
	}
	if c.Reach == program.Looks {
		return
	}
	n.lendCredentials(c)
	n.builds = n.builds || isBuild(c)
	if c.Reach == program.Changes && c.Program != "git" {
		n.addUnlisted(c)
		return
	}
	n.addWorkplace(workDir(c))
	n.addEnvironments(c)
	add(&n.Programs, c.Program)
	for _, p := range n.namedPaths(c) {
		if len(n.Names) == maxPaths {
			break
		}
		if add(&n.Names, p); c.Reach == program.RunsCode { // for which undo saves them
			add(&n.Handed, p)
		}
	}
	for _, p := range n.outsidePaths(n.mentionedPaths(c), workDir(c)) {
		if len(n.Names) < maxPaths && c.Program != "git" { // whose messages mention paths
			add(&n.Names, n.site.Follow(p, true))
		}
	}
}

// mentionedPaths returns the paths of the home that are only a part of an argument, as in
// -o/home/dev/a, file:///home/dev/a or "save ~/a".
func (n *needs) mentionedPaths(c *effect.Command) (paths []string) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n'\",;:=?()", r) }
	for _, word := range c.Words[1:] {
		if strings.HasPrefix(word, "/") || strings.HasPrefix(word, "~/") {
			continue
		}
		for part := range strings.FieldsFuncSeq(word, isSeparator) {
			if i := max(strings.Index(part, n.site.Home()+"/"), strings.Index(part, "~/")); i >= 0 {
				paths = append(paths, part[i:])
			}
		}
	}
	return paths
}

// addUnlisted opens the operands of a command such as chmod, which changes them with no effect to show for it.
func (n *needs) addUnlisted(c *effect.Command) {
	if c.Line == nil || slices.ContainsFunc(n.report.Effects, func(e effect.Effect) bool {
		return e.Command == c && e.Kind != effect.Runs
	}) {
		return
	}
	for _, p := range n.namedPaths(c) {
		n.addChange(&effect.Effect{Kind: effect.Writes, File: effect.File{Path: p}, Recursive: c.Line.Has("-R")})
	}
}

// workDir returns the folder that a command works in, after an option such as make's -C.
func workDir(c *effect.Command) string {
	dir := c.Dir
	if c.Line == nil {
		return dir
	}
	moves, _ := c.Line.Places("chdir")
	for _, move := range moves {
		if path.IsAbs(move.Text) {
			dir = ""
		}
		dir = path.Join(dir, move.Text)
	}
	return dir
}

// namedPaths returns the paths outside the project among a command's arguments and variables.
func (n *needs) namedPaths(c *effect.Command) []string {
	words := c.Words[1:]
	if c.Line != nil {
		words = slices.Concat(words, c.Line.Env)
	}
	paths := n.outsidePaths(words, workDir(c))
	for i := range paths {
		paths[i] = n.site.Follow(paths[i], true)
	}
	return paths
}

// outsidePaths returns the paths outside the project that words may name in a folder. It follows no link.
func (n *needs) outsidePaths(words []string, dir string) (paths []string) {
	for _, word := range words {
		if _, value, found := strings.Cut(word, "="); found && !strings.HasPrefix(word, "/") {
			word = value
		}
		if rest, ok := strings.CutPrefix(word, "~/"); ok { // which many programs expand themselves
			word = n.site.Home() + "/" + rest
		}
		if !strings.HasPrefix(word, "/") && !strings.HasPrefix(word, "..") && n.inProject(dir) {
			continue
		}
		if !strings.HasPrefix(word, "/") {
			word = dir + "/" + word
		}
		if word = path.Clean(word); !effect.HasHole(word) && path.IsAbs(word) && !n.inProject(word) {
			paths = append(paths, word)
		}
	}
	return paths
}

func setting(c *effect.Command) string {
	if c == nil || c.Line == nil {
		return ""
	}
	return c.Line.Setting("fence")
}

// hasUnseenCode reports whether the command may run code that the analysis has not read.
func hasUnseenCode(report effect.Report) bool {
	return slices.ContainsFunc(report.Gaps, func(gap effect.Gap) bool {
		switch gap.Cause {
		case effect.GapValue, effect.GapFiles:
			return false
		case effect.GapProgram, effect.GapOption:
			return gap.Remote == "" && runsCode(gap.Command)
		}
		return gap.Remote == ""
	}) || slices.ContainsFunc(report.Effects, func(e effect.Effect) bool { return isUnseen(&e) })
}

func isUnseen(e *effect.Effect) bool {
	return e.Kind == effect.Unknown || e.Kind == effect.Runs && !e.Inert && e.Command.Remote == "" &&
		(runsCode(e.Command) || !isInstalled(e.Command))
}

func runsCode(c *effect.Command) bool { return c == nil || c.Altered || c.Reach == program.RunsCode }

// onlyLooks reports whether the command changes nothing, not even a cache of its own.
func onlyLooks(report effect.Report) bool {
	return len(report.Gaps) == 0 && !slices.ContainsFunc(report.Effects, func(e effect.Effect) bool {
		switch {
		case e.Inert || e.Kind == effect.Reads || e.Kind == effect.Reveals || e.Path == "/dev/null":
			return false
		case e.Kind != effect.Runs || e.Command.Reach != program.Looks || e.Command.Altered:
			return true
		}
		// A tool that can also build, as go and npm can, makes its cache even when it only looks.
		line := e.Command.Line
		return line == nil || line.Command != "" && setting(e.Command) != plain
	})
}
