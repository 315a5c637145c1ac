package program

import (
	"slices"
	"strconv"
	"strings"

	"example.com/pawl/internal/packs"
	"example.com/pawl/internal/tomltree"
)

// An Arg is an operand, or the value of an option.
type Arg struct {
	Text  string
	Index int  // of the word that it is, or ends
	Loose bool // follows an undeclared option, whose value it may be
}

// An Option is one use of an option.
type Option struct {
	Names  string // every spelling: "-f|--force"
	Value  Arg
	Valued bool

	declared declaration // the zero value if no description knows the option
	guessed  bool        // Value is the next word, which may be an operand instead
}

// Is reports whether the option has the given spelling.
func (o Option) Is(name string) bool { return among(name, o.Names) }

// A Line is a parsed command line.
type Line struct {
	Words    []string // as given, the program first
	Name     string   // the program, by the name that rules know
	Command  string   // the described subcommand, such as "stash drop"
	Plain    bool     // the subcommand is one that the description calls plain
	Operands []Arg    // with the subcommand's words first
	Options  []Option
	Env      []string // NAME=value for each variable that the call sets for it
	Dir      string   // the absolute directory that it runs in, if that is known

	packs  packs.Set
	typed  []Arg // Operands before a subcommand got its usual spelling
	joined *Line // of a pattern: its reading in which undeclared options take values
	scopes []scope
	dashes int // how many operands came before "--", plus one

	mayHideOption bool  // a word that is not known stands where an option could
	doubtful      []int // the indexes of the words that follow an undeclared option, and could be its value
	valued        []int // those of them that this reading takes for values
}

// A scope is the program's table, or that of a subcommand that was named.
type scope struct {
	table *tomltree.Table
	depth int // how many operands its name takes
}

// Parse reads the words of a command, of which there is at least one, by the built-in descriptions.
func Parse(words []string) *Line { return ParseIn(packs.Set{}, words) }

// ParseIn is [Parse] with the descriptions of a given set of packs.
func ParseIn(set packs.Set, words []string) *Line { return parse(set, words, false) }

func parse(set packs.Set, words []string, pattern bool) *Line {
	l := &Line{Words: words, packs: set}
	l.parse(pattern)
	return l
}

// parse fills the line in from its words.
func (l *Line) parse(pattern bool) {
	table, name := describe(l.packs, Base(l.Words[0]))
	var implied []string
	if expansion := strings.Fields(table.Get("expands").Text); len(expansion) > 0 {
		table, name = describe(l.packs, expansion[0])
		implied = expansion[1:]
	}
	l.Name = name
	n := len(implied) + len(l.Words) - 1
	room := make([]Arg, 2*n)
	l.Operands, l.typed = room[:0:n], room[n:n]
	p := parser{Line: l, pattern: pattern}
	if table != nil {
		l.scopes = append(make([]scope, 0, 2), scope{table: table})
		p.enter(nil)
	}
	for _, word := range implied {
		p.operand(Arg{Text: word})
	}
	p.run()
	l.scopes = slices.DeleteFunc(l.scopes, func(s scope) bool { return l.rulesOut(s) || !l.hasOperands(s) })
}

// AsBuiltIn returns the line as the built-in descriptions alone read it.
func (l *Line) AsBuiltIn() *Line {
	if !l.packs.Adds(l.Name) {
		return l
	}
	line := ParseIn(packs.Set{}, l.Words)
	line.Env, line.Dir = l.Env, l.Dir
	return line
}

// rulesOut reports whether the options fail a scope's conditions.
func (l *Line) rulesOut(s scope) bool {
	with := s.table.Get("with").Text
	return with != "" && !l.Has(with) || l.Has(s.table.Get("without").Text)
}

// hasOperands reports whether the operands after a scope's name meet its condition on them.
func (l *Line) hasOperands(s scope) bool {
	patterns := s.table.Get("operands").List()
	operands := l.Operands[min(s.depth, len(l.Operands)):]
	return len(patterns) == 0 ||
		slices.ContainsFunc(patterns, func(p tomltree.Value) bool { return matchAll(strings.Fields(p.Text), operands) })
}

