package policy

import (
	"bytes"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect/match"
	"example.com/pawl/internal/tomltree"
)

// OptionKeys are the keys at the top of a file, before its first section.
var OptionKeys = []Key{
	ModeKey,
	{Name: "include", Type: Texts, Doc: "Further policy files, or globs of them, from this file's folder or ~/."},
	{
		Name: "auto_approve", Type: Flag,
		Doc: "Approve calls that only look, or that can be held and reversed. False in any file forbids it.",
	},
}

// readOptions reads the keys at the top of the file, which its entries may depend on.
func (f *file) readOptions() {
	t := table{f.root, f, "file"}
	for i := range OptionKeys {
		if key := &OptionKeys[i]; t.has(key.Name) {
			t.checkValue(key, t.Get(key.Name))
		}
	}
	t.readMode()
	if t.has("include") {
		t.guardIncludes()
	}
	switch v := t.Get("auto_approve"); {
	case v.Kind != tomltree.Bool || f.watches:
	case !v.IsTrue():
		f.policy.approvalForbidden = true
	case f.isTrusted("auto_approve", "auto_approve = true", v.Line):
		f.policy.approval = &Origin{ID: "auto-approve", Section: "auto_approve", Line: v.Line, Source: f.Source}
	}
}

// Includes returns the patterns that a file's text gives to `include`. It leaves
// the reporting of faults to [Compile].
func Includes(text []byte) []string {
	if !bytes.Contains(text, []byte("include")) {
		return nil // most files are parsed only once
	}
	root, err := tomltree.Parse(text)
	if err != nil {
		return nil
	}
	var patterns []string
	for _, v := range root.Get("include").List() {
		if v.Kind == tomltree.String && v.Text != "" {
			patterns = append(patterns, v.Text)
		}
	}
	return patterns
}

// guardIncludes protects included files as the packs protect pawl.toml.
func (t table) guardIncludes() {
	if t.file.Includes == nil {
		t.failf("include", "include cannot be used here: a team's policy must be one file")
		return
	}
	enforced := *t.file.Source // a trial must not be a way to change the policy
	enforced.watches = false
	r := &rule{
		Origin:  Origin{ID: "self.included-policy", Section: "rule", Line: t.Get("include").Line, Source: &enforced},
		verdict: hook.Ask,
		reason:  "The policy includes this file, which holds the agent to the user's rules.",
		instead: "Show the user the change that you propose.",
	}
	r.trigger = trigger{selector: &match.Selector{Writes: t.file.Includes}, origin: &r.Origin}
	t.file.policy.rules = append(t.file.policy.rules, r)
}
