package needs

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/paths"
)

// lendCredentials lends a described program the files that its description names, and those of its helpers.
func (n *needs) lendCredentials(c *effect.Command) {
	if c.Line == nil || !isInstalled(c) {
		return
	}
	loan := fence.Loan{Kind: fence.Credentials, Programs: []string{c.Program}}
	add(&loan.Programs, program.Base(c.Words[0]))
	n.addEntries(&loan, c.Line)
	if len(loan.Globs) == 0 {
		return
	}
	for _, p := range n.namedPaths(c) { // as in ssh -i KEY
		if paths.IsSecret(p) {
			add(&loan.Globs, effect.QuoteGlob(p))
		}
	}
	n.lend(loan)
}

func (n *needs) lend(loan fence.Loan) {
	if !slices.ContainsFunc(n.Loans, func(l fence.Loan) bool {
		return l.Kind == loan.Kind && slices.Equal(l.Programs, loan.Programs) && slices.Equal(l.Globs, loan.Globs)
	}) {
		n.Loans = append(n.Loans, loan)
	}
}

// addEntries reads the key "credentials". An entry is a path, in which $0 is the program's
// name; a variable that holds paths; or another program, which this one starts or stands in for.
func (n *needs) addEntries(loan *fence.Loan, line *program.Line) {
	for _, entry := range line.Credentials() {
		switch {
		case strings.HasPrefix(entry, "~/") || strings.HasPrefix(entry, "/"):
			add(&loan.Globs, strings.ReplaceAll(entry, "$0", effect.QuoteGlob(line.Name)))
		case strings.HasPrefix(entry, "$"):
			for _, p := range filepath.SplitList(os.Getenv(entry[1:])) {
				if path.IsAbs(p) && !n.site.Within(n.site.Home(), p) {
					add(&loan.Globs, effect.QuoteGlob(n.site.Follow(p, true)))
				}
			}
		case entry != "" && !slices.Contains(loan.Programs, entry):
			loan.Programs = append(loan.Programs, entry)
			n.addEntries(loan, program.Parse([]string{entry}))
		}
	}
}

// isInstalled reports whether a command's first word is a program's name, and not a file that is called the same.
func isInstalled(c *effect.Command) bool {
	dir := path.Dir(c.Words[0])
	// A project's wrapper for its build tool is that tool.
	return !strings.Contains(c.Words[0], "/") || strings.HasPrefix(dir, "/usr/") || dir == "/bin" || dir == "/sbin" ||
		strings.HasPrefix(dir, "/opt/") || c.Program == "gradlew" || c.Program == "mvnw"
}

// isBuild reports whether a command is a described program that runs code, other than by interpreting one script.
func isBuild(c *effect.Command) bool {
	if c.Reach != program.RunsCode || c.Line == nil || c.Line.Setting("does") == "" {
		return false
	}
	return c.Line.Setting("language") == "" || c.Line.Has("-m --test")
}

// isSystemProgram reports whether a command starts a program that no fenced command could have put there.
func isSystemProgram(c *effect.Command) bool {
	if c.Altered || !isInstalled(c) {
		return false
	}
	found, err := exec.LookPath(c.Words[0])
	if err != nil {
		return false
	}
	self, _ := os.Executable()
	target, _ := filepath.EvalSymlinks(found)
	return target == filepath.Join(filepath.Dir(self), "pawl") || slices.Contains(
		[]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/run/wrappers/bin"}, filepath.Dir(found))
}

// addGit lets git compare and replace the project's files, and push to a repository on this machine.
func (n *needs) addGit(c *effect.Command) {
	if !isInstalled(c) || c.Line == nil {
		return
	}
	git := []string{"git"}
	if slices.ContainsFunc(n.Stops, func(s fence.Stop) bool { return s.Action == fence.Read }) {
		n.lend(fence.Loan{Kind: fence.Inspection, Programs: git, Globs: []string{"."}})
	}
	if c.Reach == program.Looks {
		return
	}
	n.runsHooks = true
	if setting(c) == checkout {
		n.lend(fence.Loan{Kind: fence.Checkout, Programs: git, Globs: []string{"."}})
	}
	if c.Line.Command == "config" && c.Line.Has("--global") || setting(c) == hooks {
		for _, name := range [...]string{"/.gitconfig", "/.config/git/config"} {
			file := n.site.Follow(n.site.Home()+name, true)
			globs := []string{effect.QuoteGlob(file) + "{,.lock}"}
			n.lend(fence.Loan{Kind: fence.Checkout, Programs: git, Globs: globs})
		}
	}
	if c.Line.Command != "push" || effect.HasHole(workDir(c)) {
		return
	}
	for _, remote := range append(fence.LocalRemotes(workDir(c)), n.namedPaths(c)...) {
		if store, ok := repositoryAt(remote); ok {
			// The ordinary refs and objects, and not its hooks or its settings.
			globs := []string{effect.QuoteGlob(store) + "/{objects,refs,logs,info,packed-refs*,shallow*,HEAD*,gc.*}"}
			n.lend(fence.Loan{Kind: fence.Checkout, Programs: git, Globs: globs})
			add(&n.Names, store)
		}
	}
}

// addHooks opens the hooks of the repository in which a command installs them.
func (n *needs) addHooks(c *effect.Command) {
	if root := fence.MainCheckout(workDir(c)); root != "" && isInstalled(c) {
		add(&n.Trees, effect.QuoteGlob(root)+"/.git/hooks")
	}
}

// repositoryAt returns the folder that holds the history of the repository at a path, as git would find it.
func repositoryAt(p string) (store string, ok bool) {
	for _, store := range []string{p + "/.git", p, p + ".git"} {
		if _, err := os.Stat(store + "/objects"); err == nil {
			return store, true
		}
	}
	return "", false
}

// Secret says which credentials a command is known to need, so that a tight fence would only break it. It may be "".
func Secret(report effect.Report, home string) string {
	if signs(report, home) {
		return "a key for git to sign with"
	}
	for _, e := range report.Effects {
		if c := e.Command; e.Kind == effect.Runs && !e.Inert && c.Line != nil && c.Line.Credentials() == nil &&
			c.Reach == program.RunsCode && keepsCredentials(c.Program, home) {
			return "the credentials of " + c.Program
		}
	}
	return ""
}

// keepsCredentials reports whether a program has any in a hidden folder of its own name.
func keepsCredentials(name, home string) bool {
	for _, dir := range [...]string{"/." + name, "/.config/" + name} {
		entries, _ := os.ReadDir(home + dir)
		isSecret := func(e os.DirEntry) bool { return paths.IsSecret("~" + dir + "/" + e.Name()) }
		if slices.ContainsFunc(entries, isSecret) {
			return true
		}
	}
	return false
}

func signs(report effect.Report, home string) bool {
	return slices.ContainsFunc(report.Effects, func(e effect.Effect) bool {
		c := e.Command
		if e.Kind != effect.Runs || c.Program != "git" || c.Line == nil ||
			!slices.Contains(strings.Fields("commit tag merge rebase cherry-pick revert am"), c.Line.Command) {
			return false
		}
		return c.Line.Has("-S --gpg-sign --sign --local-user") || c.Line.Command == "tag" && c.Line.Has("-s") ||
			fence.SignsByDefault(c.Dir, home)
	})
}
