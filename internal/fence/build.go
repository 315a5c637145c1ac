package fence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/internal/fence/pathrule"
	"example.com/pawl/internal/paths"
)

type rule = pathrule.Rule

// NewPlan lays a job's grant over the defaults, as the disk and the environment now are.
func NewPlan(job *Job) (*Plan, error) {
	b := builder{Job: job, Plan: new(Plan)}
	b.Plan.Home = resolve(job.Home)
	b.findProjects()
	b.scratch = b.scratchFolders()
	if job.Mode != Looking { // such a command reads what it was seen to read
		b.survey = loadSurvey(b.Plan.Home, job.State)
	}
	b.secrets = b.secretRules()

	b.planReads()
	if err := b.planWrites(); err != nil {
		return nil, err
	}
	b.Looks = job.Mode == Looking
	b.Signals = job.Signals
	b.Offline = job.Mode == Tight || !job.Online && slices.ContainsFunc(job.Stops, func(s Stop) bool {
		return s.Action == Connect
	})
	if job.Mode == Tight {
		b.Sockets = socketRules()
	}
	return b.Plan, nil
}

type builder struct {
	*Job
	*Plan
	scratch []string // the temporary folders
	own     []string // the projects whose secrets the command may read
	stores  []string // git's folders that lie outside their checkouts
	visited []string // the folders that the command works in, and that are no projects
	survey  survey
	secrets []rule
}

func (b *builder) findProjects() {
	home := b.Plan.Home
	if b.Project != "" {
		b.Projects = checkouts(resolve(b.Project), home)
		if b.Projects == nil {
			b.visited = append(b.visited, resolve(b.Project))
		}
	}
	for _, dir := range b.Works {
		if root := workRoot(dir, home); root != "" {
			b.Projects = append(b.Projects, checkouts(root, home)...)
		} else {
			b.visited = append(b.visited, dir)
		}
	}
	b.own = slices.Clone(b.Projects)
	for _, path := range b.Handed {
		info, err := os.Stat(path)
		if err == nil && (info.IsDir() || slices.Contains(strings.Fields(manifests), info.Name())) {
			b.Projects = append(b.Projects, checkouts(workRoot(path, home), home)...)
		}
	}
	slices.Sort(b.Projects)
	b.Projects = slices.Compact(b.Projects)
	for _, project := range b.Projects {
		if store := gitStore(project); store != "" && !within(home, store) {
			b.stores = append(b.stores, store)
		}
	}
}

func (b *builder) scratchFolders() []string {
	dirs := strings.Fields(scratch)
	if dir := os.Getenv("TMPDIR"); filepath.IsAbs(dir) && resolve(dir) != b.Plan.Home && dir != "/" {
		dirs = append(dirs, resolve(dir))
	}
	return dirs
}

// isBusy reports whether a path lies where commands make many files.
func (b *builder) isBusy(path string) bool {
	holds := func(dir string) bool { return within(path, dir) }
	return slices.ContainsFunc(b.Projects, holds) || slices.ContainsFunc(b.scratch, holds)
}

// secretRules deny credentials outside the project.
func (b *builder) secretRules() []rule {
	const why = "it holds credentials"
	var far, near []string // near are those in a repository that the command was handed
	for _, path := range b.survey.secrets {
		holds := func(project string) bool { return within(path, project) }
		switch {
		case b.isProgramsOwn(path) || slices.ContainsFunc(b.own, holds):
		case slices.ContainsFunc(b.Projects, holds):
			near = append(near, path)
		default:
			far = append(far, path)
		}
	}
	listed := rooted(paths.Secret.Globs())
	return []rule{
		{Paths: listed, Except: harmless(b.Plan.Home), Fold: true, IfPresent: true, Why: why},
		{Paths: quoteAll(far), IfPresent: true, Why: why},
		{Paths: quoteAll(near), Soft: true, Why: why},
	}
}

// isProgramsOwn reports whether a file is in the hidden folder of a program that the command names.
func (b *builder) isProgramsOwn(path string) bool {
	dir := strings.TrimPrefix(filepath.Dir(path), b.Plan.Home)
	return b.Mode != Tight && slices.ContainsFunc(b.Programs, func(name string) bool {
		return dir == "/."+name || dir == "/.config/"+name
	})
}

