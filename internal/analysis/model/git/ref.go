package git

import (
	"cmp"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
)

// eachRef gives a command one Runs effect for each branch that it changes,
// spelled in the plainest way, so that a rule need know no other.
func (g command) eachRef(n int, describe func(i int, e *effect.Effect)) {
	first := *g.Effect()
	for i := 0; i < n && g.Record.Spend(64*len(g.Words)); i++ { // each is matched as a whole line
		e, c := first, *first.Command
		e.Command = &c
		if describe(i, &e); i == 0 {
			*g.Effect() = e
		} else {
			g.Emit(e)
		}
	}
}

// changeBranches follows git branch and git update-ref.
func (g command) changeBranches() {
	names := program.Texts(g.Rest())
	deletes, forced := g.Has("--delete -D"), g.Has("--force -D -M -C") || g.Command == "update-ref"
	if g.Has("--move -M") && g.repo != nil && (len(names) == 1 || len(names) == 2 && names[0] == g.repo.Branch()) {
		defer g.repo.SwitchTo(names[len(names)-1])
	}
	switch {
	case g.Has("--remotes") || !deletes && !forced || len(names) == 0 || g.refsDisposable():
		g.tell()
		return
	case g.Has("--move -M --copy -C"):
		if names = names[len(names)-1:]; names[0] == g.repo.Branch() {
			return
		}
	case !deletes || g.Command == "update-ref":
		names = names[:1]
	}
	g.eachRef(len(names), func(i int, e *effect.Effect) {
		name := strings.TrimPrefix(names[i], "refs/heads/")
		if name == "HEAD" && deletes {
			name = g.repo.Branch()
		}
		if name == "refs/stash" {
			e.Loses = effect.LosesWork
		} else if e.Shared = g.repo.IsShared(name) && !g.Has("--move -M"); forced && !e.Shared {
			e.Loses = g.repo.DropRef("heads", name)
		}
	})
}

// tag notes that a tag which the call deletes keeps no branch.
func (g command) tag() {
	for _, name := range g.Rest() {
		if g.repo != nil && g.Has("--delete") {
			g.repo.ForgetRan("tag", name.Text)
		}
	}
	g.ActAsDescribed()
}

func (g command) push() {
	rest := program.Texts(g.Rest())
	remote, refspecs := "origin", []string{"HEAD"}
	if len(rest) > 0 {
		remote = rest[0]
	}
	switch {
	case len(rest) > 1:
		refspecs = slices.DeleteFunc(rest[1:], func(word string) bool { return word == "tag" })
	case g.Has("--all --mirror"):
		refspecs = []string{"main", "HEAD"}
	case g.Has("--tags"):
		refspecs = []string{"refs/tags/*"}
	}
	host, _ := process.CutHost(remote)
	g.Connect(effect.Request{Host: host})
	g.Effect().Disposable = host == "" && strings.Contains(remote, "/") &&
		g.Site.Place(g.Resolve(remote, true)) == effect.InTemp
	g.eachRef(len(refspecs), func(i int, e *effect.Effect) {
		spec, forced := strings.CutPrefix(refspecs[i], "+")
		from, to, _ := strings.Cut(spec, ":")
		if to = strings.TrimPrefix(cmp.Or(to, from), "refs/heads/"); to == "HEAD" || to == "@" {
			to = g.repo.Branch()
		}
		var options []string
		if forced || g.Has("--mirror") {
			options = append(options, "-f|--force")
		}
		if from == "" || g.Has("--prune") && (strings.Contains(to, "*") || g.Has("--all")) {
			options = append(options, "-d|--delete")
		}
		if !slices.Contains(rest, to) {
			e.Phrase = e.String() + ", which goes to " + to + " on " + remote
		}
		e.Command.Line = g.With([]string{remote, to}, options...)
		if g.repo != nil {
			g.repo.NoteRan(e.Command)
		}
		if e.Shared = g.repo.IsShared(to) || strings.Contains(to, "*"); e.Command.Line.Has("--delete") && !e.Shared {
			e.Loses = g.repo.DropRef("remotes", remote+"/"+to)
		}
	})
}
