package shell

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// parse reads code in the shell's dialect or, failing that, in the other. After an error
// it returns the statements before it, which a shell would run. The same text always
// gives the same statements, so that a function which a loop defines stays one function.
func (sh *shell) parse(code string) []*syntax.Stmt {
	if stmts, ok := sh.parsed[code]; ok {
		return stmts
	}
	stmts, err := parseAs(sh.zsh, code)
	if err != nil {
		other, otherErr := parseAs(!sh.zsh, code)
		if otherErr != nil && slices.Contains(sh.inherits, value.Taint{Kind: value.FromOneLine}) {
			return stmts // the whole text is followed too
		}
		if otherErr != nil {
			sh.proc.Unknown(effect.CauseSyntax, "run shell code that cannot be parsed ("+err.Error()+")")
			return stmts
		}
		sh.isZsh()
		stmts = other
	}
	if sh.nesting > 0 {
		if sh.parsed == nil {
			sh.parsed = map[string][]*syntax.Stmt{}
		}
		sh.parsed[code] = stmts
	}
	return stmts
}

var parsers sync.Pool

func parseAs(zsh bool, code string) ([]*syntax.Stmt, error) {
	code = strings.ToValidUTF8(strings.TrimPrefix(code, "\ufeff"), "\uFFFD")
	parser, ok := parsers.Get().(*syntax.Parser)
	if !ok {
		parser = syntax.NewParser()
	}
	language := syntax.LangBash
	if zsh {
		language = syntax.LangZsh
	}
	syntax.Variant(language)(parser)
	file, err := parser.Parse(strings.NewReader(value.Mark(code)), "")
	parsers.Put(parser)
	switch {
	case err == nil:
		return file.Stmts, nil
	case file == nil || len(file.Stmts) == 0:
		return nil, err
	}
	return file.Stmts[:len(file.Stmts)-1], err // the last may be half built
}
