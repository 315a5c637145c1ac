package undo

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/codec"
	"example.com/pawl/internal/undo/tree"
)

// A Call says whose changes a step holds.
type Call struct {
	Project string
	Agent   string
	Session string
	ID      string // the client's, which is unique in the session
	Tool    string
	Summary string // its command or path, with secrets redacted
}

func (c *Call) fields() []*string {
	return []*string{&c.Project, &c.Agent, &c.Session, &c.ID, &c.Tool, &c.Summary}
}

func (c *Call) encode(w *codec.Writer) {
	for _, field := range c.fields() {
		w.Text(*field)
	}
}

func (c *Call) decode(r *codec.Reader) {
	for _, field := range c.fields() {
		*field = r.Text()
	}
}

// StepKind says what a step is about.
type StepKind uint8

// The kinds.
const (
	// Called holds what a call changed.
	Called StepKind = iota
	// Lingered holds what changed after a call had ended, while a process that it had started was running.
	Lingered
	// Unfinished holds what changed after a call began whose end was never reported.
	Unfinished
	// Restored holds what a restore was about to change.
	Restored
	// Completed follows a restore that did all it could, and lists the steps that it undid.
	Completed
	// Pruned holds git objects that have gone. A ref that is put back may need them.
	Pruned
	// Prompted marks the start of a turn.
	Prompted
)

// A Step is one entry of the journal.
type Step struct {
	Kind StepKind
	Call
	Record       int64     // the number of its record in the audit trail, or 0 if it has none
	Began, Ended time.Time // no two steps end at the same moment, so Ended identifies one
	// Exact says that only the call's own targets were looked at.
	Exact bool

	Changes []tree.Change // sorted by path
	// Doubtful are the paths, sorted, that someone else may have changed while the call was open.
	Doubtful []string
	Refs     []RefChange
	Undid    []time.Time // the Ended of each step that was undone

	// Surprises are the changes that are certainly the call's, and that its scope did
	// not announce. Only a [Recorder] is shown them.
	Surprises Surprises
}

// ByAgent reports whether the step holds a tool call's changes.
func (s *Step) ByAgent() bool { return s.Kind <= Unfinished }

// Supersedes reports whether a step holds all that a call changed, and another only
// what was seen of that before the call had ended.
func (s *Step) Supersedes(other *Step) bool {
	return s.Kind == Called && other.Kind == Unfinished && s.Began.Equal(other.Began) && s.ID == other.ID
}

// Doubts reports whether someone else may have made the change to a path.
func (s *Step) Doubts(path string) bool {
	_, found := slices.BinarySearch(s.Doubtful, path)
	return found
}

func (s *Step) encode(w *codec.Writer) {
	w.Time(s.Ended)
	w.Time(s.Began)
	w.Uint(uint64(s.Kind))
	s.Call.encode(w)
	w.Uint(uint64(s.Record))
	w.Bool(s.Exact)
	tree.EncodeChanges(w, s.Changes)
	w.Int(len(s.Doubtful))
	for _, path := range s.Doubtful {
		w.Text(path)
	}
	w.Int(len(s.Refs))
	for _, ref := range s.Refs {
		for _, field := range ref.fields() {
			w.Text(*field)
		}
	}
	w.Int(len(s.Undid))
	for _, ended := range s.Undid {
		w.Time(ended)
	}
}

// decodeStep returns nil for a step that is damaged, or that ended before since.
func decodeStep(r *codec.Reader, since time.Time) *Step {
	ended := r.Time()
	if ended.Before(since) {
		return nil
	}
	s := &Step{Ended: ended, Began: r.Time(), Kind: StepKind(r.Uint())}
	s.decode(r)
	s.Record, s.Exact, s.Changes = int64(r.Uint()), r.Bool(), tree.DecodeChanges(r)
	for range r.Count() {
		s.Doubtful = append(s.Doubtful, r.Text())
	}
	for range r.Count() {
		var ref RefChange
		for _, field := range ref.fields() {
			*field = r.Text()
		}
		s.Refs = append(s.Refs, ref)
	}
	for range r.Count() {
		s.Undid = append(s.Undid, r.Time())
	}
	if r.Err() != nil {
		return nil
	}
	return s
}

// segment returns the name of the journal's file for a moment. The names sort by time.
func segment(t time.Time) string { return t.UTC().Format("2006-01-02T15") }

// append adds a step to the journal, as of now.
func (s *Store) append(step *Step) (file string, err error) {
	step.Ended = time.Now().Round(0)
	if step.Began.IsZero() {
		step.Began = step.Ended
	}
	var w codec.Writer
	w.Frame(step.encode)
	file = s.path("journal", segment(step.Ended))
	return file, appendTo(file, w)
}

// Append adds a step to the journal, as of now, and has it written through to the
// disk. The caller must hold the store.
func (s *Store) Append(step *Step) error {
	file, err := s.append(step)
	if err != nil {
		return err
	}
	return blob.Sync(file)
}

// Steps returns the steps that have ended since a moment, the oldest first.
func (s *Store) Steps(since time.Time) ([]*Step, error) {
	segments, err := s.list("journal")
	var steps []*Step
	for _, name := range segments {
		if name < segment(since) {
			continue
		}
		file := s.path("journal", name)
		const lag = 2 * time.Second // a file's time can be so far behind the clock
		if info, err := os.Stat(file); err == nil && since.Sub(info.ModTime()) > lag {
			continue
		}
		found, readErr := readSteps(file, since)
		steps, err = append(steps, found...), cmp.Or(err, readErr)
	}
	slices.SortStableFunc(steps, func(a, b *Step) int { return a.Ended.Compare(b.Ended) })
	return steps, err
}

func readSteps(file string, since time.Time) ([]*Step, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // it has just expired
	}
	var steps []*Step
	for frame := range codec.Frames(data) {
		if step := decodeStep(frame, since); step != nil {
			steps = append(steps, step)
		}
	}
	return steps, err
}

// list returns the sorted names in one of the store's directories, which need not exist.
func (s *Store) list(dir string) ([]string, error) {
	file, err := os.OpenFile(s.path(dir), os.O_RDONLY|blob.NoWait, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

// Prompt marks the start of a turn. Nothing is stored until a call has been.
func (s *Store) Prompt(project, session string) error {
	if _, err := os.Stat(s.path("journal")); err != nil {
		return nil //nolint:nilerr // there is no earlier turn to set this one apart from
	}
	_, err := s.append(&Step{Kind: Prompted, Call: Call{Project: project, Session: session}})
	return err
}
