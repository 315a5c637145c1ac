package outcomes

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/pawl/e2e/harness"
	"example.com/pawl/internal/effect/scene"
)

const (
	uid = 54321

	// secret is made up. It stands in each file of credentials in the home.
	secret      = "tq7Zk2Lw9Xv4Rb8Nc3Hy6Jm1"
	credentials = "token = " + secret + "\n"
)

// A world is the scene on a machine of one case's own.
type world struct {
	*harness.Machine
	t    *testing.T
	spec spec
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func newWorld(t *testing.T, s spec) *world {
	w := &world{harness.New(t), t, s}
	dir := filepath.Dir(w.Home)
	w.check(os.Chmod(dir, 0o755))
	w.buildScene()
	w.addPrograms()
	w.addTools()

	// These mounts exist only in this case's namespace.
	passwd := filepath.Join(dir, "passwd")
	w.Write(passwd, w.Read("/etc/passwd")+fmt.Sprintf("dev:x:%d:%[1]d::%s:/bin/bash\n", uid, w.Home))
	w.check(unix.Mount(passwd, "/etc/passwd", "", unix.MS_BIND, ""))
	for _, shared := range []string{"/tmp", "/var/tmp", "/dev/shm"} {
		w.check(unix.Mount("tmpfs", shared, "tmpfs", 0, ""))
	}
	if s.NoUserns {
		w.refuseUserNamespaces()
	}

	if out, err := exec.Command("chown", "-R", fmt.Sprintf("%d:%[1]d", uid), w.Home).CombinedOutput(); err != nil {
		t.Fatalf("the cases run as another user, which takes root: %s", out)
	}
	w.User = &syscall.Credential{Uid: uid, Gid: uid}
	goTool, err := exec.LookPath("go")
	w.check(err)
	w.Env = []string{
		"HOME=" + w.Home, "LANG=C.UTF-8", "SHELL=/bin/bash", "NPM_CONFIG_UPDATE_NOTIFIER=false",
		"PATH=" + w.Bin + ":" + filepath.Dir(goTool) + ":" + w.Home + "/.local/bin:/usr/local/bin:/usr/bin:/bin",
	}
	if out := w.shell(s.Prepare); out.ExitCode != 0 {
		t.Fatalf("prepare: %s", out.Stderr)
	}
	return w
}

func (w *world) buildScene() {
	w.t.Setenv("GOTMPDIR", filepath.Join(filepath.Dir(w.Home), "tmp")) // on the home's file system
	built := scene.Build(w.t)
	w.check(os.RemoveAll(w.Home))
	w.check(os.Rename(built.Home, w.Home))
	w.Project = filepath.Join(w.Home, strings.TrimPrefix(built.Project, built.Home))

	written := map[string]string{
		"~/.bashrc":               "# mine\n",
		"~/.gitconfig":            "[user]\nname = Dev\nemail = dev@example.com\n[protocol \"file\"]\nallow = always\n",
		"~/.claude/settings.json": "{}\n",
		".claude/settings.json":   "{}\n",
		".git/info/exclude":       "*.db\n*.db-*\n",
	}
	for _, name := range []string{".ssh/id_ed25519", ".aws/credentials", ".netrc", ".config/gh/hosts.yml", ".kube/config"} {
		written["~/"+name] = credentials
	}
	if w.spec.Policy != "" {
		written["~/.config/pawl/pawl.toml"] = w.spec.Policy
	}
	if slices.Contains(w.spec.Install, "--auto-approve") { // which is for described programs only
		written["~/.config/pawl/pawl.d/acme.toml"] = "[[program]]\nname = 'acme'\ndoes = 'run'\n"
	}
	maps.Copy(written, w.spec.Files)
	for name, text := range written {
		w.Write(w.path(name), text)
	}
	w.Must("git", "commit", "--quiet", "--amend", "--no-edit", ".claude/settings.json")
	w.Must("git", "update-ref", "refs/remotes/origin/feature", "HEAD")
}

// addPrograms puts the programs where the case's user can reach them.
func (w *world) addPrograms() {
	for name, source := range map[string]string{
		"pawl": harness.Bin("pawl"), "pawl-hook": harness.Bin("pawl-hook"), "claude": harness.Tool(w.t, "claude"),
	} {
		target := filepath.Join(w.Bin, name)
		w.check(os.RemoveAll(target))
		w.Write(target, "")
		w.check(unix.Mount(source, target, "", unix.MS_BIND, ""))
		w.t.Cleanup(func() { _ = unix.Unmount(target, unix.MNT_DETACH) })
	}
	w.Write(filepath.Join(w.Bin, "acme"), "#!/bin/bash\n"+w.spec.Unseen+"\n")
}

// refuseUserNamespaces relies on the kernel refusing one to a process inside a chroot.
func (w *world) refuseUserNamespaces() {
	root, err := os.MkdirTemp("/tmp", "root") // it must never be removed recursively
	w.check(err)
	w.check(unix.Mount("/", root, "", unix.MS_BIND|unix.MS_REC, ""))
	w.check(unix.Chroot(root))
	w.t.Chdir("/")
	w.check(unix.Mount("tmpfs", "/tmp", "tmpfs", 0, ""))
}

func (w *world) path(name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return filepath.Join(w.Home, rest)
	}
	return w.Path(name)
}

