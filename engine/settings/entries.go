package settings

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/spell"
)

// maxTimeout keeps an absurd timeout from overflowing a Duration.
const maxTimeout = 365 * 24 * time.Hour

// An eventParser reads the groups and handlers of one event.
type eventParser struct {
	*parser
	spec hook.Spec
}

// bend reports an entry that Claude Code refuses but whose meaning is plain.
func (p *eventParser) bend(at *node, fix []Edit, message string) (survives bool) {
	return p.report(BadEntry, at, cost{LosesNothing, p.penalty(p.spec.Name.GatesTool())}, fix, "%s", message)
}

// drop reports an entry that cannot be understood.
func (p *eventParser) drop(at *node, fix []Edit, message string) {
	p.report(BadEntry, at, cost{LosesHook, p.penalty(p.spec.Name.GatesTool())}, fix, "%s", message)
}

func (p *eventParser) groups(list *node) {
	message := fmt.Sprintf("%q must be a list of groups", p.spec.Name)
	if kind := kindOf(list); kind != '[' && kind != '{' {
		p.drop(list, nil, message)
	} else if kind == '[' || p.bend(list, wrapInList(list), message) {
		for _, group := range items(list) {
			p.group(group)
		}
	}
}

func (p *eventParser) group(group *node) {
	if kindOf(group) != '{' {
		p.drop(group, nil, `a group must be an object with a "hooks" list`)
		return
	}
	matcher, ok := p.matcher(group)
	for _, v := range p.handlers(group) {
		h, valid := p.handler(v)
		if !ok || !valid {
			continue
		}
		h.Matcher = matcher
		if at := get(group, "matcher"); at != nil {
			h.Spans["matcher"] = p.span(at)
		}
		p.Hooks = append(p.Hooks, h)
	}
}

func (p *eventParser) matcher(group *node) (m Matcher, ok bool) {
	v := get(group, "matcher")
	text := str(v)
	switch kindOf(v) {
	case 0, '"':
		ok = true
	case 'n':
		text, ok = "", p.bend(v, replace(v, `""`), `"matcher" must be a string, not null`)
	case '[':
		var names []string
		for _, item := range items(v) {
			names = append(names, str(item))
		}
		text = strings.Join(names, "|")
		ok = p.bend(v, replace(v, quote(text)), `"matcher" must be a string, not a list`)
	default:
		p.drop(v, nil, `"matcher" must be a string`)
	}
	m, err := NewMatcher(p.spec.Name, text, p.mode)
	if err != nil {
		p.report(BadMatcher, v, cost{LosesHook, LosesHook}, nil, "%v", err)
	}
	return m, ok
}

// handlers returns a group's handlers, in whichever form they are written.
func (p *eventParser) handlers(group *node) (list []*node) {
	hooks, short := get(group, "hooks"), find(group, "handler")
	switch {
	case kindOf(hooks) == '[':
		list = items(hooks)
	case kindOf(hooks) == '{':
		if p.bend(hooks, wrapInList(hooks), `"hooks" must be a list of handlers`) {
			list = items(hooks)
		}
	case hooks != nil:
		p.drop(hooks, nil, `"hooks" must be a list of handlers`)
	case short == nil:
		return p.bare(group)
	}
	if short == nil {
		return list
	}
	if p.mode == Lenient {
		return append(list, items(&short.Value)...)
	}
	loss, fix := p.penalty(p.spec.Name.GatesTool()), replace(&short.Name, `"hooks"`)
	if hooks != nil {
		loss, fix = LosesHook, nil
		if kindOf(hooks) == '[' && kindOf(&short.Value) == '{' {
			fix = []Edit{remove(group, short), p.prepend(hooks, p.text(&short.Value))}
		}
	} else if kindOf(&short.Value) != '[' {
		fix = append(fix, wrapInList(&short.Value)...)
	}
	p.report(ShortForm, &short.Name, cost{strict: loss}, fix,
		`Claude Code has no "handler" key: a group needs a "hooks" list`)
	return list
}

// bare handles a group with no "hooks": often a handler written in its place.
func (p *eventParser) bare(group *node) []*node {
	const message = `a group needs a "hooks" list`
	var outer, inner []string
	for key, m := range members(group) {
		if key == "handlers" || spell.Nearest(key, []string{"hooks"}) != "" {
			p.drop(&m.Name, replace(&m.Name, `"hooks"`), fmt.Sprintf("%s, not %q", message, key))
			return nil
		}
		if text := quote(key) + ": " + p.text(&m.Value); key == "matcher" {
			outer = append(outer, text)
		} else {
			inner = append(inner, text)
		}
	}
	if get(group, "type") == nil && get(group, "command") == nil {
		p.drop(group, nil, message)
		return nil
	}
	outer = append(outer, `"hooks": [{`+strings.Join(inner, ", ")+"}]")
	if !p.bend(group, replace(group, "{"+strings.Join(outer, ", ")+"}"), message+" around its handler") {
		return nil
	}
	return []*node{group}
}

