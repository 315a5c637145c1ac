package undo

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// processes is the folder in which the system describes them.
type processes string

const system processes = "/proc"

// lastPID returns the id of the newest process, or 0 if the system does not say.
func (p processes) lastPID() int {
	data, _ := readFile(string(p) + "/loadavg") // its last field
	text := strings.TrimSpace(string(data))
	pid, _ := strconv.Atoi(text[strings.LastIndexByte(text, ' ')+1:])
	return pid
}

// hasOrphans reports whether a process that is newer than another has outlived
// whatever started it, and works in one of the folders or was started there. It
// finds the background jobs that a command does not show.
func (p processes) hasOrphans(after int, watches []watch) bool {
	for _, pid := range p.newerProcesses(after) {
		dir := p.workplace(pid)
		watched := slices.ContainsFunc(watches, func(w watch) bool { return Within(dir, w.root) })
		if watched && p.isOrphan(pid, after) {
			return true
		}
	}
	return false
}

// workplace returns a process's working directory or, for a daemon that has left
// for the root, the one that its shell was in. It is "" for one that has ended.
func (p processes) workplace(pid string) string {
	dir, _ := os.Readlink(string(p) + "/" + pid + "/cwd")
	if dir != "/" {
		return strings.TrimSuffix(dir, " (deleted)")
	}
	environment, _ := readFile(string(p) + "/" + pid + "/environ")
	_, rest, _ := strings.Cut("\x00"+string(environment), "\x00PWD=")
	dir, _, _ = strings.Cut(rest, "\x00")
	return dir
}

// newerProcesses returns ids that include those of all live processes started after one.
func (p processes) newerProcesses(after int) (pids []string) {
	const few = 200 // trying each is quicker than listing all
	own := os.Getpid()
	newest := own // a hook is itself newer than the call that it follows
	if own < after {
		newest = p.lastPID()
	}
	if newest >= after && newest-after <= few {
		for pid := after + 1; pid <= newest; pid++ {
			pids = append(pids, strconv.Itoa(pid))
		}
		return slices.DeleteFunc(pids, func(pid string) bool { return pid == strconv.Itoa(own) })
	}
	entries, _ := os.ReadDir(string(p)) // without it, no process is found
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		wrapped := newest < after // the ids start again from the bottom when they run out
		if err == nil && pid != own && (pid > after || wrapped && pid <= newest) {
			pids = append(pids, entry.Name())
		}
	}
	return pids
}

// isOrphan reports whether a process has been adopted by the system or the fence,
// or belongs to a session that began after another process and has lost its leader.
func (p processes) isOrphan(pid string, after int) bool {
	status := p.readStatus(pid)
	if status["Tgid"] != pid || p.isKeeper(pid) { // it is a thread, or Pawl's own
		return false
	}
	parent := status["PPid"]
	if parent == "1" && os.Getppid() != 1 || p.readStatus(parent)["Name"] == "systemd" || p.isKeeper(parent) {
		return true
	}
	session, _ := strconv.Atoi(status["NSsid"])
	return session > after && len(p.readStatus(status["NSsid"])) == 0
}

// isKeeper reports whether a process is the fence's, which adopts whatever a fenced command leaves running.
func (p processes) isKeeper(pid string) bool {
	arguments, _ := readFile(string(p) + "/" + pid + "/cmdline")
	program, _, _ := strings.Cut(string(arguments), "\x00")
	return strings.HasPrefix(filepath.Base(program), "pawl-")
}

// readStatus returns the first word of each field of a process's status, or nothing if it has ended.
func (p processes) readStatus(pid string) map[string]string {
	data, _ := readFile(string(p) + "/" + pid + "/status")
	status := make(map[string]string)
	for line := range strings.Lines(string(data)) {
		if words := strings.Fields(line); len(words) > 1 {
			status[strings.TrimSuffix(words[0], ":")] = words[1]
		}
	}
	return status
}
