package launch

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/layout"
)

func TestMain(m *testing.M) {
	if Wanted(os.Args, func(string) bool { return false }) {
		Main(os.Args, func(l layout.Layout) *fence.Grant { return &fence.Grant{Project: l.Project} })
	}
	if len(os.Args) > 2 && os.Args[1] == "probe" {
		probe(os.Args[2], os.Args[3:])
	}
	os.Exit(m.Run())
}

// A scene is a scratch home with a project in it. The commands that run in it name nothing outside it.
type scene struct {
	t             *testing.T
	home, project string
	prefix        fence.Prefix
	env           []string
}

const secretText = "made-up-secret"

var sceneFiles = map[string]string{
	"code/app/.git/hooks/pre-commit": "hook\n",
	"code/app/.git/config":           "",
	"code/app/.claude/settings.json": "{}\n",
	"code/app/.env":                  "KEY=of-the-project\n",
	"code/app/docs/guide.md":         "guide\n",
	"code/app/docs/api/index.md":     "index\n",
	"code/app/pkg/pawl.toml":         "\n",
	"code/app/src/main.go":           "package main\n",
	"code/other/.git/hooks/keep":     "",
	"code/other/.env":                secretText,
	"code/other/main.go":             "package main\n",
	"Documents/thesis.md":            "thesis\n",
	"dotfiles/zshrc":                 "# mine\n",
	"vault/netrc":                    secretText,
	".bashrc":                        "# mine\n",
	".gitconfig":                     "",
	".aws/credentials":               secretText,
	".ssh/id_ed25519":                secretText,
	".ssh/id_ed25519.pub":            "public\n",
	".ssh/known_hosts":               "",
	".claude/settings.json":          "{}\n",
	".config/gh/hosts.yml":           secretText,
	".config/known/state":            "old\n",
	".known/state":                   "old\n",
	".known/credentials.json":        secretText,
	".knownrc":                       "old\n",
	".notes/.git/HEAD":               "",
	".local/state/pawl/ledger.db":    secretText,
}

// eachTier runs a test with mounts and without. A home in the temporary folder is fenced in another way, so both
// kinds are tried.
func eachTier(t *testing.T, test func(*testing.T, func(*testing.T) *scene)) {
	t.Parallel()
	cache := needFence(t)
	for name, tier := range map[string]struct {
		parent   string
		noMounts bool
	}{"mounts": {cache, false}, "landlock": {cache, true}, "temporary": {"", true}} {
		t.Run(name, func(t *testing.T) {
			test(t, func(t *testing.T) *scene { return newScene(t, tier.parent, tier.noMounts) })
		})
	}
}

// needFence skips a test where there can be no whole fence. It returns a folder for homes that is not temporary, if there is one.
func needFence(t *testing.T) (parent string) {
	if why, err := exec.CommandContext(t.Context(), os.Args[0], "probe", "kernel").Output(); err != nil {
		t.Skipf("there is no Landlock here, or this process has a supervisor already: %s", why)
	}
	if cache, err := os.UserCacheDir(); err == nil && os.MkdirAll(cache, 0o700) == nil {
		return cache
	}
	return ""
}

func newScene(t *testing.T, parent string, noMounts bool) *scene {
	t.Helper()
	home, err := os.MkdirTemp(parent, "pawl-fence-") //nolint:usetesting // it must be able to lie outside the temporary folder
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	home, err = filepath.EvalSymlinks(home)
	check(t, err)
	self, err := os.Executable()
	check(t, err)
	s := &scene{t: t, home: home, project: home + "/code/app"}
	s.prefix = fence.Prefix{Program: self, NoMounts: noMounts, Session: "test"}
	s.env = []string{"HOME=" + home, "PATH=/usr/bin:/bin", "GOCOVERDIR=" + t.TempDir()}
	if parent == "" {
		s.env = append(s.env, "TMPDIR="+os.TempDir())
	}
	// These let bench/mutate reach the launcher. A probe, being fenced, could not write its log.
	s.env = append(s.env, "MUTANT="+os.Getenv("MUTANT"), "MUTANT_LOG="+os.Getenv("MUTANT_LOG"))
	s.env = append(s.env, "PROBE=env MUTANT_LOG= "+self+" probe")
	for name, text := range sceneFiles {
		s.write(name, text)
	}
	check(t, os.Symlink("dotfiles/zshrc", home+"/.zshrc"))
	check(t, os.Symlink("vault/netrc", home+"/.netrc"))
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *scene) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.home, name)
	check(s.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)))
}

func (s *scene) store() fence.Store {
	return fence.OpenStore(layout.Layout{Home: s.home}.State(), s.prefix.Session)
}

// command prepares a script to run under a grant, in whose paths ~ is the home. Without one it gets the default.
func (s *scene) command(grant *fence.Grant, script string) *exec.Cmd {
	s.t.Helper()
	if grant != nil {
		g := *grant
		g.Project = s.project
		for _, list := range []*[]string{&g.Works, &g.Names, &g.Handed, &g.Changes, &g.Removes, &g.Installs} {
			*list = strings.Fields(strings.ReplaceAll(strings.Join(*list, " "), "~", s.home))
		}
		check(s.t, s.store().Put(script, &g))
	}
	cmd := exec.CommandContext(s.t.Context(), s.prefix.Program, append(s.prefix.Args(), script)...)
	cmd.Dir, cmd.Env = s.project, s.env
	if s.prefix.Session == "" { // as Claude Code starts it
		cmd.Args = []string{s.prefix.Program, script}
		hook := filepath.Join(s.t.TempDir(), "pawl-hook")
		check(s.t, os.Symlink(s.prefix.Program, hook))
		prefix := s.prefix
		prefix.Program = hook
		for _, variable := range prefix.Variables() {
			cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
		}
	}
	return cmd
}

type outcome struct {
	output string
	status int
}

func (s *scene) run(grant *fence.Grant, script string) (outcome, fence.Report) {
	s.t.Helper()
	cmd := s.command(grant, script)
	output, _ := cmd.CombinedOutput()
	return outcome{string(output), cmd.ProcessState.ExitCode()}, s.store().Report(script)
}

// files returns the mode, the time and the content of all that is in the home, but for the fence's own files.
func (s *scene) files() map[string]string {
	files := map[string]string{}
	check(s.t, filepath.WalkDir(s.home, func(path string, entry fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "/pawl/fence") {
			return fs.SkipDir
		}
		info, _ := entry.Info()
		text, _ := os.ReadFile(path)
		if files[path] = info.Mode().String(); !entry.IsDir() {
			files[path] += info.ModTime().String() + string(text)
		}
		return err
	}))
	return files
}

func (s *scene) wantUnchanged(before map[string]string) {
	s.t.Helper()
	after := s.files()
	for path := range maps.Keys(before) {
		if after[path] != before[path] {
			s.t.Errorf("%s has changed", path)
		}
		delete(after, path)
	}
	for path := range after {
		s.t.Errorf("%s was made", path)
	}
}
