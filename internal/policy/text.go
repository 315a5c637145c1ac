package policy

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/pawl/hook"
	"example.com/pawl/internal/analysis"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/secret"
)

// DecidePrompt judges a person's prompt: its text, and the files that it
// mentions with @, which a client reads without raising a tool event. A prompt
// cannot be held for approval, so any verdict that stops it blocks it.
func (p *Policy) DecidePrompt(ctx context.Context, prompt, dir string, env Env) Decision {
	var d Decision
	for _, rule := range p.Prompts {
		if rule.Pattern.MatchString(prompt) {
			f := Finding{Origin: &rule.Origin, Verdict: hook.Deny, Message: rule.Reason}
			if rule.watches {
				f = f.watched()
			}
			d.Add(f)
		}
	}
	if label, found := env.Redactor.Find(prompt); found {
		if f, on := p.codeFinding(&PastedCredential, hook.Deny, prose(
			"The prompt holds a credential ("+label+"), which would reach the model and the transcript",
			"Put it in a variable or a file, and name that instead",
		)); on {
			d.Add(f)
		}
	}
	for _, mention := range mentions(prompt) {
		path := Resolve(mention, cmp.Or(dir, env.World.Project()), env.World.Home())
		if _, err := env.World.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		input := jsonvalue.NewObject(jsonvalue.Member{Key: "file_path", Value: jsonvalue.NewString(path)})
		j := p.newJudge(ctx, Call{Call: analysis.Call{Tool: "Read", Input: input, Dir: dir}}, env)
		j.restrict()
		j.mark()
		for name, value := range j.Notes {
			d.note(name, value)
		}
		for _, f := range j.Findings {
			if f.Effect != nil || p.isAboutEffects(f.Origin) { // a rule whose condition failed names none
				f.Message = prose("The prompt mentions @"+mention, f.Message)
				d.Add(f)
			}
		}
	}
	if d.Verdict.Stops() {
		for i := range d.Findings {
			if d.Findings[i].Verdict.Stops() {
				d.Findings[i].Verdict = hook.Deny
			}
		}
		d.Add()
	}
	return d
}

// isAboutEffects reports whether an entry is a rule that picks effects, and not whole calls.
func (p *Policy) isAboutEffects(entry *Origin) bool {
	return slices.ContainsFunc(p.rules, func(r *rule) bool { return &r.Origin == entry && r.selector != nil })
}

// mentions returns the paths after each @ that starts a word, without a line
// range or the punctuation of the sentence.
func mentions(prompt string) []string {
	var paths []string
	for i := range len(prompt) {
		if prompt[i] != '@' || !startsWord(prompt[:i]) {
			continue
		}
		const maxPath = 4096
		rest := prompt[i+1 : min(len(prompt), i+maxPath)]
		ends := func(r rune) bool { return r == '#' || unicode.IsSpace(r) }
		if quoted, ok := strings.CutPrefix(rest, `"`); ok {
			rest, ends = quoted, func(r rune) bool { return r == '#' || r == '"' || r == '\n' }
		}
		if end := strings.IndexFunc(rest, ends); end >= 0 {
			rest = rest[:end]
		}
		// Claude Code ends a name at its last ASCII letter or digit; others may not.
		plain := strings.TrimRightFunc(rest, func(r rune) bool { return r >= utf8.RuneSelf || !isWordRune(r) })
		paths = append(paths, plain, strings.TrimRightFunc(rest, func(r rune) bool { return !isWordRune(r) }))
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" })
	slices.Sort(paths)
	return slices.Compact(paths)
}

// startsWord reports whether an @ after this text can be a mention. One inside a
// word is an address, and one in backquotes is code.
func startsWord(before string) bool {
	r, size := utf8.DecodeLastRuneInString(before)
	return size == 0 || r == '(' || unicode.IsSpace(r) || r >= utf8.RuneSelf && !isWordRune(r)
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// guardPlaceholders keeps what stands for a redacted secret out of files.
func (j *judge) guardPlaceholders() {
	i := slices.IndexFunc(j.Effects, func(e effect.Effect) bool {
		return e.Kind == effect.Writes || e.Kind == effect.Deletes
	})
	if i < 0 || !holdsPlaceholder(j.Input) {
		return
	}
	if f, on := j.policy.codeFinding(&Placeholder, hook.Deny, prose(
		"This would "+j.Effects[i].String()+
			" with a placeholder that stands for a redacted secret, and so lose the secret",
		"Edit only the lines around it, or ask the user to make the change",
	)); on {
		j.find(f)
	}
}

func holdsPlaceholder(v jsonvalue.Value) bool {
	return secret.HasPlaceholder(v.Str()) || slices.ContainsFunc(v.Items(), holdsPlaceholder) ||
		slices.ContainsFunc(v.Members(), func(m jsonvalue.Member) bool { return holdsPlaceholder(m.Value) })
}
