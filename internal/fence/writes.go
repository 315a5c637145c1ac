package fence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/internal/fence/pathrule"
)

// planWrites puts the rules in order. First come the open places, then what is
// protected in them, then what the command was seen to do to protected paths.
func (b *builder) planWrites() error {
	if b.Mode == Looking {
		b.Writes = b.lookingRules()
		return nil
	}
	open, protected := b.openRules(), b.protectedRules()
	seen, err := b.sortSeen(protected)
	if err != nil {
		return err
	}
	b.Writes = slices.Concat(
		open,
		[]rule{
			{Paths: seen.fresh, Allow: true, OnlyNew: true, Soft: true},
			{Paths: seen.folders, Except: seen.inFolders, Allow: true, Soft: true},
			{Paths: seen.plain, Allow: true},
		},
		protected,
		b.loanRules(Checkout),
		b.unlentRules(),
		[]rule{{Paths: seen.lifted, Allow: true}},
		b.sealedRules(),
	)
	return nil
}

// lookingRules say where a command that only looks may write. Git refreshes its index as it looks.
func (b *builder) lookingRules() []rule {
	open := []rule{
		{Paths: quoteAll(b.scratch), Allow: true},
		{Paths: []string{"~", "."}},
		{Paths: append(quoteAll(b.stores), "./.git", "~/.cache"), Allow: true},
	}
	return slices.Concat(open, b.stopRules(Write), b.unlentRules(), b.sealedRules())
}

// openRules say where any other command may write.
func (b *builder) openRules() []rule {
	home := b.Plan.Home
	tools := append(strings.Fields(toolFolders), "~/.*")
	for name := range strings.FieldsSeq(anchors) {
		path := filepath.Join(home, name)
		b.Anchors = append(b.Anchors, path)
		if _, err := os.Readlink(path); err == nil && !within(home, resolve(path)) {
			tools = append(tools, quote(resolve(path)))
		}
	}
	for name := range strings.FieldsSeq(toolVariables) {
		for _, dir := range filepath.SplitList(os.Getenv(name)) {
			if filepath.IsAbs(dir) && !within(home, resolve(dir)) {
				tools = append(tools, quote(resolve(dir)))
			}
		}
	}
	return []rule{
		{Paths: quoteAll(b.scratch), Allow: true},
		{Paths: []string{"~"}},
		{Paths: tools, Except: []string{"~/.git"}, Allow: true},
		{Paths: append(strings.Fields(personal), quoteAll(b.survey.repositories)...), IfPresent: true},
		{Paths: append(quoteAll(b.stores), "."), Allow: true},
	}
}

// protectedRules say what no command may change unless it was seen to.
func (b *builder) protectedRules() []rule {
	because := func(why string, globs ...[]string) []rule {
		return b.divide(rule{Why: why}, slices.Concat(globs...))
	}
	agents := strings.Fields(agentFolders)
	if dir := os.Getenv("CLAUDE_CONFIG_DIR"); filepath.IsAbs(dir) {
		agents = append(agents, quote(resolve(dir)))
	}
	var machine, registries []string
	if os.Geteuid() == 0 { // others lack the right, and are spared a listing of /dev
		machine = append(guardedByRule("system/files", "system.device"), kernelSettings)
	}
	if b.Mode == Tight {
		for name := range strings.FieldsSeq(RegistryFiles) {
			registries = append(registries, "./"+name)
		}
	}
	// What is harmless to read, such as known_hosts, is not harmless to change.
	secrets := slices.Clone(b.secrets)
	for i := range secrets {
		secrets[i].Except = nil
	}
	return slices.Concat(
		secrets,
		b.loanRules(Credentials),
		because("what is written there runs long after this command", strings.Fields(startUp),
			guardedByRule("system/files", "system.start-up-file")),
		[]rule{{Paths: []string{shadows}, Soft: true, Why: "it would stand in for a program of the system"}},
		because("it changes the whole machine", machine),
		because("it holds git's global settings", strings.Fields(gitSettings)),
		because("it holds an agent's settings", agents, guardedByRule("self/files", "self.hooks")),
		because("it says which hosts the command may reach", registries),
		because("it is Pawl's policy", guardedByRule("self/files", "self.policy")),
		b.divide(rule{Why: "it is Pawl's policy", Except: []string{"./**/node_modules"}}, []string{"./**/pawl.toml"}),
		b.stopRules(Read),
		b.stopRules(Write),
		b.unlentRules(),
	)
}

