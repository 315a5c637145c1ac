package pathrule

import (
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

var roots = Roots{Home: "/h", Projects: []string{"/h/p", "/w[1]"}}

func every(*Rule) bool { return true }

func compile(t interface{ Fatal(...any) }, rules ...Rule) *Tree {
	tree, err := Compile(roots, rules)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// matches is the plain meaning of a glob, by doublestar.
func matches(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		for i := range len(path) + 1 {
			if i > 0 && (i == len(path) || path[i] == '/') && doublestar.MatchUnvalidated(glob, path[:i]) {
				return true
			}
		}
		return false
	})
}

func join(names *rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(names, 1, 4), func(names []string) string { return "/" + strings.Join(names, "/") })
}

func TestTheLastMatchWins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		floats := rapid.Bool().Draw(t, "floats")
		names := []string{"a", "b", "ab", "*", "a*", "?", "{a,b/a}", "[ab]"}
		if floats {
			names = append(names, "**/b")
		}
		globs := rapid.SliceOfN(join(rapid.SampledFrom(names)), 0, 2)
		rules := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Rule {
			return Rule{Paths: globs.Draw(t, "paths"), Except: globs.Draw(t, "except"), Allow: rapid.Bool().Draw(t, "allow")}
		}), 0, 5).Draw(t, "rules")
		tree, path := compile(t, rules...), join(rapid.SampledFrom(names[:3])).Draw(t, "path")

		want := false
		for _, r := range rules {
			if matches(r.Paths, path) && !matches(r.Except, path) {
				want = r.Allow
			}
		}
		if got := tree.At(path).Rule(every).Allow; got != want {
			t.Fatalf("allowed: %v", got)
		}
		// A folder that is said not to vary has no path below it that is decided otherwise.
		for i := 1; i < len(path) && !floats; i++ {
			if above := tree.At(path[:i]); path[i] == '/' && !above.Varies(every) && above.Rule(every).Allow != want {
				t.Fatalf("%s does vary", path[:i])
			}
		}
	})
}

func wantAllowed(t *testing.T, tree *Tree, paths map[string]bool) {
	t.Helper()
	for path, want := range paths {
		if got := tree.At(path).Rule(every).Allow; got != want {
			t.Errorf("%s allowed: %v", path, got)
		}
	}
}

func TestRootsCaseAndNewPaths(t *testing.T) {
	wantAllowed(t, compile(t,
		Rule{Paths: []string{".", "~/**/open", `/lit\*`}, Allow: true},
		Rule{Paths: []string{"~/new/*"}, Allow: true, OnlyNew: true},
		Rule{Paths: []string{"./key*", "./shut/**"}, Fold: true},
	), map[string]bool{
		"/h/p/a": true, "/w[1]/a": true, "/w1/a": false, "/h/P/a": false, "/h/pp": false, "/h/open": true,
		"/h/a/b/open/c": true, "/lit*": true, "/lit": false, "/h/new/a": true, "/h/new/a/b": false,
		"/h/p/KEYS": false, "/w[1]/Shut": false,
	})
	for _, glob := range []string{"relative/path", "/" + strings.Repeat("{a,b}", 11)} {
		for _, rule := range []Rule{{Paths: []string{glob}}, {Except: []string{glob}}} {
			if _, err := Compile(roots, []Rule{rule}); err == nil {
				t.Errorf("%+v compiled", rule)
			}
		}
	}
}

func TestWhatLiesBelow(t *testing.T) {
	tree := compile(t,
		Rule{Paths: []string{"/a", "/b", "/c/*/x", "/f"}, Allow: true},
		Rule{Paths: []string{"/a/x", "/f/**/x", "/e/x"}, Except: []string{"/f/free"}},
		Rule{Paths: []string{"/b/x"}, Soft: true},
		Rule{Paths: []string{"/f/late"}, Allow: true},
	)
	hard := func(r *Rule) bool { return !r.Soft }
	for path, want := range map[string][2]bool{
		"/a": {true, false}, "/b": {}, "/c": {true, false}, "/e": {}, "/f/y": {false, true}, "/f/free": {}, "/f/late": {},
	} {
		if c := tree.At(path); [2]bool{c.Varies(hard), c.Floats(hard)} != want {
			t.Errorf("%s varies: %v, floats: %v", path, c.Varies(hard), c.Floats(hard))
		}
	}
	if c := tree.At("/a"); c.HasWildcards() || !slices.Equal(c.Names(), []string{"x"}) {
		t.Errorf("/a names %q", c.Names())
	}
	if c := tree.At("/c"); !c.HasWildcards() || c.Names() != nil {
		t.Errorf("/c names %q", c.Names())
	}
	if tree.At("/f/y").Mentioned() || !tree.At("/e").Mentioned() {
		t.Error("only /e is mentioned")
	}
}

