package doctor

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
)

// A hookExam is the part of an exam that is about one hook.
type hookExam struct {
	*exam
	*settings.Hook
	spec hook.Spec

	code    []*source // the command, and the scripts that it runs
	adapted bool      // it runs under `pawl adapt`
	unsafe  bool      // it should not be run, even as a trial
}

func (e *exam) checkHook(h *settings.Hook) *hookExam {
	x := &hookExam{exam: e, Hook: h}
	x.spec, _ = hook.Lookup(h.Event)
	x.checkMatcher()
	x.checkIf()
	x.checkTimeout()
	switch h.Type {
	case settings.Command:
		x.checkCommand()
		x.checkCode()
		x.checkAsync()
	case settings.HTTP:
		x.checkHTTP()
	case settings.MCPTool:
		x.checkServer("server", serverName(h.Server))
	}
	return x
}

// neverRuns and failsOpen are the usual costs.
const (
	neverRuns = "the hook never runs"
	failsOpen = "what the hook means to refuse goes ahead"
)

// report adds a finding about one of the hook's keys.
func (x *hookExam) report(key string, f Finding, edits ...settings.Edit) {
	f.Path, f.Line = x.File.Path, x.Span.Line
	if span, ok := x.Spans[key]; ok {
		f.Line = span.Line
	}
	if len(edits) > 0 {
		f.fix = editSettings(x.File, edits...)
	}
	x.add(f)
}

// set returns the edit that gives a key of a hook a value, in JSON.
func set(h *settings.Hook, key, value string) settings.Edit {
	if span, ok := h.Spans[key]; ok {
		return span.Replace(value)
	}
	end := h.Spans["type"].End
	return settings.Edit{Start: end, End: end, Text: ", " + quote(key) + ": " + value}
}

// guards reports whether the hook's event is one that guards are written for.
func (x *hookExam) guards() bool { return x.Event.GatesTool() || x.Event == hook.UserPromptSubmit }

func (x *hookExam) checkTimeout() {
	const round = 500 * time.Second
	if x.Timeout < 2*round || x.Timeout%round != 0 {
		return
	}
	meant := x.Timeout / 1000
	f := Finding{
		Severity: Fault, Kind: "timeout",
		Message: fmt.Sprintf("timeout is in seconds, so %.0f means %v, not %v", x.Timeout.Seconds(), x.Timeout, meant),
		Cost:    "a hook that hangs holds the session up for that long",
	}
	if x.Timeout < 4*round { // a long test run could need it
		f.Severity = Advice
		x.report("timeout", f)
		return
	}
	x.report("timeout", f, set(x.Hook, "timeout", strconv.FormatFloat(meant.Seconds(), 'f', -1, 64)))
}

func (x *hookExam) checkAsync() {
	canBlock := x.spec.Exit2 == hook.Blocks || x.guards()
	meansTo := x.FailClosed || !x.Rewake && x.refuses() // with asyncRewake, exit 2 has a use
	if !x.Async || !canBlock || !meansTo {
		return
	}
	key := "async"
	if x.Rewake {
		key = "asyncRewake"
	}
	x.report(key, Finding{
		Severity: Fault, Kind: "async-guard", Message: "nothing waits for an async hook, so it cannot block",
		Cost: failsOpen,
	}, set(x.Hook, key, "false"))
}

func (x *hookExam) checkHTTP() {
	if !x.strict.AllowsURL(x.Hook) {
		x.report("url", Finding{
			Severity: Fault, Kind: "disabled", Message: "allowedHttpHookUrls does not list " + x.URL, Cost: neverRuns,
			Remedy: "add the URL to that list",
		})
	}
	for _, header := range slices.Sorted(maps.Keys(x.Headers)) {
		os.Expand(x.Headers[header], func(name string) string {
			if !slices.Contains(x.AllowedEnvVars, name) {
				x.report("headers", Finding{
					Severity: Fault, Kind: "unset-variable",
					Message: fmt.Sprintf("allowedEnvVars does not list %s", name),
					Cost:    fmt.Sprintf("the header %s is sent without it", header),
					Remedy:  fmt.Sprintf(`add "allowedEnvVars": [%s], if %s may be given it`, quote(name), x.URL),
				})
			}
			return ""
		})
	}
}

// checkShadows finds the hooks that Claude Code replaces with a weaker duplicate.
func (e *exam) checkShadows() {
	seen := map[string][]*settings.Hook{}
	for _, later := range e.strict.Hooks() {
		id := later.Identity()
		for _, h := range seen[id] {
			hasty := later.Deadline() < h.Deadline() && later.Deadline() < time.Second
			if (hasty || !later.Covers(h)) && overlap(h.Matcher, later.Matcher) &&
				e.strict.Distinct([]*settings.Hook{h, later})[0] == later {
				e.add(Finding{
					Severity: Fault, Kind: "shadowed", Path: later.File.Path, Line: later.Span.Line,
					Message: "this weaker copy runs in place of the hook at " + h.Where(), Cost: failsOpen,
					fix: editSettings(later.File, later.Span.Replace(h.Definition())),
				})
			}
		}
		if len(seen[id]) < 16 { // bounds the work on a file of nothing but copies
			seen[id] = append(seen[id], later)
		}
	}
}

func overlap(a, b settings.Matcher) bool {
	both := func(name string) bool { return a.Match(name) && b.Match(name) }
	return a.All() || b.All() || a.String() == b.String() || slices.ContainsFunc(tools, both) || both(a.String()) ||
		both(b.String())
}
