// Package script finds what a Python, JavaScript, Ruby, Perl or PHP program
// plainly does to files, secrets, processes and the network, without running
// it.
//
// One tokenizer and one evaluator serve every language; tables say how each
// spells its strings and which library calls matter. The program is read once
// from top to bottom, and every branch counts as taken. What cannot be
// followed becomes an unknown value, never a guess.
package script

import (
	"errors"
	"slices"

	"example.com/pawl/internal/analysis/strs"
)

// Limits, far above what programs written by hand need.
const (
	maxDepth = 200       // nesting of brackets, blocks and expressions
	maxWork  = 4_000_000 // tokens evaluated
)

// Language is a language that [Scan] reads.
type Language uint8

// The languages. JavaScript includes TypeScript.
const (
	Python Language = iota
	JavaScript
	Ruby
	Perl
	PHP
)

// LanguageNamed returns the language whose name, in lower case, is given.
func LanguageNamed(name string) (Language, bool) {
	names := []string{Python: "python", JavaScript: "javascript", Ruby: "ruby", Perl: "perl", PHP: "php"}
	i := slices.Index(names, name)
	return Language(i), i >= 0
}

// Program is source text and what it is started with.
type Program struct {
	Language Language
	Source   string
	Path     string  // the file that holds Source; empty for inline code
	Args     []Value // the arguments after the script

	// Pasted, if not empty, marks the places in Source and Args where the
	// caller put in data that it wants followed.
	Pasted string

	// IsSet, if not nil, reports whether the caller knows that a variable is
	// set. Otherwise a variable that is read with a default has that default.
	IsSet func(variable string) bool
}

// Op is what an [Action] does.
type Op uint8

// The operations, with the fields of [Action] that each one sets.
const (
	Delete    Op = iota + 1 // Target, Recursive
	Move                    // Target is moved To
	Copy                    // Target is copied To
	Overwrite               // Target is emptied, or replaced without having been read
	Edit                    // Target is appended to, or written after it was read
	Read                    // Target is read; Print and Send say where it goes
	Print                   // Sources reach the output
	Send                    // Sources reach the URL in Target
	Connect                 // Target is a URL
	Shell                   // Target is a command line; Captured
	Exec                    // Argv is started; Captured
	Chdir                   // Target is the directory of later actions
	SQL                     // Target is SQL text; To is the database, where known
	Mongo                   // Target is a call in the Mongo shell's spelling
	Redis                   // Target is a Redis command
	RunRemote               // what was downloaded from Target is run as code
	RunInput                // standard input is run as code
	RunFile                 // the file Target is run as code
)

// Action is one thing that a program does.
type Action struct {
	Op        Op
	Target    Value
	To        Value
	Argv      []Value
	Dir       Value // where a command starts; nil for the current directory
	Sources   []Source
	Recursive bool
	Captured  bool // the command's output goes to the program and is never printed
}

// Source is where data came from: a file, a variable of the environment,
// [Program.Pasted] or, with none set, the whole environment.
type Source struct {
	File     Value
	Variable string
	Pasted   bool
}

// Scan returns the actions of p in order. It fails only when p is past a
// limit of nesting or work; text that is not a valid program yields whatever
// can be read from it.
func Scan(p Program) ([]Action, error) {
	source := strs.Clean(p.Source)
	l := lexer{syntax: syntaxOf(p.Language), src: source}
	nodes := l.program()
	if l.tooDeep {
		return nil, errors.New("the program is nested too deeply")
	}
	m := newMachine(p)
	m.run(nodes)
	if m.exhausted() {
		return nil, errors.New("the program is too complex to follow")
	}
	return m.actions, nil
}
