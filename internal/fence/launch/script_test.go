package launch

import (
	"strings"
	"testing"
)

func FuzzAgentsCommand(f *testing.F) {
	f.Add(`echo 'a' "b" \c && eval d`)
	f.Fuzz(func(t *testing.T, command string) {
		asClientDoes := "'" + strings.ReplaceAll(command, "'", `'"'"'`) + "'"
		inDoubleQuotes := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`).Replace(command) + `"`
		for _, word := range []string{asClientDoes, quote(command), inDoubleQuotes} {
			got, fenced := agentsCommand("source s && { 'eval' 'a'; } && eval " + word + " < /dev/null && pwd -P >| /cwd")
			if got != command || !fenced {
				t.Errorf("%s gave %q, %v", word, got, fenced)
			}
		}
	})
}

func TestBackslashesInAWord(t *testing.T) {
	for text, want := range map[string]string{`"a\b" c`: `a\b`, `a\`: `a\`, `a\ b c`: "a b", `'a\' b`: `a\`} {
		if got, _ := firstWord(text); got != want {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestAScriptOfAnotherShape(t *testing.T) {
	for role, want := range map[string]bool{"claude-code_agent": true, "claude-code_harness": false} {
		t.Setenv("AI_AGENT", role)
		if _, fenced := agentsCommand("a && eval b"); fenced != want {
			t.Errorf("for %s, fenced is %v", role, fenced)
		}
	}
}

func TestWanted(t *testing.T) {
	isAgent := func(name string) bool { return name == "codex" }
	for prefix, wants := range map[string]map[string]bool{
		"/hook": {"codex": false, "--version": false, "server": true, "a b": true, "--fence": true},
		"":      {"codex": false, "server": false, "a b": true, "/bin/server": true},
	} {
		t.Setenv("CLAUDE_CODE_SHELL_PREFIX", prefix)
		for arg, want := range wants {
			if got := Wanted([]string{"/hook", arg}, isAgent); got != want {
				t.Errorf("%q with the prefix %q: %v", arg, prefix, got)
			}
		}
	}
	for shell, want := range map[string]bool{"/bin/sh": true, "": false} {
		t.Setenv("PAWL_FENCE_SHELL", shell)
		if Wanted([]string{"/hook", "-c", "a"}, isAgent) != want || Wanted([]string{"/hook", "codex"}, isAgent) {
			t.Errorf("in the place of the shell %q: want %v", shell, want)
		}
	}
	if Wanted([]string{"/hook"}, isAgent) || Wanted([]string{"/hook", "a b", "c"}, isAgent) {
		t.Error("the hook's own arguments were taken for a script")
	}
}

func TestOnlyAPlainCommandOfPawlsIsAPersons(t *testing.T) {
	for command, want := range map[string]bool{
		"pawl allow --once": true, "pawl": false, "pawls log": false, "pawl log; other": false, "pawl log $(other)": false,
		"pawl log\nother": false, "pawl log > a": false, "./pawl log": false,
	} {
		if got := personsCommand(command) != nil; got != want {
			t.Errorf("%q: %v", command, got)
		}
	}
}
