package seatbelt

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/pathrule"
)

func TestExpressionsMeanWhatGlobsDo(t *testing.T) {
	paths := strings.Fields(`/a /a/b /A/b /ab /a.b /axb /a/x/y/b /a/b/c /a* /b/a /c /a? /a[ /a\ /1 /é`)
	for glob := range strings.FieldsSeq(`/a /a/** /a/**/b /**/b /a* /a?b /a.b /a\* /[ab] /[!a] /*/b /a\? /a\[ /a\\ /1 /é`) {
		// No list that folds has a class.
		for _, fold := range []bool{false, !strings.Contains(glob, "[")} {
			tree, err := pathrule.Compile(pathrule.Roots{}, []pathrule.Rule{{Paths: []string{glob}, Fold: fold, Allow: true}})
			if err != nil {
				t.Fatal(err)
			}
			for _, path := range paths {
				want := tree.At(path).Rule(func(*pathrule.Rule) bool { return true }).Allow
				if got := regexp.MustCompilePOSIX(expression(glob, fold)).MatchString(path); got != want {
					t.Errorf("%s on %s: %v", expression(glob, fold), path, got)
				}
			}
		}
	}
}

func TestOnlyFoldersOfPathsThatExistArePinned(t *testing.T) {
	reads := []pathrule.Rule{{Paths: []string{"/pawl-absent/a", "/*/a"}, Why: "secret"}, {Paths: []string{"/dev/null"}}, {Paths: []string{"/a"}, Fold: true}}
	if profile, _ := Profile(&fence.Plan{Reads: reads}); strings.Contains(profile, "unlink") || !strings.Contains(profile, "^/[aA]") {
		t.Error(profile)
	}
	if _, err := Profile(&fence.Plan{Reads: []pathrule.Rule{{Paths: []string{strings.Repeat("{a,b}", 11)}}}}); err == nil {
		t.Error("a pattern for too many paths was worded")
	}
}

func TestProfile(t *testing.T) {
	home := filepath.ToSlash(t.TempDir())
	if err := os.WriteFile(home+"/old", nil, 0o600); err != nil || home[0] != '/' {
		t.Skip("this needs the paths of a Unix system")
	}
	profile, err := Profile(&fence.Plan{
		Roots: pathrule.Roots{Home: home, Projects: []string{`/p "q"`}},
		Reads: []pathrule.Rule{{Paths: []string{"~/{old}"}, Except: []string{"/*.pub"}, Why: "secret"}, {Allow: true}},
		Writes: []pathrule.Rule{
			{Paths: []string{"."}, Allow: true},
			{Paths: []string{"~/*"}, Allow: true, OnlyNew: true},
		},
	})
	got := strings.Join(strings.Fields(strings.ReplaceAll(profile, home, "~")), " ")
	for _, want := range []string{
		`(version 1) (allow default) (deny file-write*) (deny file-read-data (require-all (require-any (subpath "~/old")) ` +
			`(require-not (require-any (regex "^/[^/]*\\.pub(/.*)?$"))))) ` +
			`(allow file-write* (require-all (require-any (subpath "/p \"q\""))))`,
		`(require-not (require-any (subpath "~/old")))))`,
		`(deny file-write-unlink (literal "~"))`,
	} {
		if err != nil || !strings.Contains(got, want) {
			t.Errorf("%v: there is no\n%s\nin\n%s", err, want, got)
		}
	}
}