// matchAll reports whether the words of a pattern account for all the operands.
// Only ** matches an operand that may be the value of an option.
func matchAll(pattern []string, operands []Arg) bool {
	if len(pattern) == 0 {
		return len(operands) == 0
	}
	word, rest := pattern[0], pattern[1:]
	if word != "**" {
		return len(operands) > 0 && !operands[0].Loose && Wild(word, operands[0].Text) && matchAll(rest, operands[1:])
	}
	for skipped := range len(operands) + 1 {
		if len(rest) == 0 || matchAll(rest, operands[skipped:]) {
			return true
		}
	}
	return false
}

// IsKnown reports whether any description names the program.
func (l *Line) IsKnown() bool { return len(l.scopes) > 0 }

// Described reports whether a description explains the program's arguments. One
// that tells only that the program runs code, or acts on the world, does not.
func (l *Line) Described() bool {
	if len(l.scopes) == 0 {
		return false
	}
	own := l.scopes[0].table
	return !isSketch(own) || reachNamed(own.Get("does").Text) < RunsCode || own.Get("does").Kind == tomltree.Missing
}

// IsConventional reports whether the arguments should also be read as any unknown
// program's are. A description from a policy adds to that reading, and hides nothing.
func (l *Line) IsConventional() bool { return !l.Described() || l.packs.Adds(l.Name) }

// Has reports whether any of the options, which spaces separate, is present.
// One written as NAME=PATTERN must have such a value, and NAME!=PATTERN another.
func (l *Line) Has(options string) bool { return l.hasFor(nil, options) }

// HasOnly reports whether the line has no other options than some, which spaces separate.
func (l *Line) HasOnly(options string) bool {
	allowed := strings.Fields(options)
	return !slices.ContainsFunc(l.Options, func(o Option) bool { return !slices.ContainsFunc(allowed, o.Is) })
}

// HasUndeclared reports whether the line has an option that no description knows.
func (l *Line) HasUndeclared() bool {
	return slices.ContainsFunc(l.Options, func(o Option) bool { return o.declared.arity == undeclared })
}

// hasFor is [Line.Has] for the options that a key of a table names.
func (l *Line) hasFor(table *tomltree.Table, options string) bool {
	for wanted := range strings.FieldsSeq(options) {
		name, value, valued := strings.Cut(wanted, "=")
		name, negated := strings.CutSuffix(name, "!")
		for _, o := range l.Options {
			if o.isFor(table, name) && (valued && Wild(value, o.Value.Text) != negated || !valued && !o.off()) {
				return true
			}
		}
	}
	return false
}

// isFor reports whether the option is the one that a table means by a name. A
// table that declares the name means its own option: the -C of git commit is not
// the -C of git.
func (o Option) isFor(table *tomltree.Table, name string) bool {
	if !o.Is(name) {
		return false
	}
	if table == nil || o.declared.table == nil || o.declared.table == table {
		return true
	}
	return declared(table, name).arity == undeclared
}

// off reports whether a switch is spelled out as --name=false.
func (o Option) off() bool { return o.Value.Text == "false" && !o.guessed && o.declared.arity < one }

// Values returns the values of the options, which spaces separate, in order.
func (l *Line) Values(options string) []Arg { return l.valuesFor(nil, options) }

// valuesFor is [Line.Values] for the options that a key of a table names.
func (l *Line) valuesFor(table *tomltree.Table, options string) []Arg {
	var values []Arg
	for _, o := range l.Options {
		for name := range strings.FieldsSeq(options) {
			if o.Valued && o.isFor(table, name) {
				values = append(values, o.Value)
				break
			}
		}
	}
	return values
}

// Value returns the last value of the options, or "".
func (l *Line) Value(options string) string {
	if values := l.Values(options); len(values) > 0 {
		return values[len(values)-1].Text
	}
	return ""
}

// Rest returns the operands after the subcommand.
func (l *Line) Rest() []Arg {
	if l.Command == "" {
		return l.Operands
	}
	return l.Operands[strings.Count(l.Command, " ")+1:]
}