func (b *builder) stateRule() rule {
	return rule{Paths: []string{quote(resolve(b.State))}, Why: "it is Pawl's own state", Sealed: true}
}

func (b *builder) planReads() {
	b.Reads = slices.Concat(
		[]rule{{Paths: []string{"/"}, Allow: true}},
		b.secrets,
		b.loanRules(Credentials),
		[]rule{{Paths: b.Readable, Allow: true}},
		b.stopRules(Read),
		b.loanRules(Inspection),
		[]rule{{Paths: b.Shows, Allow: true}, b.stateRule()},
	)
	b.WatchReads = b.Watched
	// Landlock cannot shut a file without making each later file beside it unreadable.
	crowded := b.isBusy(b.Plan.Home)
	for i := range b.Reads {
		if r := &b.Reads[i]; !r.Allow {
			r.Soft = r.Soft || crowded && !r.Sealed
			b.WatchReads = b.WatchReads || r.Soft && len(r.Paths) > 0
		}
	}
	for _, loan := range b.loanRules(Credentials) {
		b.WatchReads = b.WatchReads || slices.ContainsFunc(loan.Paths, b.mayHoldSecret)
	}
}

// mayHoldSecret reports whether a glob that is lent may open any credentials.
func (b *builder) mayHoldSecret(glob string) bool {
	path, literal := b.literal(glob)
	if !literal {
		return true
	}
	_, err := os.Lstat(path)
	return err == nil && (!paths.Doubtful.Has(path) || hasSecretText(path))
}

// literal returns the one path that a glob names, if it is absolute or in the home.
func (b *builder) literal(glob string) (string, bool) {
	if rest, ok := strings.CutPrefix(glob, "~"); ok {
		glob = quote(b.Plan.Home) + rest
	}
	path, ok := pathrule.Literal(glob)
	return path, ok && filepath.IsAbs(path)
}

// stopRules returns the policy's rules about an action.
func (b *builder) stopRules(action Action) (rules []rule) {
	for _, s := range b.Stops {
		if s.Action != action {
			continue
		}
		r := rule{Except: s.Excepts, Why: s.why(), Sealed: s.Denies}
		rules = append(rules, b.divide(r, s.Globs)...)
	}
	return rules
}

// divide returns a denying rule for the globs in two parts: one that Landlock can
// hold without shutting a folder in which commands make many files, and a soft one.
func (b *builder) divide(r rule, globs []string) (rules []rule) {
	hard, soft := r, r
	soft.Soft = true
	floats := func(glob string) bool { return strings.Contains(strings.TrimSuffix(glob, "/**"), "**") }
	for _, glob := range globs {
		path := strings.Replace(glob, "~", b.Plan.Home, 1)
		if glob[0] == '.' || floats(glob) || slices.ContainsFunc(r.Except, floats) || b.isBusy(path) && glob[0] != '~' {
			soft.Paths = append(soft.Paths, glob)
		} else {
			hard.Paths = append(hard.Paths, glob)
		}
	}
	return slices.DeleteFunc([]rule{hard, soft}, func(r rule) bool { return r.Paths == nil })
}

func (b *builder) loanRules(kind LoanKind) (rules []rule) {
	if kind == Credentials && b.Mode == Tight {
		return nil
	}
	for _, loan := range b.Loans {
		if loan.Kind == kind && len(loan.Programs) > 0 {
			rules = append(rules, rule{Paths: loan.Globs, Allow: true, By: loan.Programs})
		}
	}
	return rules
}

func socketRules() []rule {
	const why = "it leads out of the fence"
	agents := strings.Fields(agentSockets)
	for _, name := range []string{"SSH_AUTH_SOCK", "DOCKER_HOST", "CONTAINER_HOST", "CLAUDE_CODE_MESSAGING_SOCKET"} {
		if path := strings.TrimPrefix(os.Getenv(name), "unix://"); filepath.IsAbs(path) {
			agents = append(agents, quote(resolve(path)))
		}
	}
	return []rule{
		{Paths: []string{"/"}, Allow: true},
		{Paths: agents, Why: why, Soft: true},
		{Paths: strings.Fields(engineSockets), Why: why},
	}
}
