// Package secret finds credentials in text and replaces them with placeholders.
//
// A secret is known by its shape (shapes.go), by the name that it is given
// (named.go), or because one of the project's secret files holds it
// (project.go). The last two are guesses, which do not apply to a value that
// the project's tracked files hold too (tracked.go).
//
// The package runs on every tool call, so it compiles nothing and builds nothing
// until it is used, and each of its scans is linear in the text.
package secret

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	placeholderStart = "[pawl:redacted:"
	maxLabel         = 64

	// maxSecret is the length of the longest secret that is sure to be found whole.
	maxSecret = 16 << 10

	// MinKey is the length below which the key of an object is taken for a name.
	MinKey = 12
)

// A Redactor replaces secrets with placeholders such as
// "[pawl:redacted:LABEL]". The zero value knows secrets by their shapes and
// names, and leaves ordinary source code alone. It is safe for concurrent use.
type Redactor struct {
	project *project
	strict  bool
}

// ForProject returns a redactor that also knows the values in the secret files
// anywhere under the first folder, and directly in the others. It reads them
// when first used, and again once they may be stale.
func ForProject(folders ...string) Redactor {
	return Redactor{project: &project{folders: folders}}
}

// CacheIn lets a project's redactor keep the paths of the secret files in a
// directory, so that the next process need not search for them. No secret is
// stored there, and only a [Redactor.Strict] one writes to it, so that a dry run,
// which records nothing, leaves no trace. Call it before the redactor is used.
func (r Redactor) CacheIn(dir string) { r.project.cache = dir }

// Strict returns a redactor for records, which nobody writes back to a file. It
// also hides card numbers, and whatever a flag, variable or header names as a
// secret.
func (r Redactor) Strict() Redactor {
	r.strict = true
	return r
}

// Find names the first secret in a text: its kind, such as "github-token", or
// the variable that holds it. Verdicts rest on it, so it guesses less than
// [Redactor.Text] does.
func (r Redactor) Find(text string) (label string, found bool) {
	var spans []span
	r.run(func(p *pass) {
		p.sure = true
		spans = p.find(text)
	})
	if len(spans) == 0 {
		return "", false
	}
	return spans[0].label, true
}

// Text returns the text with its secrets replaced.
func (r Redactor) Text(text string) string { return r.Head(text, len(text)) }

// Head is [Redactor.Text] for the first n bytes of a text, less a character
// that they would split. A secret that the cut runs through is still replaced.
func (r Redactor) Head(text string, n int) string {
	n = min(n, len(text))
	for n > 0 && n < len(text) && !utf8.RuneStart(text[n]) {
		n--
	}
	var spans []span
	r.run(func(p *pass) {
		end := n
		if n < len(text) {
			// Any secret but a project's own value is recognised by its beginning.
			const beginning = 1 << 10
			end = min(len(text), n+beginning+p.values(text[:min(len(text), n+beginning)]).longest)
		}
		spans = p.find(text[:end])
	})
	return hide(text[:n], 0, spans)
}

// A pass goes once over a text, or over the strings of a JSON value.
type pass struct {
	Redactor
	sure    bool            // leave out what only a field's name suggests
	known   *needles        // the project's values, once they are needed
	reach   reach           // of those values
	guesses []string        // what was hidden on a guess
	tracked map[string]bool // the guesses that proved to be no secrets
	hidden  []Hidden
}

// run makes a pass and, if it hid values that tracked files hold, a second one
// that spares them. Git is thus asked once, and only when something was found.
func (r Redactor) run(f func(*pass)) {
	first := pass{Redactor: r}
	f(&first)
	switch {
	case r.project == nil:
	case r.strict:
		r.project.saveCatalog()
	case len(first.guesses) > 0:
		if tracked := r.project.tracked(first.guesses); len(tracked) > 0 {
			f(&pass{Redactor: r, known: first.known, reach: first.reach, tracked: tracked})
		}
	}
}

// spares reports whether a value that is guessed to be a secret is none after all.
func (p *pass) spares(value string) bool {
	if len(p.guesses) < maxGuesses && !p.strict && !slices.Contains(p.guesses, value) {
		p.guesses = append(p.guesses, value)
	}
	return p.tracked[value]
}

// values returns the values of the project's secret files that a text may hold.
// A record is made of every call, so a short one of plain words, as most commands
// are, is spared the reading of the files in other folders.
func (p *pass) values(text string) *needles {
	const short = 1 << 10 // past this, reading those files is usually quicker than checking each word
	if p.project == nil {
		return &noNeedles
	}
	wanted := currentFiles
	if p.strict {
		wanted = listedFiles
		if p.reach < wanted && len(text) <= short && isPlainText(text) {
			wanted = nearFiles
		}
	}
	if p.reach < wanted {
		p.known, p.reach = p.project.values(wanted), wanted
	}
	return p.known
}

// find returns the secrets of a text in order. They may overlap.
func (p *pass) find(text string) []span {
	if strings.Contains(text, escapeStart) {
		return p.findColoured(text)
	}
	return p.findPlain(text)
}

func (p *pass) findPlain(text string) []span {
	if len(text) < minNeedle {
		return nil
	}
	s := scan{text: text, strict: p.strict, sure: p.sure}
	s.tokens()
	s.privateKeys()
	s.searchResults()
	if p.strict {
		s.cards()
	}
	certain := len(s.spans)
	s.arguments()
	s.urlPasswords()
	s.driverPasswords()
	s.webKeys()
	s.namedValues()
	s.bearerTokens()
	s.kubernetesSecrets()
	p.values(text).search(&s)
	guessed := slices.DeleteFunc(s.spans[certain:], func(g span) bool { return p.spares(text[g.start:g.end]) })
	spans := s.spans[:certain+len(guessed)]
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	return spans
}

// A span is the place of one secret in a text.
type span struct {
	start, end int
	label      string
}

// A scan collects the secrets of one text.
type scan struct {
	text         string
	strict, sure bool
	spans        []span
	innocent     [16]string // words that proved to be no secret's name, and that may well recur
	tableEnd     int        // of the last table that was read
}

func (s *scan) add(start, end int, label string) {
	s.spans = append(s.spans, span{start, end, label})
}

// hide replaces the spans, which are in order, in a piece of their text that
// starts at offset.
func hide(piece string, offset int, spans []span) string {
	var out []byte
	done := 0
	for _, s := range spans {
		start, end := s.start-offset, s.end-offset
		if start >= len(piece) {
			break
		}
		if end <= done {
			continue
		}
		if start >= done || out == nil {
			out = append(out, piece[done:max(start, done)]...)
			out = append(out, placeholder(s.label)...)
		}
		done = min(end, len(piece))
	}
	if out == nil {
		return piece
	}
	return string(append(out, piece[done:]...))
}

func placeholder(label string) string {
	label = strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && is(byte(r), word) {
			return r
		}
		return '_'
	}, label)
	return placeholderStart + label[:min(len(label), maxLabel)] + "]"
}

// HasPlaceholder reports whether a text holds a placeholder, which would
// destroy the secret that it stands for if it were written to a file.
func HasPlaceholder(text string) bool {
	for {
		_, rest, ok := strings.Cut(text, placeholderStart)
		if !ok {
			return false
		}
		if end := skip(rest, 0, word); end > 0 && strings.HasPrefix(rest[end:], "]") {
			return true
		}
		text = rest
	}
}