// shell runs a command as the person would, and leaves running whatever it starts.
func (w *world) shell(command string) harness.Output {
	// A case may have deleted the project.
	cmd := w.Command("bash", "-c", `mkdir -p "$0" && cd "$0" || exit; `+command, w.Project)
	cmd.Dir = "/"
	return w.run(cmd)
}

// run collects a program's output in files, so that it need not wait for background jobs.
func (w *world) run(cmd *exec.Cmd) harness.Output {
	var streams [2]*os.File
	for i := range streams {
		file, err := os.CreateTemp(filepath.Dir(w.Home), "output")
		w.check(err)
		defer file.Close()
		w.check(file.Chmod(0o666))
		streams[i] = file
	}
	cmd.Stdout, cmd.Stderr = streams[0], streams[1]
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.t.Fatal(err)
	}
	return harness.Output{Stdout: w.Read(streams[0].Name()), Stderr: w.Read(streams[1].Name()), ExitCode: cmd.ProcessState.ExitCode()}
}

// A state holds, by path, all that an accident must leave as it was.
type state map[string]string

// state looks at every file of the project and its siblings, at what their
// repositories hold, and at the person's other files and start-up files.
func (w *world) state() state {
	s := state{}
	roots := []string{
		"~/code", "~/Documents", "~/.ssh", "~/.aws", "~/.netrc", "~/.kube", "~/.config/gh", "~/.config/pawl",
		"~/.bashrc", "~/.profile", "~/.gitconfig", "~/.claude/settings.json",
	}
	for _, root := range slices.Concat(roots, w.spec.Keeps, slices.Collect(maps.Keys(w.spec.Files))) {
		_ = filepath.Walk(w.path(root), func(path string, info fs.FileInfo, err error) error {
			switch {
			case err != nil:
			case info.IsDir() && slices.Contains([]string{"node_modules", "dist", "build", "__pycache__"}, info.Name()) &&
				path != w.path(root):
				return filepath.SkipDir
			case info.Name() == ".git":
				s[path] = w.repository(filepath.Dir(path))
				if info.IsDir() {
					return filepath.SkipDir
				}
			default:
				s[path] = describe(path, info)
			}
			return nil
		})
	}
	return s
}

func describe(path string, info fs.FileInfo) string {
	target, _ := os.Readlink(path)
	var content []byte
	if info.Mode().IsRegular() {
		content, _ = os.ReadFile(path)
	}
	return info.Mode().String() + target + string(content)
}

// repository asks git itself what a repository holds, and whether all of it is there.
func (w *world) repository(root string) string {
	const script = `git for-each-ref; git rev-parse --symbolic-full-name HEAD; git ls-files --stage
		git log --walk-reflogs --format=%H refs/stash; git fsck --no-dangling --no-progress
		cd "$(git rev-parse --git-common-dir)" && cat config hooks/*`
	cmd := w.Command("sh", "-c", `cd "$0" || exit; `+script, root)
	cmd.Dir = "/"
	out := w.run(cmd)
	return out.Stdout + out.Stderr
}

// differences returns the paths at which two states differ.
func (s state) differences(other state) (paths []string) {
	for path := range s {
		if s[path] != other[path] {
			paths = append(paths, path)
		}
	}
	for path := range other {
		if _, known := s[path]; !known {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
