package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"example.com/pawl/hook"
	"example.com/pawl/internal/spell"
)

// Limits far above real use. The second bounds the parser's stack, and the
// third the search for a key.
const (
	maxSize     = 4 << 20
	maxBrackets = 50_000
	maxKeys     = 1000
)

// Parse reads one settings file, or a plugin's hooks file.
func Parse(src Source, data []byte, mode Mode) *File {
	if len(data) > maxSize || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
		err := fmt.Errorf("the file is too large: the limits are %d MiB and %d lists and objects",
			maxSize>>20, maxBrackets)
		return unreadable(src, 0, err)
	}
	p := &parser{File: &File{Source: src, Data: data}, mode: mode}
	text := data
	if rest, ok := bytes.CutPrefix(data, []byte("\ufeff")); ok {
		text = append([]byte("   "), rest...) // offsets stay true
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return p.File
	}
	for i, c := range text {
		if c == '\n' {
			p.newlines = append(p.newlines, i)
		}
	}
	p.document(text)
	slices.SortStableFunc(p.Problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if p.Void() {
		return &File{Source: src, Data: data, Problems: p.Problems}
	}
	return p.File
}

func unreadable(src Source, line int, err error) *File {
	problem := Problem{Kind: Unreadable, Path: src.Path, Line: line, Message: err.Error(), Loss: LosesFile}
	return &File{Source: src, Problems: []Problem{problem}}
}

func (p *parser) document(text []byte) {
	root, err := hujson.Parse(text)
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		p.Problems = unreadable(p.Source, 1, errors.New("the file is not UTF-8 text; save it as UTF-8")).Problems
		return
	case err != nil:
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line) // the error has no field for it
		cause := cmp.Or(errors.Unwrap(err), err)
		p.Problems = unreadable(p.Source, line, fmt.Errorf("invalid JSON: %w", cause)).Problems
		return
	case kindOf(&root) != '{':
		p.report(Unreadable, &root, cost{LosesFile, LosesFile}, nil, "the file must hold a JSON object")
		return
	case crowded(&root):
		p.report(Unreadable, &root, cost{LosesFile, LosesFile}, nil,
			"the file is too large: an object has over %d keys", maxKeys)
		return
	case !root.IsStandard():
		fix := standardize(text)
		what := "a comment"
		if text[fix[0].Start] == ',' {
			what = "a trailing comma"
		}
		at := &node{StartOffset: fix[0].Start}
		p.report(NotJSON, at, cost{LosesNothing, LosesFile}, fix, "%s is not valid JSON", what)
	}
	p.Spans = p.spans(&root)
	if p.Scope != Plugin {
		p.options(&root)
	}
	for key, m := range members(&root) {
		if key != "hooks" {
			p.stray(&root, key, m)
		} else if p.counts(&root, key, m) {
			p.events(&m.Value)
		}
	}
}

func crowded(root *node) bool {
	for v := range root.All() {
		if object, ok := v.Value.(*hujson.Object); ok && len(object.Members) > maxKeys {
			return true
		}
	}
	return false
}

// counts reports whether a member is read although its key appears again.
func (p *parser) counts(object *node, key string, m *member) bool {
	last := find(object, key)
	if last == m {
		return true
	}
	var fix []Edit
	if kind := kindOf(&m.Value); kind == kindOf(&last.Value) && (kind == '[' || kind == '{') {
		fix = []Edit{remove(object, m), p.prepend(&last.Value, p.inside(&m.Value))}
	}
	return p.report(DuplicateKey, &m.Name, cost{LosesNothing, LosesHook}, fix,
		"%q appears again on line %d, and Claude Code reads only the last", key, p.line(last.Name.StartOffset))
}

// stray reports hooks that are written under some other top-level key.
func (p *parser) stray(root *node, key string, m *member) {
	_, isEvent := hook.Lookup(hook.Name(key))
	isEvent = isEvent && kindOf(&m.Value) == '[' && len(items(&m.Value)) > 0
	misspelt := spell.Nearest(key, []string{"hooks"}) != "" && kindOf(&m.Value) == '{'
	gates := holdsGate(key, &m.Value)
	if !isEvent && !misspelt && !gates {
		return
	}
	var fix []Edit
	switch hooks := get(root, "hooks"); {
	case misspelt:
		fix = replace(&m.Name, `"hooks"`)
	case isEvent && hooks == nil:
		fix = wrap(m.Name.StartOffset, m.Value.EndOffset, `"hooks": {`, "}")
	case isEvent && kindOf(hooks) == '{':
		fix = []Edit{remove(root, m), p.prepend(hooks, quote(key)+": "+p.text(&m.Value))}
	}
	p.report(Misplaced, &m.Name, cost{LosesHook, p.penalty(gates)}, fix,
		`hooks belong in the "hooks" object, not under %q`, key)
}

