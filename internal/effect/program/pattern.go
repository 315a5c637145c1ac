package program

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"example.com/pawl/internal/packs"
)

// Match says how surely a pattern matches.
type Match uint8

// The degrees of a match, from least to most.
const (
	No    Match = iota
	Maybe       // some value of what is unknown would match
	Yes
)

// anyProgram is the key of the patterns whose program is a wildcard.
const anyProgram = "*"

// splitPattern splits a pattern at blanks outside quotes, into the variables
// that it starts with and its other words. Backslashes are left for [Wild].
func splitPattern(pattern string) (env, words []string, err error) {
	if !strings.ContainsAny(pattern, `'"\`) {
		words = strings.FieldsFunc(pattern, isBlank)
	} else if words, err = splitQuoted(pattern); err != nil {
		return nil, nil, err
	}
	n := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	if n < 0 {
		return nil, nil, errors.New("names no program")
	}
	return words[:n], words[n:], nil
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' || r == '\r' || r == '\n' }

func splitQuoted(pattern string) ([]string, error) {
	var (
		words []string
		word  []byte
		quote byte
	)
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && i+1 < len(pattern):
			word = append(word, c, pattern[i+1])
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote, word = c, append([]byte{}, word...)
		case quote != 0 || !isBlank(rune(c)):
			word = append(word, c)
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	if quote != 0 {
		return nil, errors.New("has a quote that is never closed")
	}
	if word != nil {
		words = append(words, string(word))
	}
	return words, nil
}

// CheckPattern returns what is wrong with a pattern, as the end of a sentence.
func CheckPattern(pattern string) error {
	_, words, err := splitPattern(pattern)
	if slices.ContainsFunc(words, func(w string) bool { return w == "|" || w == "&&" || w == "||" || w == ";" }) {
		return errors.New("holds more than one command; give each its own pattern")
	}
	return err
}

// Quote returns the word of a pattern that matches just this text, with any
// text in place of its holes.
func Quote(text string) string {
	if text != "" && !strings.ContainsAny(text, " \t\r\n'\"\\*|;&"+Hole) {
		return text
	}
	var b strings.Builder
	for i := range len(text) {
		switch c := text[i]; c {
		case Hole[0]:
			b.WriteByte('*')
		case '\\', '*', '|', '\'', ';', '&':
			b.WriteByte('\\')
			fallthrough
		default:
			b.WriteByte(c)
		}
	}
	if text == "" || strings.ContainsAny(text, " \t\r\n\"") {
		return "'" + b.String() + "'"
	}
	return b.String()
}

// PatternKeys returns the keys under which a pattern's file is indexed. A file
// that does not describe the program is needed only for the subcommand.
func PatternKeys(pattern string, described []string) []string {
	_, words, err := splitPattern(pattern)
	if err != nil {
		return nil
	}
	var keys []string
	for name := range strings.SplitSeq(words[0], "|") {
		switch stem, _, dotted := strings.Cut(name, "."); {
		case dotted && !strings.Contains(stem, "*"):
			keys = append(keys, stem)
		case strings.Contains(name, "*"):
			keys = append(keys, anyProgram)
		case len(words) == 1 || words[1][0] == '-' || strings.Contains(words[1], "*"),
			slices.Contains(described, name):
			keys = append(keys, strings.ToLower(name))
		default:
			for command := range strings.SplitSeq(words[1], "|") {
				keys = append(keys, strings.ToLower(name+" "+command))
			}
		}
	}
	return keys
}

// AppendKeys appends the keys of the files whose patterns may match the line.
func (l *Line) AppendKeys(keys []string) []string {
	keys = append(keys, anyProgram)
	spellings := [][]Arg{l.Operands, l.typed}
	if slices.Equal(l.Operands, l.typed) {
		spellings = spellings[:1]
	}
	for _, name := range slices.Compact([]string{l.Name, Base(l.Words[0])}) {
		name, _, _ = strings.Cut(strings.ToLower(name), ".")
		keys = append(keys, name)
		for _, operands := range spellings {
			for _, operand := range operands {
				if len(operand.Text) < 64 {
					keys = append(keys, name+" "+strings.ToLower(operand.Text))
				}
				if !operand.Loose {
					break
				}
			}
		}
	}
	return keys
}

// Match matches the line against a pattern. A strict match leaves no doubt: it
// guesses at no option's value, and takes no other program of the same name.
func (l *Line) Match(pattern string, strict bool) Match {
	return l.match(pattern, matcher{strict: strict})
}

// Resembles is a lenient [Line.Match] that also answers Maybe where a short option
// and a long one start with the same letter, and no description knows either.
func (l *Line) Resembles(pattern string) Match { return l.match(pattern, matcher{initials: true}) }

func (l *Line) match(pattern string, m matcher) Match {
	first, _, _ := strings.Cut(pattern, " ")
	if len(l.Env) == 0 && strings.Contains(first, "=") && !strings.ContainsFunc(first, isBlank) {
		return No
	}
	if first == "" || strings.ContainsFunc(first, needsSplitting) {
		_, words, err := splitPattern(pattern)
		if err != nil {
			return No
		}
		first = words[0]
	}
	name, ok := l.calledBy(first, m.strict)
	if !ok {
		return No
	}
	p := l.readPattern(pattern, name)
	if p == nil {
		return No
	}
	if p.joined != nil {
		return max(l.matchLine(p, m), l.matchLine(p.joined, m))
	}
	return l.matchLine(p, m)
}

func (l *Line) matchLine(p *Line, m matcher) Match {
	for _, wanted := range p.Env {
		variable, value, _ := strings.Cut(wanted, "=")
		if !slices.ContainsFunc(l.Env, func(set string) bool {
			name, text, _ := strings.Cut(set, "=")
			return Wild(variable, name) && Wild(value, text)
		}) {
			return No
		}
	}
	m.fold, m.free, m.dir = l.styled("fold"), -1, l.Dir
	result := Yes
	for _, wanted := range p.Options {
		if result = min(result, m.option(wanted, l.Options)); result == No {
			return No
		}
	}
	if !m.strict && l.Is("unordered") {
		m.free = len(l.Operands) - len(l.Rest())
	}
	operands := max(m.operands(p.Operands, l.Operands), m.operands(p.typed, l.typed))
	if operands != Yes {
		if other := l.otherSpelling(); other != nil {
			operands = max(operands, m.operands(p.Operands, other))
		}
	}
	result = min(result, operands)
	if result != No && !m.strict && l.Rehearses() && !p.Rehearses() {
		return No
	}
	return result
}

// needsSplitting reports whether a character keeps the text before a pattern's
// first space from being its program.
func needsSplitting(r rune) bool { return r == '=' || r == '\'' || r == '"' || r == '\\' || isBlank(r) }

// maxPatterns bounds the patterns that are kept parsed.
const maxPatterns = 4096

var patterns struct {
	sync.RWMutex
	lines map[patternKey]*Line
}

type patternKey struct {
	packs         packs.Set
	pattern, name string
}

// readPattern parses a pattern as the named program would. It returns nil for
// one that is malformed.
func (l *Line) readPattern(pattern, name string) *Line {
	key := patternKey{l.packs, pattern, name}
	patterns.RLock()
	line := patterns.lines[key]
	patterns.RUnlock()
	if line != nil {
		return line
	}
	env, words, err := splitPattern(pattern)
	if err != nil {
		return nil
	}
	key.name = strings.Clone(name) // not to keep a whole command alive
	words[0] = key.name
	line = parse(l.packs, words, true)
	line.Env = env
	if joined := line.joinValues(); len(joined) < len(words) {
		line.joined = parse(l.packs, joined, true)
		line.joined.Env = env
	}
	patterns.Lock()
	defer patterns.Unlock()
	if patterns.lines == nil || len(patterns.lines) >= maxPatterns {
		patterns.lines = map[patternKey]*Line{}
	}
	patterns.lines[key] = line
	return line
}

// joinValues returns a pattern's words with NAME=VALUE for each operand that follows an undeclared option.
func (l *Line) joinValues() []string {
	var words []string
	for i, word := range l.Words {
		isOperand := strings.Trim(word, "*") != "" && !strings.HasPrefix(word, "-")
		if i > 1 && isOperand && (&parser{Line: l, pattern: true}).undeclared(l.Words[i-1]) {
			words[len(words)-1] += "=" + word
		} else {
			words = append(words, word)
		}
	}
	return words
}

// calledBy returns the name of the line's program that a pattern's first word matches.
func (l *Line) calledBy(pattern string, strict bool) (string, bool) {
	typed := l.Words[0]
	name := Base(typed)
	switch {
	case strings.Contains(pattern, "/"):
		typed = strings.TrimPrefix(typed, "./")
		pattern = strings.TrimPrefix(pattern, "./")
		return name, Wild(pattern, typed) || !strict && Wild("*/"+pattern, typed)
	case strict && name != typed && !strings.HasPrefix(typed, "/usr/bin/"+name) &&
		!strings.HasPrefix(typed, "/bin/"+name):
		return name, pattern == "*"
	case Wild(pattern, name):
		return name, true
	}
	return l.Name, Wild(pattern, l.Name)
}

type matcher struct {
	fold, strict bool
	initials     bool   // -f may be --force
	free         int    // the position from which operands come in any order, or -1
	dir          string // what relative paths start from, or ""
}

func (m matcher) word(pattern, text string) Match {
	if m.fold {
		pattern, text = strings.ToLower(pattern), strings.ToLower(text)
	}
	switch {
	case m.strict && climbs(text) && !climbs(pattern) && pattern != "*":
		// src/* does not vouch for src/../../etc.
		if m.samePath(pattern, text) {
			return Yes
		}
	case Wild(pattern, text) || m.samePath(pattern, text):
		return Yes
	case CouldBe(pattern, text):
		return Maybe
	}
	return No
}

// operands matches the patterns against the start of args. It keeps the best
// match for each number of arguments consumed, so the work is the product of
// the two lengths.
func (m matcher) operands(wanted, args []Arg) Match {
	both := append(make([]Match, 0, 32), make([]Match, 2*(len(args)+1))...) // on the stack if it fits
	best, next := both[:len(args)+1], both[len(args)+1:]
	best[0] = Yes
	roving := false // an unknown word says little where the pattern could land anywhere
	for i, pattern := range wanted {
		skipAll := pattern.Text == "**"
		roving = roving || skipAll
		clear(next)
		for j, arg := range args {
			if skipAll || arg.Loose && !m.strict || m.free >= 0 && j >= m.free {
				best[j+1] = max(best[j+1], best[j])
			}
			if skipAll || best[j] == No {
				continue
			}
			if word := m.word(pattern.Text, arg.Text); word == Yes || i > 0 && !roving && !arg.Loose {
				next[j+1] = min(best[j], word)
			}
		}
		if !skipAll {
			best, next = next, best
		}
	}
	return slices.Max(best)
}

func (m matcher) option(wanted Option, options []Option) Match {
	result := No
	for _, o := range options {
		named := false
		for name := range strings.SplitSeq(o.Names, "|") {
			named = named || Wild(wanted.Names, name)
		}
		switch {
		case !named && m.initials && shareInitial(wanted, o):
			result = max(result, Maybe)
		case !named:
		case wanted.Valued:
			result = max(result, m.word(wanted.Value.Text, o.Value.Text))
		case !o.off():
			return Yes
		}
	}
	return result
}
