package keeper

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/effect"
)

// A process is a thread or a process, by its id.
type process int

func (p process) file(name string) string { return "/proc/" + strconv.Itoa(int(p)) + "/" + name }

// read fills a buffer from the process's memory, and returns the part that it could.
func (p process) read(address uint64, buffer []byte) []byte {
	if len(buffer) == 0 {
		return nil
	}
	local := unix.Iovec{Base: &buffer[0]}
	local.SetLen(len(buffer))
	remote := unix.RemoteIovec{Base: uintptr(address), Len: len(buffer)}
	n, _ := unix.ProcessVMReadv(int(p), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0)
	return buffer[:max(n, 0)]
}

// text returns a string in the process's memory that is no longer than a path, or "" if there is none.
func (p process) text(address uint64) string {
	var short [256]byte // which nearly every path fits in
	text, _, ended := bytes.Cut(p.read(address, short[:]), []byte{0})
	if !ended {
		text, _, ended = bytes.Cut(p.read(address, make([]byte, unix.PathMax)), []byte{0})
	}
	if !ended {
		return ""
	}
	return string(text)
}

// resolve returns the absolute path, free of symbolic links, that a path means to the
// process. Only its last name may be missing. If ok is false, the path leads to no
// file that has a name, and the call is the kernel's to answer.
func (p process) resolve(dir int32, name string, follow bool) (_ string, ok bool) {
	if name == "" {
		return "", false
	}
	if !strings.HasPrefix(name, "/") {
		base, ok := p.pathAt(dir)
		if !ok {
			return "", false
		}
		if !follow && !strings.Contains(name, "/") { // the kernel has resolved the folder
			return path.Join(base, name), true
		}
		name = base + "/" + name
	}
	if !strings.Contains(name, "/..") && isLinkFree(name, follow) {
		return path.Clean(name), true
	}
	return p.walk(name, follow)
}

// pathAt returns the path of one of the process's descriptors, or of its working directory.
func (p process) pathAt(fd int32) (_ string, ok bool) {
	link := "cwd"
	if fd != unix.AT_FDCWD {
		link = "fd/" + strconv.Itoa(int(fd))
	}
	target, err := os.Readlink(p.file(link))
	return target, err == nil && hasName(target)
}

// processAt returns the process that one of this one's descriptors stands for, or zero.
func (p process) processAt(fd int32) process {
	dir, _ := p.pathAt(fd)
	number, inProc := strings.CutPrefix(dir, "/proc/")
	if !inProc {
		number = p.field("fdinfo/"+strconv.Itoa(int(fd)), "Pid")
	}
	id, _ := strconv.Atoi(number)
	return process(max(id, 0)) // it is -1 once that process has ended
}

// hasName reports whether the target of a link in /proc is a path, and not a pipe or a removed file.
func hasName(target string) bool {
	return strings.HasPrefix(target, "/") && !strings.HasSuffix(target, " (deleted)")
}

// isLinkFree has the kernel check a whole path at once.
func isLinkFree(name string, follow bool) bool {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, name, &how)
	if err == nil {
		unix.Close(fd)
	}
	return err == nil || err == unix.ENOENT
}

// maxLinks is the kernel's limit on the symbolic links in one path.
const maxLinks = 40

// walk resolves an absolute path one name at a time.
func (p process) walk(name string, follow bool) (_ string, ok bool) {
	done, rest := "/", strings.TrimRight(name, "/")
	for links := 0; rest != ""; {
		var next string
		next, rest, _ = strings.Cut(rest, "/")
		if done == "/proc" && (next == "self" || next == "thread-self") {
			next = strconv.Itoa(int(p))
		}
		step := path.Join(done, next)
		target, err := os.Readlink(step)
		switch {
		case err != nil || rest == "" && !follow:
			done = step
			continue
		case links == maxLinks || strings.HasPrefix(step, "/proc/") && !hasName(target):
			return "", false
		case strings.HasPrefix(target, "/"):
			done = "/"
		}
		links++
		rest = strings.TrimRight(target+"/"+rest, "/")
	}
	return done, true
}

// status returns a field of the process's status, such as Umask, or "" if it has gone.
func (p process) status(name string) string { return p.field("status", name) }

func (p process) field(file, name string) string {
	text, _ := os.ReadFile(p.file(file))
	_, rest, _ := strings.Cut("\n"+string(text), "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// masked returns the mode that a new file of the process's gets.
func (p process) masked(mode uint64) uint32 {
	umask, err := strconv.ParseUint(p.status("Umask"), 8, 32)
	if err != nil {
		umask = 0o077
	}
	return uint32(mode &^ umask & 0o1777)
}

func (p process) parent() process {
	id, _ := strconv.Atoi(p.status("PPid"))
	return process(id)
}

// shares reports whether the process is in the same namespace of a kind as this one.
func (p process) shares(kind string) bool {
	theirs, err := os.Readlink(p.file("ns/" + kind))
	ours, _ := os.Readlink("/proc/self/ns/" + kind)
	return err != nil || theirs == ours
}

// borrow returns a copy of one of the process's descriptors.
func (p process) borrow(fd int32) (int, error) {
	leader, _ := strconv.Atoi(p.status("Tgid"))
	handle, err := unix.PidfdOpen(leader, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(handle)
	return unix.PidfdGetfd(handle, int(fd), 0)
}

// isBelow reports whether the process descends from another.
func (p process) isBelow(ancestor process) bool {
	for p > 1 && p != ancestor {
		p = p.parent()
	}
	return p == ancestor
}

// keeper returns the name of the keeper that the process runs under, or "" if it is not fenced.
func (p process) keeper() string {
	for p = p.parent(); p > 1; p = p.parent() {
		if name := p.status("Name"); name == ordinaryName || name == tightName {
			return name
		}
	}
	return ""
}

// actsFor reports whether the process is one of the programs, or was started by one. The
// line is broken by code from a project, such as a git hook or a package's script.
func (p process) actsFor(programs, projects []string) bool {
	for self := process(os.Getpid()); p > 1 && p != self; p = p.parent() {
		line, _ := os.ReadFile(p.file("cmdline"))
		words := strings.FieldsFunc(string(line), func(r rune) bool { return r == 0 })
		// An interpreter's script comes after it and an option or two.
		for i, word := range words[:min(len(words), 4)] {
			if i == 0 { // a program may give itself a title
				word, _, _ = strings.Cut(word, " ")
			}
			if names(word, programs) {
				return true
			}
			if p.isProjectCode(word, projects) {
				return false
			}
		}
	}
	return false
}

// names reports whether a word of a command line is one of the programs, or a helper such as git-remote-http.
func names(word string, programs []string) bool {
	name := path.Base(word)
	return !strings.Contains(word, " ") && slices.ContainsFunc(programs, func(program string) bool {
		rest, ok := strings.CutPrefix(name, program)
		return ok && (rest == "" || strings.ContainsAny(rest[:1], "-.0123456789"))
	})
}

func (p process) isProjectCode(word string, projects []string) bool {
	file, ok := p.resolve(unix.AT_FDCWD, word, true)
	if !ok || !slices.ContainsFunc(projects, func(project string) bool { return effect.Within(file, project) }) {
		return false
	}
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}