// CutDashes splits [Line.Rest] at "--", and reports whether there is one.
func (l *Line) CutDashes() (before, after []Arg, found bool) {
	rest := l.Rest()
	if l.dashes == 0 {
		return rest, nil, false
	}
	at := max(0, len(rest)-(len(l.typed)-l.dashes+1))
	return rest[:at], rest[at:], true
}

// Setting returns the text of a key, from the innermost table that has it.
func (l *Line) Setting(key string) string {
	for _, s := range slices.Backward(l.scopes) {
		if v := s.table.Get(key); v.Kind != tomltree.Missing {
			return v.Text
		}
	}
	return ""
}

// Is reports whether a key is true, or lists an option that is present. A
// subcommand that says false overrules its program.
func (l *Line) Is(key string) bool {
	for _, s := range slices.Backward(l.scopes) {
		if v := s.table.Get(key); v.Kind == tomltree.Bool {
			return v.IsTrue()
		} else if l.hasFor(s.table, v.Text) {
			return true
		}
	}
	return false
}

// Places returns the arguments in the places that a key lists, and whether
// standard input is one of them. A subcommand that says false has none. The list
// may be part of the line, and must not be modified.
func (l *Line) Places(key string) (args []Arg, stdin bool) {
	for _, s := range l.scopes {
		places := s.table.Get(key)
		if places.Kind == tomltree.Bool {
			args, stdin = nil, false
			continue
		}
		for place := range strings.FieldsSeq(places.Text) {
			stdin = stdin || place == "stdin"
			if found := l.place(s, place); args == nil {
				args = slices.Clip(found)
			} else {
				args = append(args, found...)
			}
		}
	}
	return args, stdin
}

func (l *Line) place(s scope, place string) []Arg {
	operands := l.Operands[min(s.depth, len(l.Operands)):]
	last := max(0, len(operands)-1)
	switch {
	case place[0] == '-':
		return l.valuesFor(s.table, place)
	case place == "last":
		return operands[last:]
	case place == "but-last":
		return operands[:last]
	case strings.HasSuffix(place, "="):
		var named []Arg
		for _, operand := range operands {
			if value, ok := strings.CutPrefix(operand.Text, place); ok {
				named = append(named, Arg{Text: value, Index: operand.Index})
			}
		}
		return named
	}
	n, onwards := position(place)
	switch {
	case n < 1 || n > len(operands):
		return nil
	case onwards:
		return operands[n-1:]
	}
	return operands[n-1 : n]
}

// position reads a place such as "2" or "2+". It gives 0 for any other.
func position(place string) (n int, onwards bool) {
	if place[0] < '1' || place[0] > '9' {
		return 0, false
	}
	digits, onwards := strings.CutSuffix(place, "+")
	n, _ = strconv.Atoi(digits) // 0 on an error
	return n, onwards
}

// Rehearses reports whether the line only asks for help or a dry run.
func (l *Line) Rehearses() bool {
	dry := l.Is("dry")
	for _, o := range l.Options { // the last one counts
		switch {
		case o.Is("--help"):
			return true
		case o.Is("--no-dry-run") || o.Is("--no-dryrun"):
			dry = false
		case (o.Is("--dry-run") || o.Is("--dryrun")) && l.Setting("dry") != "false":
			dry = !o.off() && o.Value.Text != "none" && o.Value.Text != "0"
		}
	}
	// npm and others take a flag's value from the next word too.
	isFalse := func(a Arg) bool { return a.Text == "false" && strings.HasPrefix(l.Words[max(a.Index-1, 0)], "--dry") }
	return dry && !slices.ContainsFunc(l.Operands, isFalse)
}

// With returns a copy of the line with other operands after its subcommand,
// and more options.
func (l *Line) With(operands []string, options ...string) *Line {
	c := *l
	c.Operands = slices.Clone(l.Operands[:len(l.Operands)-len(l.Rest())])
	for _, text := range operands {
		c.Operands = append(c.Operands, Arg{Text: text})
	}
	c.Options = slices.Clone(l.Options)
	for _, names := range options {
		c.Options = append(c.Options, Option{Names: names})
	}
	c.dashes = 0
	return &c
}
