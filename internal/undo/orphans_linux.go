package undo

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// lastPID returns the id of the newest process, or 0 if the system does not say.
func lastPID() int {
	data, _ := readFile("/proc/loadavg") // its last field
	text := strings.TrimSpace(string(data))
	pid, _ := strconv.Atoi(text[strings.LastIndexByte(text, ' ')+1:])
	return pid
}

// hasOrphans reports whether a process that is newer than another has outlived
// whatever started it, and works in one of the folders or was started there. It
// finds the background jobs that a command does not show.
func hasOrphans(after int, watches []watch) bool {
	for _, pid := range newerProcesses(after) {
		dir := workplace(pid)
		if slices.ContainsFunc(watches, func(w watch) bool { return Within(dir, w.root) }) && isOrphan(pid, after) {
			return true
		}
	}
	return false
}

// workplace returns a process's working directory or, for a daemon that has left
// for the root, the one that its shell was in. It is "" for one that has ended.
func workplace(pid string) string {
	dir, _ := os.Readlink("/proc/" + pid + "/cwd")
	if dir != "/" {
		return strings.TrimSuffix(dir, " (deleted)")
	}
	environment, _ := readFile("/proc/" + pid + "/environ")
	_, rest, _ := strings.Cut("\x00"+string(environment), "\x00PWD=")
	dir, _, _ = strings.Cut(rest, "\x00")
	return dir
}

// newerProcesses returns ids that include those of all live processes started after one.
func newerProcesses(after int) (pids []string) {
	const few = 200 // trying each is quicker than listing all
	own := os.Getpid()
	newest := own // a hook is itself newer than the call that it follows
	if own < after {
		newest = lastPID()
	}
	if newest >= after && newest-after <= few {
		for pid := after + 1; pid <= newest; pid++ {
			pids = append(pids, strconv.Itoa(pid))
		}
		return slices.DeleteFunc(pids, func(pid string) bool { return pid == strconv.Itoa(own) })
	}
	entries, _ := os.ReadDir("/proc") // without it, no process is found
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
func isOrphan(pid string, after int) bool {
	status := readStatus(pid)
	if status["Tgid"] != pid || isKeeper(pid) { // it is a thread, or Pawl's own
		return false
	}
	parent := status["PPid"]
	if parent == "1" && os.Getppid() != 1 || readStatus(parent)["Name"] == "systemd" || isKeeper(parent) {
		return true
	}
	session, _ := strconv.Atoi(status["NSsid"])
	return session > after && len(readStatus(status["NSsid"])) == 0
}

// isKeeper reports whether a process is the fence's, which adopts whatever a fenced command leaves running.
func isKeeper(pid string) bool {
	arguments, _ := readFile("/proc/" + pid + "/cmdline")
	program, _, _ := strings.Cut(string(arguments), "\x00")
	return strings.HasPrefix(filepath.Base(program), "pawl-")
}

// readStatus returns the first word of each field of a process's status, or nothing if it has ended.
func readStatus(pid string) map[string]string {
	data, _ := readFile("/proc/" + pid + "/status")
	status := make(map[string]string)
	for line := range strings.Lines(string(data)) {
		if words := strings.Fields(line); len(words) > 1 {
			status[strings.TrimSuffix(words[0], ":")] = words[1]
		}
	}
	return status
}
