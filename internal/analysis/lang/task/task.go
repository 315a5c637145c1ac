// Package task turns the targets of a Makefile or justfile, and the scripts
// of a package.json, into the shell text that they would run. Nothing is run:
// every target counts as out of date, and what only a command could tell stays
// a command substitution. A target that does not exist has no commands.
package task

import (
	"errors"
	"strings"

	"example.com/pawl/internal/analysis/strs"
)

// Limits, far above what files written by hand need.
const (
	maxDepth = 64      // nesting of includes, variables and prerequisites
	maxWork  = 8 << 20 // bytes read and produced
)

// unknown is shell text for a value that cannot be worked out.
const unknown = "${unknown}"

// Open returns the text of a file that another one includes, by the path
// written there, and whether it could be read.
type Open func(path string) (string, bool)

// budget keeps the reading of one file within the limits.
type budget struct{ depth, work int }

// enter accounts for text, one level deeper, and reports whether to go on.
// The caller undoes it with leave either way.
func (b *budget) enter(text string) bool {
	if b.depth++; b.depth > maxDepth {
		b.work += maxWork
	}
	return b.spend(text)
}

func (b *budget) leave() { b.depth-- }

func (b *budget) spend(text string) bool {
	b.work += 16 + len(text)
	return b.work <= maxWork
}

func (b *budget) result(commands []string) ([]string, error) {
	if b.work > maxWork {
		return nil, errors.New("the task file is too large or too deeply nested to follow")
	}
	return commands, nil
}

// lines splits text into lines. One that ends in a backslash stays joined to the next.
func lines(text string) []string {
	text = strs.Clean(text)
	var all []string
	start := 0
	for i := range len(text) {
		if text[i] == '\n' && (i == 0 || text[i-1] != '\\') {
			all, start = append(all, text[start:i]), i+1
		}
	}
	return append(all, text[start:])
}

// indexOutside returns the index of the first of chars that is not inside
// brackets or any of quotes, or -1.
func indexOutside(s, chars, quotes string) int {
	depth, quote := 0, byte(0)
	for i := range len(s) {
		switch c := s[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case depth == 0 && strings.IndexByte(chars, c) >= 0:
			return i
		case strings.IndexByte(quotes, c) >= 0:
			quote = c
		case c == '(' || c == '{':
			depth++
		case c == ')' || c == '}':
			depth = max(depth-1, 0)
		}
	}
	return -1
}

// cutOutside slices s around what indexOutside finds.
func cutOutside(s, chars, quotes string) (before, after string, found bool) {
	if i := indexOutside(s, chars, quotes); i >= 0 {
		return s[:i], s[i+1:], true
	}
	return s, "", false
}

func firstWord(s string) (first, rest string) {
	s = strings.TrimSpace(s)
	if i := strings.IndexAny(s, " \t"); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}