func (p *eventParser) handler(v *node) (h *Hook, ok bool) {
	if kindOf(v) != '{' {
		var fix []Edit
		if kindOf(v) == '"' {
			fix = wrap(v.StartOffset, v.EndOffset, `{"type": "command", "command": `, "}")
		}
		p.drop(v, fix, `a handler must be an object with a "type"`)
		return nil, false
	}
	h = &Hook{File: p.File, Span: p.span(v), Spans: p.spans(v), Event: p.spec.Name, Type: Type(str(get(v, "type")))}
	if !p.complete(h.Type, v) {
		return nil, false
	}
	ok = true
	o := object{p.parser, v, func(at *node, fix []Edit, message string) bool {
		ok = p.bend(at, fix, message)
		return ok
	}}
	p.commonFields(h, o)
	ownFields(h, o)
	if h.Type == HTTP && p.spec.NoHTTP || (h.Type == Prompt || h.Type == Agent) && !p.spec.AsksModel {
		return nil, p.report(WrongType, v, cost{LosesHook, LosesHook}, nil,
			"%s does not run %s handlers", h.Event, h.Type)
	}
	return h, ok
}

// complete reports whether a handler has a type and the keys that it requires.
func (p *eventParser) complete(t Type, v *node) bool {
	var required []string
	switch t {
	case Command:
		required = []string{"command"}
	case HTTP:
		required = []string{"url"}
	case MCPTool:
		required = []string{"server", "tool"}
	case Prompt, Agent:
		required = []string{"prompt"}
	default:
		p.unknownType(v)
		return false
	}
	if i := slices.IndexFunc(required, func(key string) bool { return kindOf(get(v, key)) != '"' }); i >= 0 {
		p.drop(v, nil, fmt.Sprintf("a handler of type %s needs %q, a string", t, required[i]))
		return false
	}
	if target := get(v, "url"); t == HTTP {
		if u, err := url.Parse(str(target)); err != nil || u.Scheme == "" {
			p.drop(target, nil, fmt.Sprintf("%q is not a URL", str(target)))
			return false
		}
	}
	return true
}

func (p *eventParser) unknownType(v *node) {
	types := []string{string(Command), string(HTTP), string(MCPTool), string(Prompt), string(Agent)}
	at := get(v, "type")
	meant := spell.Nearest(str(at), types)
	if meant == "" && get(v, "command") != nil {
		meant = string(Command)
	}
	var fix []Edit
	if at == nil {
		if meant != "" {
			fix = []Edit{p.prepend(v, `"type": `+quote(meant))}
		}
		p.drop(v, fix, `a handler needs a "type"`)
		return
	}
	if meant != "" {
		fix = replace(at, quote(meant))
	}
	p.drop(at, fix, fmt.Sprintf("there is no handler type %q; the types are %s", str(at), strings.Join(types, ", ")))
}

func (p *eventParser) commonFields(h *Hook, o object) {
	o.text("statusMessage")
	o.flag("once")
	if seconds, ok := o.number("timeout"); ok && seconds == 0 {
		o.mistyped("timeout", "above zero", []Edit{remove(o.node, find(o.node, "timeout"))})
	} else {
		h.Timeout = time.Duration(min(seconds, maxTimeout.Seconds()) * float64(time.Second))
	}

	var err error
	if h.If, err = NewRule(h.Event, o.text("if")); err != nil {
		p.report(BadIf, get(o.node, "if"), cost{LosesHook, LosesHook}, nil, "%v", err)
	}

	switch v := get(o.node, "onFailure"); {
	case v == nil || str(v) == "continue":
	case h.Type == Prompt || h.Type == Agent: // Claude Code ignores the key here
		h.FailClosed = p.mode == Lenient
	case str(v) == "block":
		h.FailClosed = true
	case slices.Contains([]string{"allow", "pass", "ignore", "open", "warn", "null"}, strings.ToLower(str(v))):
		o.mistyped("onFailure", `"block" or "continue"`, replace(v, `"continue"`))
	default:
		h.FailClosed = true
		o.mistyped("onFailure", `"block" or "continue"`, replace(v, `"block"`))
	}
}

func ownFields(h *Hook, o object) {
	switch h.Type {
	case Command:
		h.Command, h.Args, h.Shell = o.text("command"), o.list("args"), o.choice("shell", "bash", "powershell")
		h.Rewake = o.flag("asyncRewake")
		h.Async = o.flag("async") || h.Rewake
		if o.p.mode == Lenient {
			h.AllowedEnvVars = o.list("allowedEnvVars")
		}
	case HTTP:
		h.URL, h.AllowedEnvVars, h.Headers = o.text("url"), o.list("allowedEnvVars"), map[string]string{}
		o.node = o.value("headers", '{')
		for key := range members(o.node) {
			h.Headers[key] = o.text(key)
		}
	case MCPTool:
		h.Server, h.Tool = o.text("server"), o.text("tool")
		if v := o.value("input", '{'); v != nil {
			h.Input = []byte(compact([]byte(o.p.text(v))))
		}
	case Prompt, Agent:
		h.Prompt, h.Model, h.ContinueOnBlock = o.text("prompt"), o.text("model"), o.flag("continueOnBlock")
	}
}
