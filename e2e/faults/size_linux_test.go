package faults

import (
	"fmt"
	"strings"
	"testing"

	"example.com/pawl/hook"
	"example.com/pawl/internal/tomltree"
)

func nest(open, middle, end string, depth int) string {
	return strings.Repeat(open, depth) + middle + strings.Repeat(end, depth)
}

// fill returns a unit repeated to about this many bytes.
func fill(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }

// numbered is fill for a format that takes a count.
func numbered(format string, size int) string {
	var text []byte
	for i := 0; len(text) < size; i++ {
		text = fmt.Appendf(text, format, i)
	}
	return string(text)
}

// largeValues are JSON values, each costly in its own way.
var largeValues = []struct {
	name  string
	text  func() string
	input hook.Verdict // of a call that has the value in its input
}{
	{"60 MB of text", func() string { return `"` + fill(`some text\n`, 60*mb) + `"` }, hook.Pass},
	{"60 MB that is not UTF-8", func() string { return `"` + fill("\xff", 60*mb) + `"` }, hook.Deny},
	{"70 MB of text", func() string { return `"` + fill("x", 70*mb) + `"` }, hook.Deny},
	{"60 MB of numbers", func() string { return "[" + fill("0,", 60*mb) + "0]" }, hook.Deny},
	{"480,000 keys", func() string { return "{" + numbered(`"%08x":0,`, 6*mb) + `"":0}` }, hook.Pass},
	{"490,000 objects", func() string { return "[" + strings.Repeat("{},", 490_000) + "0]" }, hook.Pass},
	{"190 levels", func() string { return nest("[", "0", "]", 190) }, hook.Pass},
	{"9,000 levels", func() string { return nest("[", "0", "]", 9000) }, hook.Deny},
	{"a million levels", func() string { return nest(`{"a":`, "0", "}", 1_000_000) }, hook.Deny},
}

func TestLargeEvents(t *testing.T) {
	for _, v := range largeValues {
		t.Run(v.name, func(t *testing.T) {
			m, value := newMachine(t), v.text()
			m.send(m.call("mcp__db__insert", `{"rows":`+value+`}`)).is(v.input)
			m.send(m.event(hook.Stop, `"last_assistant_message":`+value)).is(hook.Pass)

			r := m.send(m.result(`["` + secret + `",` + value + `]`))
			if r.is(hook.Pass); strings.Contains(r.Stdout, secret) || r.UpdatedOutput == nil {
				t.Errorf("a secret in the result would reach the model: %.300s", r.Stdout)
			}
		})
	}
}

func TestALargePatch(t *testing.T) {
	m := newMachine(t)
	for size, why := range map[int]string{11 * mb: ".env", 45 * mb: "16 MB"} {
		patch := quote("*** Begin Patch\n*** Add File: large.txt\n" + fill("+a\n", size) + "*** Delete File: .env\n*** End Patch")
		m.send(m.event(hook.PreToolUse, `"turn_id":"1","tool_name":"apply_patch","tool_input":{"command":`+patch+`}`)).is(hook.Deny, why)
	}
}

func TestTooMuchForTheAnalysisAsks(t *testing.T) {
	m := newMachine(t)
	m.send(m.call("mcp__db__query", `{"sql":"`+fill("a ", 50*mb)+`"}`)).is(hook.Ask, "1 MB of code")
	patch := quote("*** Begin Patch\n" + numbered("*** Add File: %d\n+a\n", 11*mb))
	call := `"turn_id":"1","tool_name":"apply_patch","tool_input":{"command":` + patch + `}`
	m.send(m.event(hook.PreToolUse, call)).is(hook.Deny, "10000 effects") // Codex cannot ask
}

func TestAResultFullOfSecrets(t *testing.T) {
	m := newMachine(t)
	r := m.send(m.result(`"` + fill(secret+" ", 60*mb) + `"`))
	if r.is(hook.Pass); strings.Contains(r.Stdout, secret) || r.UpdatedOutput == nil {
		t.Errorf("a secret would reach the model: %.300s", r.Stdout)
	}
}

// costliestPolicy takes the most memory to parse that the limits allow.
var costliestPolicy = "a = {" + strings.Repeat("k=0,", tomltree.MaxParts-10) + "k=0}"

func TestRunningOutOfMemoryNeverRefusesAStop(t *testing.T) {
	m := newMachine(t)
	m.Write("pawl.toml", costliestPolicy)
	cmd := m.hook("ulimit -c 0 && ulimit -d 120000", m.stop())
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.Exited() {
		t.Errorf("want the hook to die of a signal, which is no refusal, got %v: %.300s", cmd.ProcessState, out)
	}
}

func TestALargePrompt(t *testing.T) {
	m := newMachine(t)
	m.send(m.event(hook.UserPromptSubmit, `"prompt":"`+numbered("@%x ", mb)+` @.env"`)).is(hook.Deny, ".env")
}

