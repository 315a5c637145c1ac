package fence

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"example.com/pawl/internal/fence/pathrule"
)

// Blocked returns the block for a path that a rule of the tree denies. A command that
// needs one file tends to need its neighbours too, so the scope is a folder where it can be.
func (p *Plan) Blocked(action Action, path string, tree *pathrule.Tree, r *pathrule.Rule) Block {
	b := Block{Action: action, Target: path, Scope: path, Why: r.Why, Sealed: r.Sealed}
	dir := filepath.Dir(path)
	if r.Why == "" {
		b.Why = "it is outside the project"
	}
	if (r.Why == "" || action == Read && tree.At(dir).Rule(forAnyone).Why == r.Why) && !within(p.Home, dir) {
		b.Scope = dir
	}
	return b
}

// Mechanisms puts [Report.Held] into words for people.
func Mechanisms(held string) string {
	switch r := (Report{Held: held}); {
	case r.HeldBy(HeldBySeatbelt):
		return "Seatbelt"
	case r.HeldBy(HeldByMounts):
		return "Landlock, seccomp and mounts"
	}
	return "Landlock and seccomp, but no mounts, which need user namespaces"
}

// Attempt says what the command tried, as in "write /home/dev/.bashrc".
func (b Block) Attempt() string { return b.verb() + printable(b.Target) }

// Opening says what the command could do if the block were lifted.
func (b Block) Opening() string {
	switch b.Action {
	case Dial:
		return "connect to " + printable(b.Target) + ", and to any other host or socket"
	case Signal:
		return "signal " + printable(b.Target) + ", and any other process"
	case Escalate:
		return "run with no fence, to " + printable(b.Target)
	}
	return b.verb() + printable(b.Scope)
}

func (b Block) verb() string {
	switch b.Action {
	case Connect, Dial:
		return "connect to "
	case Escalate:
		return ""
	}
	return string(b.Action) + " "
}

// printable keeps a name that a command chose from driving a terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// NoteStart begins each line of a [Note] that tells of a block.
const NoteStart = "Pawl's fence did not let this command "

// Note tells the model what was blocked, and what it can do. It is empty if nothing was.
func Note(blocks []Block) string {
	if len(blocks) == 0 {
		return ""
	}
	var note strings.Builder
	for _, b := range blocks {
		note.WriteString(NoteStart + b.Attempt() + ", because " + b.Why + ".\n")
	}
	switch {
	case slices.ContainsFunc(blocks, func(b Block) bool { return !b.Sealed && !b.Tolerated }):
		note.WriteString("If the task needs that, send exactly the same command again, and the user will be asked.\n")
	case slices.ContainsFunc(blocks, func(b Block) bool { return !b.Sealed }):
		note.WriteString("It may have done without. If the task needs that, ask the user to run `pawl allow`.\n")
	default:
		note.WriteString("Take another approach, or tell the user.\n")
	}
	return note.String()
}

// maxComplaints bounds the lines of output that [Plan.Diagnose] examines.
const maxComplaints = 50

// Complaints returns the lines of a command's output that may tell of a block.
func Complaints(output string) (lines []string) {
	signs := [...]string{ // without a first letter that may be a capital
		"ermission denied", "EACCES", "peration not permitted", "no new privileges", "ead-only file system",
	}
	for _, sign := range signs {
		for rest := output; len(lines) < maxComplaints; {
			at := strings.Index(rest, sign)
			if at < 0 {
				break
			}
			after, next, _ := strings.Cut(rest[at:], "\n")
			lines = append(lines, rest[strings.LastIndexByte(rest[:at], '\n')+1:at]+after)
			rest = next
		}
	}
	return lines
}

// Diagnose finds the blocks that a command complained of. The kernel refuses most
// reads without telling anyone but the command, so this is how they become known.
// If writes is set, nobody watched those either.
func (p *Plan) Diagnose(complaints []string, dir string, writes bool) (blocks []Block) {
	readTree, readErr := pathrule.Compile(p.Roots, p.Reads)
	writeTree, writeErr := pathrule.Compile(p.Roots, p.Writes)
	if readErr != nil || writeErr != nil {
		return nil // no command has run under such a plan
	}
	for _, line := range complaints {
		if name, _, _ := strings.Cut(line, ": "); name == "sudo" || name == "newuidmap" {
			const why = "nothing in the fence can gain rights"
			blocks = append(blocks, Block{Action: Escalate, Target: "use " + name, Why: why})
		}
		for _, word := range pathsIn(line) {
			path := absolute(word, dir)
			if r := readTree.At(path).Rule(forAnyone); !r.Allow && isReadable(path) {
				blocks = append(blocks, p.Blocked(Read, path, readTree, r))
			} else if r := writeTree.At(path).Rule(forAnyone); writes && !p.Looks && !r.Allow && within(path, p.Home) {
				blocks = append(blocks, p.Blocked(Write, path, writeTree, r))
			}
		}
	}
	return blocks
}

// isReadable reports whether a file could have been read, but for the fence.
func isReadable(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return err == nil && file.Close() == nil
}

// pathsIn returns the words of a line that hold a slash.
func pathsIn(line string) []string {
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t'\"`‘’:,()[]=", r) })
	return slices.DeleteFunc(words, func(word string) bool { return !strings.Contains(word, "/") })
}
