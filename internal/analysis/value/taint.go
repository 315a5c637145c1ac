package value

import (
	"slices"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/paths"
)

// MaxTaints is how many plain files a value remembers that it came from.
const MaxTaints = 64

// A Taint is where some of a value came from.
type Taint struct {
	Kind   effect.Source
	Name   string // of a variable, a command or a URL
	File   effect.File
	Secret bool
	Mixed  bool // settings, of which the secret ones are told by their names
	Buried bool // behind a program that is not known to show its input
	// Stored is set once what was read from a file has come to rest, in a variable or another
	// file. Until then a redirection to that file empties it before it is read.
	Stored bool
}

// IsSecret reports whether a taint is that of a secret.
func IsSecret(t Taint) bool { return t.Secret }

// IsSecretAfter returns a test for the secrets that are cut off if each line is cut at the first = or colon.
// A key or a .netrc is not, as its lines have no such mark.
func IsSecretAfter(mark string) func(Taint) bool {
	return func(t Taint) bool {
		switch {
		case !t.Secret || t.Kind != effect.FromFile:
			return t.Secret
		case mark == "=":
			return paths.Assignments.Has(t.File.Path) || paths.Assignments.Has(t.File.Named)
		}
		return mark == ":" && (paths.Mappings.Has(t.File.Path) || paths.Mappings.Has(t.File.Named))
	}
}

// Merge returns the taints of both lists.
func Merge(a, b []Taint) []Taint {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, t := range b {
		limit := MaxTaints
		if t.Secret || t.Kind == FromNetwork || t.Kind == fromLines {
			limit *= 2
		}
		if len(a) < limit && !slices.Contains(a, t) {
			a = append(a, t)
		}
	}
	return a
}

// The kinds of taint that are no kinds of secret.
const (
	FromSearch  effect.Source = "search"  // a name that find came upon, and nobody asked for
	FromOperand effect.Source = "operand" // what may be a file that an unknown program read
	fromGuess   effect.Source = "guess"   // likely, but too unsure to decide a condition
	fromLines   effect.Source = "lines"   // only some of its lines may be there, in any order
	FromOneLine effect.Source = "line"    // a line that stands for what a selection may have left
	fromFailure effect.Source = "failure" // the status of a command that failed
	FromCommit  effect.Source = "commit"  // an archive of the file or folder as it is committed
	FromCopy    effect.Source = "copy"    // all of the file that has its name for a key
	FromChanges effect.Source = "changes" // the difference between a commit and the file or folder
	FromQuery   effect.Source = "query"   // the rows that the SQL in its name selects
	FromNetwork effect.Source = "network"
)

// IsBeingRead reports whether the taint is that of a file whose content is still on its way.
func (t Taint) IsBeingRead() bool { return t.File.Named != "" && !t.Stored }

// IsPatch reports whether a taint is that of the output of git diff.
func IsPatch(t Taint) bool { return t.Kind == FromChanges }

// SavesAFile reports whether the taint makes what has it a backup of a file, or of its changes.
func (t Taint) SavesAFile() bool { return t.Kind == FromCopy || t.Kind == FromChanges }

// includes reports whether a list has each taint of another.
func includes(list, others []Taint) bool {
	return !slices.ContainsFunc(others, func(t Taint) bool { return !slices.Contains(list, t) })
}