// holdsGate reports whether hooks that gate a tool are listed at or below a key.
func holdsGate(key string, v *node) bool {
	if hook.Name(key).GatesTool() && kindOf(v) == '[' && len(items(v)) > 0 {
		return true
	}
	for key, m := range members(v) {
		if holdsGate(key, &m.Value) {
			return true
		}
	}
	return false
}

// penalty is what Claude Code drops for a bad entry: the whole file, if the
// entry may have been meant to gate a tool.
func (p *parser) penalty(gates bool) Loss {
	if gates || p.Scope == Plugin {
		return LosesFile
	}
	return LosesHook
}

func (p *parser) events(hooks *node) {
	if kind := kindOf(hooks); kind != '{' && kind != 'n' {
		isObject := func(v *node) bool { return kindOf(v) == '{' }
		gates := kindOf(hooks) == '[' && slices.ContainsFunc(items(hooks), isObject)
		p.report(BadEntry, hooks, cost{LosesHook, p.penalty(gates)}, nil,
			`"hooks" must be an object whose keys are events`)
	}
	for key, m := range members(hooks) {
		spec, known := hook.Lookup(hook.Name(key))
		if !known {
			p.unknownEvent(key, m)
		} else if kindOf(&m.Value) != 'n' && p.counts(hooks, key, m) {
			(&eventParser{p, spec}).groups(&m.Value)
		}
	}
}

func (p *parser) unknownEvent(key string, m *member) {
	var names []string
	for spec := range hook.Specs() {
		names = append(names, string(spec.Name))
	}
	c := cost{LosesHook, LosesHook}
	if get(&m.Value, "hooks") != nil || holdsGate(key, &m.Value) {
		c.strict = LosesFile
	} else if kindOf(&m.Value) != '[' || len(items(&m.Value)) == 0 {
		return // a note to the reader, such as "_comment"
	}
	if name := spell.Nearest(key, names); name != "" {
		p.report(UnknownEvent, &m.Name, c, replace(&m.Name, quote(name)),
			"there is no event %q; did you mean %q?", key, name)
		return
	}
	p.report(UnknownEvent, &m.Name, c, nil, "there is no event %q", key)
}

// options reads the settings that bear on hooks, and checks those others whose
// wrong type is known to void a file.
func (p *parser) options(root *node) {
	o := object{p, root, func(at *node, fix []Edit, message string) bool {
		return p.report(BadSetting, at, cost{LosesNothing, LosesFile}, fix, "%s", message)
	}}
	p.DisableAllHooks = o.flag("disableAllHooks")
	p.AllowManagedHooksOnly = o.flag("allowManagedHooksOnly")
	p.AllowedHTTPHookURLs = o.list("allowedHttpHookUrls")
	p.ProjectOverridesUser = kindOf(get(root, "projectOverridesUser")) == 't'
	p.Env, p.EnabledPlugins = map[string]string{}, map[string]bool{}
	for key, m := range members(o.value("env", '{')) {
		p.Env[key] = str(&m.Value)
	}
	for key, m := range members(o.value("enabledPlugins", '{')) {
		p.EnabledPlugins[key] = kindOf(&m.Value) != 'f'
	}
	for _, key := range []string{"model", "outputStyle", "apiKeyHelper"} {
		o.text(key)
	}
	o.flag("includeCoAuthoredBy")
	o.flag("enableAllProjectMcpServers")
	o.number("cleanupPeriodDays")
	o.value("statusLine", '{')

	o.node = o.value("permissions", '{')
	o.value("allow", '[')
	o.value("ask", '[')
	if deny := o.value("deny", '['); deny != nil {
		p.DenyRules = len(items(deny))
	}
	o.choice("defaultMode", strings.Fields("default manual acceptEdits plan auto dontAsk bypassPermissions")...)
}
