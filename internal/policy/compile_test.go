package policy

import (
	"fmt"
	"strings"
	"testing"
)

func TestFaultsNameTheLineAndTheCure(t *testing.T) {
	const rule = "[[rule]]\nid = \"r\"\nverdict = \"deny\"\n"
	for text, want := range map[string]string{
		capText + "ovre = \"ask\"":                     `:6: unknown key "ovre" in limit; did you mean "over"?`,
		strings.Replace(capText, "max", "Max", 1):      `:5: unknown key "Max" in limit; did you mean "max"?`,
		capText + "over = \"block\"":                   `:6: over cannot be "block"; it takes deny, ask, clamp`,
		capText + "min = 600":                          `:5: max is less than min`,
		capText + capText:                              `:7: the id "cap" is already used on line 1`,
		strings.Replace(capText, "500", `"$500"`, 1):   `:5: max must be a plain number`,
		strings.Replace(capText, "500", "inf", 1):      `:5: inf is not a decimal number`,
		strings.Replace(capText, "max = 500", "", 1):   `:1: this limit has no max`,
		"\nid = “cap”":                                 `:2: unexpected character U+201C '“'`,
		"[[limits]]":                                   `:1: unknown section "limits"; did you mean "limit"?`,
		"[limit]":                                      `:1: write [[limit]], in double brackets`,
		"\n\nid = \"open":                              `:3: `,
		"\xff\xfe[\x00":                                `:1: the file is saved as UTF-16`,
		rule:                                           `:1: this rule matches nothing`,
		rule + "runs = []":                             `:4: runs is an empty list`,
		rule + "runs = 1":                              `:4: runs must be a string or a list of strings, not a number`,
		rule + "tool = \"Edit|Write\"":                 `:4: tool takes a name, a glob or a list`,
		rule + "when = \"input.a >\"":                  `:4: when: unexpected token`,
		rule + "when = \"effect.path == 1\"":           `:4: when: there is no variable effect`,
		rule + "when = \"facts.order.x\"":              `:4: when: this file has no [[fact]] with the id "order"`,
		rule + "runs = \"a\"\nafter = { run = \"b\" }": `:5: unknown key "run" in after; did you mean "runs"?`,
		"[[context]]\ntext = \"a\"\nfile = \"b\"":      `:1: this context needs exactly one of text, file, run`,
		"[[prompt]]\nid = \"p\"\nmatches = \"(\"":      `:3: matches: error parsing regexp`,
		"[packs]\ngit = \"no\"":                        `:2: git cannot be "no"`,
		"[audit]\nkeep = \"1d\"":                       `:1: the audit trail is not the project's`,
		"[[budget]]\nid = \"b\"\ntool = \"t\"\nmax = 1\nwindow = \"daily\"": `:5: window: "daily" is not a duration`,
	} {
		if _, err := Compile([]Source{source(Project, text)}, TrustAll); err == nil || !strings.HasPrefix(err.Error(), "project.toml"+want) {
			t.Errorf("%q:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestValuesOutOfRangeAreFaults(t *testing.T) {
	for text, want := range map[string]string{
		`budget = [{ id = "b", tool = "t", window = "1h", max = -1 }]`:                    "max cannot be negative",
		`budget = [{ id = "b", tool = "t", window = "0s", max = 1 }]`:                     "longer than zero",
		`budget = [{ id = "b", tool = "t", window = "1h", max = 1, per = "a[*]" }]`:       "must name one value",
		`before_stop = [{ id = "c", run = "x", tries = 0 }]`:                              "whole number from 1 to 8",
		`before_stop = [{ id = "c", run = "x", tries = 1.5 }]`:                            "whole number from 1 to 8",
		`before_stop = [{ id = "c", run = "x", timeout = "1h" }]`:                         "cannot be longer than 9m",
		`rule = [{ id = "r", verdict = "allow", tool = "t", after = { tool = "u" } }]`:    "cannot use after or requires",
		`rule = [{ id = "r", verdict = "allow", tool = "t", requires = { tool = "u" } }]`: "cannot use after or requires",
		`rewrite = [{ id = "w", tool = "t", field = "a", redact = false }]`:               "exactly one of",
		`rule = ["deny"]`: "each rule must be a table",
	} {
		if _, err := Compile([]Source{source(User, text)}, TrustAll); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestPatternsThatWouldFillTheMemoryAreRefused(t *testing.T) {
	for _, entry := range []string{"[[prompt]]\nmatches = 'x{999}'", "[[rule]]\nverdict = 'deny'\nwhen = 'tool matches \"x{999}\"'"} {
		var text strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&text, "%s\nid = 'p%d'\n", entry, i)
		}
		if _, err := Compile([]Source{source(Project, text.String())}, TrustAll); err == nil || !strings.Contains(err.Error(), "too large") {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(capText + "over = \"clamp\"\nstops = [{ amount = 750 }, \"ls\"]")
	f.Add(withinTotal)
	f.Add(`mode = "watch"
undo = { keep = "1d", max_mb = 5 }
budget = [{ id = "b", tool = "pay", sum = "n", max = 5, window = "week", zone = "UTC", over = "ask", release = "true" }]
program = [{ name = "npm", does = "query", options = "-e|--env=", command = [{ name = ["publish"], uploads = "1+" }] }]`)
	f.Add("[packs]\ngit.x = \"off\"\n[[exception]]\nrule = \"a\"\nruns = \"b\"\nreason = \"c\"\nexpires = 2030-01-01")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Compile([]Source{source(Project, text)}, TrustAll); err != nil {
			return
		}
		s := newSession(t, trustNothing, source(Project, text))
		s.policy.Test(t.Context(), s.env, false)
		if d := s.policy.Decide(t.Context(), s.call("npm publish"), s.env); !d.Verdict.Stops() {
			t.Fatal("an untrusted project loosened a built-in rule")
		}
	})
}