func TestACommandThatCannotBeParsedAsks(t *testing.T) {
	for name, command := range map[string]string{
		"200,000 subshells":     nest("( ", "true", " )", 200_000),
		"300,000 substitutions": nest("$(", "true", ")", 300_000),
		"400,000 parentheses":   "echo $((" + nest("(", "1", ")", 400_000) + "))",
		"150,000 defaults":      "echo " + nest("${a:-", "x", "}", 150_000),
		"400,000 negations":     "[[ " + fill("! ", 800_000) + "a ]]; echo $((" + fill("!", 100_000) + "1))",
		"400,000 sums":          "echo $((" + fill("1+", 800_000) + "1))",
		"a long pipeline":       fill("a|", mb-100) + "a",
		"a 2 MB command":        "echo " + fill("x", 2*mb),
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.send(m.shell(command)).is(hook.Ask, "unreadable-command")
		})
	}
}

func TestNothingHidesALaterCommand(t *testing.T) {
	for name, command := range map[string]string{
		"900 subshells":        nest("( ", "true", " )", 900),
		"a long list":          fill("a;", mb-100) + "a",
		"many words":           "echo " + fill("a ", mb-100),
		"many wrappers":        fill("env ", mb-100) + "true",
		"braces":               "echo " + fill("{a,b}", 500),
		"nested braces":        "echo " + nest("{a,", "b", "}", 200_000),
		"a range":              "echo {1..99999999999}",
		"doubling":             "a=xxxxxxxx; " + strings.Repeat("a=$a$a; ", 60) + "echo $a",
		"doubling arrays":      "a=(x); " + strings.Repeat(`a=("${a[@]}" "${a[@]}"); `, 60) + "true",
		"padding":              "printf '%999999999s' x | sh",
		"nested loops":         nest("for i in {1..100}; do ", "true", "; done", 12),
		"a recursive function": "f() { f; f; }; f",
		"a recursive eval":     `a='eval "$a"; eval "$a"'; eval "$a"`,
		"a recursive script":   "sh self.sh",
		"a recursive target":   "make loop",
		"a recursive npm run":  "npm run loop",
		"a 2 MB script":        "sh large.sh",
		"deep Python":          "python3 -c '" + nest("(", "1", ")", 400_000) + "'",
		"deep SQL":             "psql -c 'select " + nest("(", "1", ")", 400_000) + "'",
		"deep PowerShell":      "pwsh -c '" + nest("{", "1", "}", 400_000) + "'",
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.Write("self.sh", "sh self.sh; . ./self.sh\n")
			m.Write("large.sh", fill("true\n", 2*mb))
			m.Write("Makefile", "A = $(A)$(A)\nloop: loop\n\t$(MAKE) loop; make loop $(A)\n")
			m.Write("package.json", `{"scripts": {"loop": "npm run loop && npm run loop"}}`)
			m.send(m.shell(command+"\n"+guarded)).is(hook.Deny, "guarded")
		})
	}
}

func TestLargePolicies(t *testing.T) {
	const nearly = 4*mb - 1000
	for _, p := range []struct {
		name, text string
		want       hook.Verdict
	}{
		{"4 MB of rules", numbered("[[rule]]\nid = 'r%[1]d'\nverdict = 'deny'\nruns = 'tool%[1]d --force'\n", nearly), hook.Pass},
		{"4 MB of conditions", numbered("[[rule]]\nid = 'r%[1]d'\nverdict = 'deny'\nwhen = 'tool matches \"^x{999}%[1]d\"'\n", nearly), hook.Deny},
		{"4 MB of prompt patterns", numbered("[[prompt]]\nid = 'p%[1]d'\nreason = 'No.'\nmatches = '\\pL{999}%[1]d'\n", nearly), hook.Deny},
		{"15 costly patterns", numbered("[[prompt]]\nid = 'p%[1]d'\nreason = 'No.'\nmatches = '^\\pL{900}%[1]d$'\n", 1000), hook.Pass},
		{"500 KB of path patterns", "[[rule]]\nid = 'r'\nverdict = 'deny'\nreads = [" + fill("'"+fill("{a,b}", 55)+"',", mb/2) + "]", hook.Pass},
		{"4 MB of numbers", "a = [" + fill("0,", nearly) + "]", hook.Deny},
		{"4 MB of inline tables", "a = [" + fill(nest("{a=", "0", "}", 50)+",", nearly) + "]", hook.Deny},
		{"the costliest to parse", costliestPolicy, hook.Deny},
		{"4 MB of tables", fill("[[a]]\n", nearly), hook.Deny},
		{"5 MB", fill("# comment\n", 5*mb), hook.Deny},
		{"deep lists", "a = " + nest("[", "", "]", nearly/2), hook.Deny},
		{"a deep key", fill("a.", nearly) + "a = 1", hook.Deny},
		{"a deep condition", "[[rule]]\nid = 'r'\nverdict = 'deny'\nwhen = '" + nest("(", "false", ")", 8000) + "'", hook.Pass},
	} {
		t.Run(p.name, func(t *testing.T) {
			m := newMachine(t)
			m.Write("pawl.toml", p.text)
			m.send(m.shell("cat notes.txt")).is(p.want)
		})
	}
}
