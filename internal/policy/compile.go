package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.com/pawl/internal/condition"
	"example.com/pawl/internal/tomltree"
)

// Compile lays the sources over the built-in rules. Its error joins an [*Error]
// for each fault, up to a screenful.
func Compile(sources []Source, trusted Trusted) (*Policy, error) {
	p := &Policy{Sources: sources}
	ids := make(map[scopedID]position)
	var faults []error
	for i := range sources {
		f := file{Source: &sources[i], policy: p, trusted: trusted, ids: ids}
		privileges, untrusted := len(p.Privileges), len(p.Untrusted)
		f.compile()
		faults = append(faults, f.faults...)
		sortByLine(p.Privileges[privileges:])
		sortByLine(p.Untrusted[untrusted:])
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return p, nil
}

// sortByLine orders the privileges of one file, whose sources differ only in a number.
func sortByLine(privileges []Privilege) {
	slices.SortStableFunc(privileges, func(a, b Privilege) int {
		return cmp.Or(len(a.Source)-len(b.Source), cmp.Compare(a.Source, b.Source))
	})
}

// An id names an entry's totals and notes, so it must be unique among the files
// that share a scope.
type scopedID struct {
	layer     Layer
	scope, id string
}

type position struct {
	source *Source
	line   int
}

const maxFaults = 20

// A file is the state of compiling one source.
type file struct {
	*Source
	policy  *Policy
	trusted Trusted

	root   *tomltree.Table
	budget condition.Budget
	ids    map[scopedID]position // of all files so far
	faults []error
}

func (f *file) failf(line int, format string, args ...any) {
	if len(f.faults) < maxFaults {
		f.faults = append(f.faults, &Error{Path: f.Path, Line: line, Message: fmt.Sprintf(format, args...)})
	}
}

func (f *file) compile() {
	if bytes.HasPrefix(f.Text, []byte{0xff, 0xfe}) || bytes.HasPrefix(f.Text, []byte{0xfe, 0xff}) {
		f.failf(1, "the file is saved as UTF-16; TOML must be saved as UTF-8")
		return
	}
	var err error
	f.root, err = tomltree.Parse(f.Text)
	if syntax, ok := errors.AsType[*tomltree.Error](err); ok {
		f.failf(syntax.Line, "%s", syntax.Message)
		return
	}
	f.readOptions()
	for _, e := range f.root.Entries {
		switch section := findSection(e.Key); {
		case findKey([][]Key{OptionKeys}, e.Key) != nil:
		case section == nil:
			known := append(sectionNames(), keyNames([][]Key{OptionKeys})...)
			f.failf(e.Line, "unknown section %q%s", e.Key, suggest(e.Key, known))
		case section.Single && e.Kind != tomltree.TableKind:
			f.failf(e.Line, "write [%s], in single brackets", e.Key)
		case !section.Single && e.Kind != tomltree.Array:
			f.failf(e.Line, "write [[%s]], in double brackets", e.Key)
		default:
			f.policy.entries = slices.Grow(f.policy.entries, len(e.Items))
			for _, item := range e.List() {
				f.compileEntry(section, item)
			}
		}
	}
}

func (f *file) compileEntry(section *Section, v tomltree.Value) {
	if v.Kind != tomltree.TableKind {
		f.failf(v.Line, "each %s must be a table", section.Name)
		return
	}
	t := table{v.Table, f, section.Name}
	if section.Keys != nil && !t.conforms(section.Keys) {
		return
	}
	t.claimID()
	t.read()
}

func (t table) claimID() {
	f := t.file
	key := scopedID{f.Layer, f.Scope, t.text("id")}
	switch first, taken := f.ids[key]; {
	case key.id == "":
	case !taken:
		f.ids[key] = position{f.Source, t.Line}
	case first.source == f.Source:
		t.failf("id", "the id %q is already used on line %d", key.id, first.line)
	default:
		t.failf("id", "the id %q is already used at %s:%d", key.id, first.source.Path, first.line)
	}
}

// read adds an entry that conforms to its section.
func (t table) read() {
	switch t.section {
	case "rule":
		t.addRule()
	case "limit":
		t.addLimit()
	case "budget":
		t.addBudget()
	case "duplicate":
		t.addDuplicate()
	case "fact":
		t.addFact()
	case "rewrite":
		t.addRewrite()
	case "exception":
		t.addException()
	case "program":
		t.addProgram()
	case "packs":
		t.addSettings("")
	case "fence":
		t.addFence()
	case "audit":
		t.addAudit()
	case "undo":
		t.addUndo()
	case "prompt":
		t.addPrompt()
	case "context":
		t.addContext()
	case "before_stop":
		t.addCheck()
	case "format":
		t.addFormat()
	case "notify":
		t.addNotice()
	}
}
