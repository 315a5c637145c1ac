package session

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/pawl/internal/effect"
)

// CreatedFiles records the files that a session's calls created. Deleting one of
// them loses no work.
//
// Each line of its journal is a mark, a tab and a path. While a call may be
// creating or deleting the file, the mark is that call's id. The call's result
// then adds a line that marks the file as own or foreign.
type CreatedFiles struct {
	journal journal
	marks   func() map[string]lastMarks
}

const (
	own     = "+" // the agent created the file
	foreign = "-" // it did not create the path, nor anything that was then below it
)

// lastMarks holds the numbers of the last lines that marked a path, or zero.
type lastMarks struct{ own, foreign int }

// pendingWindow is how far back a result looks for what its call announced.
const pendingWindow = 2 << 20

// Created returns the session's created files. They are read at most once, and
// only if they are asked about.
func (s Session) Created() CreatedFiles {
	var j journal
	if s.State != "" && s.ID != "" {
		sum := sha256.Sum256([]byte(s.ID))
		j = journal(filepath.Join(s.State, createdFolder, "v1-"+hex.EncodeToString(sum[:12])))
	}
	return CreatedFiles{j, sync.OnceValue(func() map[string]lastMarks { return readMarks(j) })}
}

func readMarks(j journal) map[string]lastMarks {
	marks := make(map[string]lastMarks)
	number := 0
	for line := range strings.SplitSeq(j.read(wholeJournal, wholeJournal), "\n") {
		number++
		switch mark, path, _ := strings.Cut(line, "\t"); mark {
		case own:
			marks[path] = lastMarks{number, marks[path].foreign}
		case foreign:
			marks[path] = lastMarks{marks[path].own, number}
		}
	}
	return marks
}

// Has reports whether the agent created the file.
func (c CreatedFiles) Has(path string) bool {
	marks := c.marks()
	created := marks[path].own
	for marks[path].foreign < created {
		parent := filepath.Dir(path)
		if parent == path {
			return true
		}
		path = parent
	}
	return false
}

// Expect notes the files that a call is about to create or delete.
func (c CreatedFiles) Expect(callID string, effects []effect.Effect) {
	if c.journal == "" {
		return
	}
	// If the call moves a person's file, whatever it writes may be the last copy.
	movesForeign := slices.ContainsFunc(effects, func(e effect.Effect) bool {
		return e.Salvaged && !c.Has(e.Local())
	})
	var lines strings.Builder
	for i := range effects {
		e := &effects[i]
		var mark string
		switch {
		case movesForeign && (e.Kind == effect.Writes || e.Kind == effect.Deletes):
			mark = foreign
		case e.Creates, e.Kind == effect.Deletes && c.Has(e.Local()):
			mark = callID
		default:
			continue
		}
		if path := e.Local(); mark != "" && path != "" && !strings.ContainsAny(mark+path, "\t\r\n") {
			lines.WriteString(mark + "\t" + path + "\n")
		}
	}
	c.journal.append(lines.String())
}

// Confirm looks at which of the expected files a call has left. A call that
// failed may have made its files first.
func (c CreatedFiles) Confirm(callID string) {
	var lines strings.Builder
	paths := c.journal.find(callID+"\t", pendingWindow)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		mark := own
		if _, err := os.Lstat(path); err != nil {
			mark = foreign
		}
		lines.WriteString(mark + "\t" + path + "\n")
	}
	c.journal.append(lines.String())
}