func TestOddGlobs(t *testing.T) {
	tree := compile(t, Rule{Paths: []string{"/a/x", "/*/x", "/a/*", `/b/\*`, "/b/*/y", "/c}{d,e}", "/f/**/**/g", "~/**"}, Allow: true},
		Rule{Paths: []string{"/a/z"}, Fold: true})
	wantAllowed(t, tree, map[string]bool{"/b/*": true, "/b/c": false, "/b/c/y": true, "/c}e": true, "/f/g": true, "/h": true})
	if names := tree.At("/a").Names(); !slices.Equal(names, []string{"x"}) {
		t.Errorf("/a names %q", names)
	}
}

func TestAlternatives(t *testing.T) {
	for glob, want := range map[string]string{
		"a": "a", "a{b,c}d": "abd acd", "{a,b{c,d}}e": "ae bce bde", `\{a,b}`: `\{a,b}`, `{a\,b,c}`: `a\,b c`,
		"a,{b}": "a,b", "}{a,b}": "}a }b", "{a,b": "{a,b",
	} {
		got, _ := Alternatives(glob)
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s stands for %q", glob, got)
		}
	}
}

func TestGlobsThatShareAStart(t *testing.T) {
	tree := compile(t,
		Rule{Paths: []string{"/a/**/x", "/a/**/y", "/b/*.key", "/c/k", "/d", "/e"}, Allow: true},
		Rule{Paths: []string{"/c/k/m", "/f/k"}, Fold: true, Allow: true},
		Rule{Paths: []string{"/g"}, Except: []string{"/g/free", "/d/x"}, Why: "so"},
		Rule{Paths: []string{"/e"}, Soft: true},
	)
	wantAllowed(t, tree, map[string]bool{"/a/1/x": true, "/a/1/y": true, "/b/a.key": true, "/b/a.kez": false, "/c/K": false, "/c/K/m": true})
	hard := func(r *Rule) bool { return !r.Soft }
	got := []bool{
		tree.At("/e").Rule(hard).Allow, tree.At("/g").Varies(every), tree.At("/f").HasWildcards(),
		!tree.At("/d").Varies(every), tree.At("/a").Names() == nil, !compile(t, Rule{Paths: []string{"/**/*.a"}}).Root().HasWildcards(),
	}
	if slices.Contains(got, false) {
		t.Error(got)
	}
}

func TestALinkCarriesLoansAndNoOtherOpening(t *testing.T) {
	tree := compile(t,
		Rule{Paths: []string{"/l", "/to"}, Allow: true},
		Rule{Paths: []string{"/l/{lent,late}", "/l/dir/a/b", "/l/**/key"}, Why: "so"},
		Rule{Paths: []string{"/l/dir/a/b/c"}, Allow: true, By: []string{"git"}},
		Rule{Paths: []string{"/l/plain"}, Allow: true},
		Rule{Paths: []string{"/other"}, Allow: true},
	)
	for _, name := range []string{"lent", "dir", "plain"} {
		if changed := tree.Link(tree.At("/l/"+name), "/to/"+name); changed != (name != "plain") {
			t.Errorf("%s: changed is %v", name, changed)
		}
	}
	wantAllowed(t, tree, map[string]bool{"/to/lent": false, "/to/dir/a": true, "/to/dir/a/b": false, "/to/dir/a/b/c": true})
}

func TestALinkCarriesOnlyProtection(t *testing.T) {
	tree := compile(t,
		Rule{Paths: []string{"/open", "/l"}, Allow: true},
		Rule{Paths: []string{"/l/{file,dir/key,lifted,keys,free}"}, Except: []string{"/l/keys/pub", "/l/free"}, Why: "so"},
		Rule{Paths: []string{"/l/lifted"}, Allow: true},
	)
	for _, name := range []string{"file", "dir", "lifted", "keys", "free"} {
		tree.Link(tree.At("/l/"+name), "/open/"+name)
	}
	if tree.Link(tree.At("/l/plain"), "/shut") {
		t.Error("something has carried over")
	}
	wantAllowed(t, tree, map[string]bool{
		"/open/file": false, "/open/dir": true, "/open/dir/key": false, "/open/lifted": true, "/shut": false,
		"/open/keys/id": false, "/open/keys/pub": true, "/open/free": true,
	})
}

func FuzzCompile(f *testing.F) {
	f.Add(`~/{a,b/{c,\}}}/**/*.[ch]\`, "/h/a/x.c")
	f.Fuzz(func(_ *testing.T, glob, path string) {
		if tree, err := Compile(roots, []Rule{{Paths: []string{glob}, Why: "protected"}}); err == nil {
			tree.At(path).Varies(every)
			tree.Link(tree.At("/h"), path)
		}
	})
}
