package doctor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/pawl/engine/settings"
	"example.com/pawl/internal/environ"
	"example.com/pawl/internal/install"
)

const missingCommand = "missing-command"

// onPath reports whether the hook would find a program by its bare name.
func (x *hookExam) onPath(name string) bool {
	path, _ := environ.Lookup(x.environment(), "PATH")
	if runtime.GOOS == "windows" {
		path = os.Getenv("PATH") // whatever its letter case
	}
	return slices.ContainsFunc(filepath.SplitList(path), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, name))
		return err == nil
	})
}

func (x *hookExam) checkOnPath(name string) {
	if x.onPath(name) {
		return
	}
	f := Finding{
		Severity: Fault, Kind: missingCommand, Message: name + " is not on the PATH", Cost: cannotStart,
		Remedy: "install it, or give its full path",
	}
	if x.Args != nil && strings.Contains(name, " ") {
		f.Remedy = `with "args", "command" is the program alone`
	}
	x.report("command", f)
}

// checkFileToRun checks a program, or a script for an interpreter, and adds it
// to the hook's code.
func (x *hookExam) checkFileToRun(path string, direct, sure bool) {
	info, err := os.Stat(path)
	if err != nil && install.IsHook(x.Hook) && x.File.Scope != settings.Local && x.File.PluginRoot == "" {
		return // the check of Pawl's installation says so
	}
	if err != nil || info.IsDir() && direct {
		f := Finding{
			Severity: Fault, Kind: missingCommand, Message: path + " is not a file that exists", Cost: cannotStart,
		}
		if x.File.Scope == settings.User && strings.HasPrefix(path, x.Settings.Project+string(filepath.Separator)) {
			f.Severity = Advice // a hook for all projects may mean the file of some
		}
		if sure && (err == nil || errors.Is(err, fs.ErrNotExist)) {
			x.report("command", f)
		}
		return
	}
	script := x.readScript(path, info)
	if script != nil {
		x.code = append(x.code, script)
	}
	if !direct || runtime.GOOS == "windows" {
		return
	}
	if draft := x.drafts[path]; info.Mode()&0o111 == 0 && (draft == nil || !draft.Executable) {
		f := Finding{
			Severity: Fault, Kind: "not-executable", Message: path + " is not executable", Cost: cannotStart,
			Remedy: "chmod +x " + path,
		}
		if script != nil {
			f.fix = fix{path: path, data: script.data, executable: true, automatic: script.editable}
		}
		x.report("command", f)
	}
	if script != nil {
		x.checkShebang(script)
	}
}

// maxScript is the size past which a file is taken for a bundle, not a script.
const maxScript = 256 << 10

// readScript returns nil for anything but a small text file.
func (x *hookExam) readScript(path string, info fs.FileInfo) *source {
	if !info.Mode().IsRegular() || info.Size() > maxScript {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxScript))
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return nil
	}
	if draft := x.drafts[path]; draft != nil {
		data = draft.After
	}
	first, _, _ := strings.Cut(string(data), "\n")
	return &source{
		path: path, data: data, text: withoutComments(string(data)), editable: editable(x.File) && x.owns(path),
		shell: strings.HasPrefix(first, "#!") && strings.Contains(first, "sh") || strings.HasSuffix(path, "sh"),
	}
}

// owns reports whether a script is one to fix: a project's hook could name any
// file, so only what lies in the project, or in the home of a user's hook, is.
func (x *hookExam) owns(path string) bool {
	roots := []string{x.Settings.Project}
	if !x.File.FromProject() {
		roots = append(roots, x.Settings.Home)
	}
	path, _ = filepath.EvalSymlinks(path) // what cannot be resolved is under no root
	return !strings.Contains(path, "node_modules") && slices.ContainsFunc(roots, func(root string) bool {
		root, err := filepath.EvalSymlinks(root)
		return err == nil && strings.HasPrefix(path, root+string(filepath.Separator))
	})
}

func (x *hookExam) checkShebang(s *source) {
	const mark = "\ufeff"
	f := Finding{Severity: Fault, Kind: "bad-script", Cost: cannotStart}
	first, _, _ := strings.Cut(string(s.data), "\n")
	words := strings.Fields(strings.TrimPrefix(first, "#!"))
	switch {
	case strings.HasPrefix(first, mark+"#!"):
		f.Message = "a byte-order mark hides the #! line"
		x.reportIn(s, 0, f, settings.Edit{End: len(mark)})
	case !strings.HasPrefix(first, "#!") || len(words) == 0:
		if x.Args != nil || !s.shell && filepath.Ext(s.path) != "" {
			f.Message = "there is no #! line to say what runs the script"
			x.reportIn(s, 0, f)
		}
	case strings.HasSuffix(first, "\r"):
		var edits []settings.Edit
		for i := range len(s.data) - 1 {
			if s.data[i] == '\r' && s.data[i+1] == '\n' {
				edits = append(edits, settings.Edit{Start: i, End: i + 1})
			}
		}
		f.Message = "the script has Windows line endings, which spoil its #! line"
		x.reportIn(s, 0, f, edits...)
	case filepath.Base(words[0]) == "env":
		if len(words) > 1 && words[1][0] != '-' && !x.onPath(words[1]) {
			f.Message = fmt.Sprintf("the script's interpreter, %s, is not on the PATH", words[1])
			x.reportIn(s, 0, f)
		}
	case words[0] == "/bin/sh":
		if at, found := x.bashism(string(s.data)); found {
			x.reportIn(s, at, notForDash("bad-script", string(s.data[at:])), settings.Edit{
				End: strings.Index(first, "sh") + len("sh"), Text: "#!/bin/bash",
			})
		}
	default:
		if _, err := exec.LookPath(words[0]); err != nil {
			f.Message = fmt.Sprintf("the script's interpreter, %s, does not exist", words[0])
			x.reportIn(s, 0, f)
		}
	}
}
