package analysis_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/packs"
	"example.com/pawl/internal/tomltree"
)

// TestAnyArguments gives each described command its own options and odd
// operands in random order, which byte-wise fuzzing seldom arrives at.
func TestAnyArguments(t *testing.T) {
	t.Parallel()
	const tries = 25
	w := local(scene.Build(t))
	r := rand.New(rand.NewPCG(3, 4))
	odd := strings.Fields(`'' - -- . / ~ : = @ {} + ';' '(' ! -exec -name :::
		$X "$X/a" a:b a=b @a src .env HEAD 1 x://y * <(a)`)
	try := func(prefix string, tables ...*tomltree.Table) {
		words := slices.Clone(odd)
		for _, table := range tables {
			words = append(words, strings.FieldsFunc(table.Get("options").Text,
				func(r rune) bool { return strings.ContainsRune(" \n|=?", r) })...)
		}
		for range tries {
			parts := []string{prefix}
			for range r.IntN(5) {
				parts = append(parts, words[r.IntN(len(words))])
			}
			command := strings.Join(parts, " ")
			func() {
				defer func() {
					if cause := recover(); cause != nil {
						t.Errorf("%s: %v", command, cause)
					}
				}()
				analyze(w, "rm $(echo a | "+command+")")
				analyze(blind, command)
			}()
		}
	}
	for builtin := range strings.FieldsSeq(`cd pushd popd test [ set shift unset getopts read mapfile eval source
		trap exec command alias export`) {
		try(builtin)
	}
	for _, f := range packs.All() {
		for _, p := range f.Tree.Get("program").Items {
			name := p.Table.Get("name").List()[0].Text
			try(name, p.Table)
			for _, c := range p.Table.Get("command").Items {
				names := slices.Concat(c.Table.Get("name").Strings(), c.Table.Get("names").Strings(), []string{""})
				try(name+" "+names[0], p.Table, c.Table)
			}
		}
	}
}