// unlentRules protect what not even a program with a loan of the folder may change.
func (b *builder) unlentRules() []rule {
	hooks := strings.Fields(gitHooks)
	for _, store := range b.stores {
		hooks = append(hooks, quote(store)+"/hooks")
	}
	logins := []string{"~/.ssh/{authorized_keys*,config,rc}"}
	return []rule{
		{Paths: hooks, Soft: true, Why: "git runs its hooks long after this command"},
		{Paths: logins, Soft: true, Why: "it decides who can log in, and where"},
	}
}

// sealedRules protect the guard itself.
func (b *builder) sealedRules() []rule {
	rules := []rule{b.stateRule()}
	if hook, err := os.Executable(); err == nil {
		programs := quoteAll([]string{resolve(hook), resolve(filepath.Join(filepath.Dir(hook), "pawl"))})
		if named := os.Args[0]; filepath.IsAbs(named) { // which may be a link to it
			programs = append(programs, quote(filepath.Join(resolve(filepath.Dir(named)), filepath.Base(named))))
		}
		rules = append(rules, b.divide(rule{Why: "it is one of Pawl's programs", Sealed: true}, programs)...)
	}
	return rules
}

// seenWrites are the globs for what a command was seen to change, by the rule that they need.
type seenWrites struct {
	fresh              []string // may be made
	folders, inFolders []string // may have their mode changed, but not their entries
	plain              []string // may be changed, apart from what is protected in them
	lifted             []string // may be changed, although they are protected
}

func (b *builder) sortSeen(protected []rule) (s seenWrites, err error) {
	for _, path := range slices.Concat(b.visited, b.Names) {
		s.fresh = append(s.fresh, freshAt(path)...)
	}
	for _, path := range b.Handed {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			s.plain, s.fresh = append(s.plain, quote(path)), append(s.fresh, beside(path))
		}
	}
	if len(b.Changes)+len(b.Removes)+len(b.Trees)+len(b.Writable) == 0 {
		return s, nil
	}
	tree, err := pathrule.Compile(b.Roots, protected)
	if err != nil {
		return s, err
	}
	open := func(glob string) {
		path, literal := b.literal(glob)
		switch {
		case literal && within(b.Plan.Home, path): // never all of the home
			s.fresh = append(s.fresh, freshAt(path)...)
		case literal && tree.At(path).Rule(forAnyone).Why != "" && !tree.At(path).Rule(forAnyone).Sealed:
			s.lifted = append(s.lifted, glob)
		default:
			s.plain = append(s.plain, glob)
		}
	}
	for _, glob := range slices.Concat(b.Writable, b.Trees) {
		open(glob)
		if path, literal := b.literal(glob); literal {
			s.fresh = append(s.fresh, beside(path))
		}
	}
	for _, path := range b.Changes {
		info, err := os.Lstat(path)
		switch isFolder := err == nil && info.IsDir(); {
		case tree.At(path).Rule(forAnyone).Why != "":
			s.lifted = append(s.lifted, quote(path))
		case isFolder:
			s.folders = append(s.folders, quote(path))
			s.inFolders = append(s.inFolders, quote(path)+"/*")
			s.fresh = append(s.fresh, freshAt(path)...)
			continue
		default:
			open(quote(path))
		}
		s.fresh = append(s.fresh, beside(path))
	}
	for _, path := range b.Removes {
		if !within(b.Plan.Home, path) && path != b.Project {
			s.lifted = append(s.lifted, quote(path))
		} else {
			open(quote(path))
		}
	}
	return s, nil
}

// forAnyone leaves out the loans.
func forAnyone(r *rule) bool { return r.By == nil }

// freshAt returns the globs that let a command add to a folder, or make a path that does not exist.
func freshAt(path string) []string {
	switch info, err := os.Lstat(path); {
	case err != nil:
		return []string{beside(path)}
	case info.IsDir():
		return []string{quote(path) + "/*"}
	}
	return nil
}

// beside returns the glob for new entries of the nearest folder above a path that exists.
// Programs make the folders on the way, and write a temporary file before they rename it.
func beside(path string) string {
	for {
		path = filepath.Dir(path)
		if _, err := os.Lstat(path); err == nil || path == filepath.Dir(path) {
			return strings.TrimSuffix(quote(path), "/") + "/*"
		}
	}
}
