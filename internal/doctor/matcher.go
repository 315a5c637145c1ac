package doctor

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pawl/engine/settings"
	"example.com/pawl/internal/spell"
)

var (
	nameList  = lazy(`^[\w ,|-]+$`)
	anchored  = lazy(`^\^(?:([\w-]+)|\((?:\?:)?([\w|-]+)\))\$$`)
	globList  = lazy(`^[\w,|*-]+$`)
	ruleLike  = lazy(`^(\w+)\(.*\)$`)
	mcpServer = lazy(`^\^?mcp__([a-zA-Z0-9-]+(?:_[a-zA-Z0-9-]+)*)__`)
)

func alternatives(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == '|' || r == ',' })
}

func (x *hookExam) checkMatcher() {
	text, known := x.Matcher.String(), subjects(x.spec)
	m, err := settings.NewMatcher(x.Event, text, settings.Strict)
	switch {
	case m.All():
	case x.spec.Matcher == "":
		if text != ".*" {
			x.report("matcher", Finding{
				Severity: Advice, Kind: "matcher", Message: fmt.Sprintf("%s ignores matchers", x.Event),
				Cost: "the hook runs every time",
			})
		}
	case known == nil:
		if err != nil {
			x.deadMatcher(err.Error(), fromGlobs(text, false))
		}
	case nameList().MatchString(text):
		x.checkNames(text)
	case anchored().MatchString(text):
		x.checkNames(anchored().ReplaceAllString(text, "$1$2"))
	case strings.HasPrefix(text, "(?i)") && nameList().MatchString(text[4:]):
		meant, _ := x.meantNames(text[4:])
		x.deadMatcher("a JavaScript regular expression has no (?i), so the matcher selects nothing", joinNames(meant))
	case ruleLike().MatchString(text) && spell.Nearest(ruleLike().FindStringSubmatch(text)[1], known) != "" &&
		!slices.ContainsFunc(known, m.Match):
		x.ruleAsMatcher(text)
	default:
		x.checkPattern(m, err)
	}
}

// example returns a name that a pattern was probably meant to select.
func example(pattern string) string {
	first, _, _ := strings.Cut(pattern, "|")
	return strings.NewReplacer(".*", "x", ".+", "x", "*", "x", "(", "", ")", "").Replace(first)
}

func (x *hookExam) deadMatcher(message, meant string) {
	var edits []settings.Edit
	if meant != "" {
		edits = append(edits, set(x.Hook, "matcher", quote(meant)))
	}
	x.report("matcher", Finding{Severity: Fault, Kind: "matcher", Message: message, Cost: neverRuns}, edits...)
}

// checkNames checks a matcher that is compared letter for letter.
func (x *hookExam) checkNames(list string) {
	meant, unknown := x.meantNames(list)
	if len(meant) == 0 {
		x.deadMatcher(fmt.Sprintf("the matcher %q selects nothing: %s has no %s of that name", x.Matcher, x.Event,
			x.noun()), "")
		return
	}
	for _, name := range meant {
		if parts := mcpServer().FindStringSubmatch(name); parts != nil {
			x.checkServer("matcher", parts[1])
		}
	}
	// Beside names that work, one for another client or an older one is harmless.
	missed := slices.DeleteFunc(slices.Clone(meant), func(name string) bool {
		return slices.ContainsFunc(alternatives(list), func(written string) bool {
			return strings.TrimSpace(written) == name
		})
	})
	if len(missed) == 0 {
		return
	}
	f := Finding{
		Severity: Fault, Kind: "matcher", Cost: neverRuns,
		Message: fmt.Sprintf("the matcher %q is compared with the whole name of a %s, letter for letter", x.Matcher,
			x.noun()),
	}
	edit := set(x.Hook, "matcher", quote(joinNames(append(meant, unknown...))))
	if len(missed) < len(meant) {
		f.Cost += " for " + strings.Join(missed, ", ")
		if !slices.ContainsFunc(missed, func(name string) bool { return !strings.HasPrefix(name, "mcp__.*") }) {
			f.Severity = Advice // such as apply_patch, in settings that serve two clients
		}
	}
	x.report("matcher", f, edit)
}

func (x *hookExam) noun() string { return strings.TrimSuffix(x.spec.Matcher, "_name") }

// meantNames returns what each name in a list was meant to select, as a name
// or a regular expression, and the names that resemble nothing.
func (x *hookExam) meantNames(list string) (meant, unknown []string) {
	onTools := x.spec.Matcher == "tool_name"
	for name := range strings.FieldsSeq(strings.Join(alternatives(list), " ")) {
		switch near := spell.Nearest(name, subjects(x.spec)); {
		case onTools && strings.HasPrefix(name, "mcp__") && strings.Contains(strings.TrimSuffix(name[5:], "__"), "__"):
			meant = append(meant, name)
		case onTools && strings.HasPrefix(name, "mcp_"):
			meant = append(meant, strings.TrimSuffix(name, "__")+"__.*")
		case onTools && slices.Contains(formerTools, name):
			unknown = append(unknown, name)
		case near != "":
			meant = append(meant, near)
		case onTools && name[0] >= 'a' && name[0] <= 'z':
			meant = append(meant, "mcp__.*__"+name)
		default:
			unknown = append(unknown, name)
		}
	}
	return meant, unknown
}

// joinNames returns the matcher for whole names, some of which may be patterns.
func joinNames(names []string) string {
	text := strings.Join(names, "|")
	switch {
	case !strings.Contains(text, "."):
		return text
	case len(names) > 1:
		text = "(" + text + ")"
	}
	return strings.TrimSuffix(strings.TrimPrefix("^"+text+"$", "^.*"), ".*$")
}

// fromGlobs returns the regular expression for a list of globs, or "" if the
// text is not one. A tool's own name may follow that of its server.
func fromGlobs(text string, onTools bool) string {
	if !globList().MatchString(text) {
		return ""
	}
	names := alternatives(text)
	for i, name := range names {
		names[i] = strings.ReplaceAll(name, "*", ".*")
		if onTools && name[0] >= 'a' && name[0] <= 'z' && !strings.HasPrefix(name, "mcp_") {
			names[i] = "mcp__.*__" + names[i]
		}
	}
	if meant := joinNames(names); meant != "" {
		return meant
	}
	return "*"
}

// ruleAsMatcher handles a permission rule, such as Bash(git push:*).
func (x *hookExam) ruleAsMatcher(text string) {
	f := Finding{
		Severity: Fault, Kind: "matcher", Cost: neverRuns,
		Message: fmt.Sprintf("the matcher %q selects nothing: a matcher sees only the tool's name", text),
	}
	rule, err := settings.NewRule(x.Event, text)
	if err != nil || !slices.Contains(tools, rule.Tool) {
		f.Remedy = `name the tool in the matcher, and give each rule a handler with "if"`
		x.report("matcher", f)
		return
	}
	edits := []settings.Edit{set(x.Hook, "matcher", quote(rule.Tool))}
	for _, h := range x.File.Hooks {
		if h.Spans["matcher"] == x.Spans["matcher"] && h.If.String() == "" && rule.Pattern != "*" {
			edits = append(edits, set(h, "if", quote(text)))
		}
	}
	x.report("matcher", f, edits...)
}

// checkPattern checks a matcher that is read as a regular expression.
func (x *hookExam) checkPattern(m settings.Matcher, err error) {
	text, known, onTools := m.String(), subjects(x.spec), x.spec.Matcher == "tool_name"
	isGlob := globList().MatchString(text)
	folded, _ := settings.NewMatcher(x.Event, "(?i:"+text+")", settings.Strict)
	switch {
	case err != nil:
		x.deadMatcher(err.Error(), fromGlobs(text, onTools))
	case isGlob && slices.ContainsFunc(alternatives(text), func(glob string) bool { return !m.Match(example(glob)) }):
		x.deadMatcher(fmt.Sprintf("the matcher %q is a regular expression, in which * repeats the character before it",
			text), fromGlobs(text, onTools))
	case isGlob && m.Match(""):
		x.report("matcher", Finding{
			Severity: Advice, Kind: "matcher",
			Message: fmt.Sprintf("as a regular expression, %q selects every %s", text, x.noun()),
			Remedy:  "write " + quote(fromGlobs(text, onTools)),
		})
	case slices.ContainsFunc(known, m.Match):
	case mcpServer().MatchString(text) && onTools:
		x.checkServer("matcher", mcpServer().FindStringSubmatch(text)[1])
	case !onTools || !couldBeMCP(text):
		x.deadMatcher(fmt.Sprintf("the matcher %q selects no %s", text, x.noun()), "")
	case slices.ContainsFunc(known, folded.Match):
		x.report("matcher", Finding{
			Severity: Advice, Kind: "matcher",
			Message: fmt.Sprintf("the matcher %q selects none of Claude Code's own tools: letter case counts", text),
		})
	}
}

var notForMCP = lazy(`^\^[a-ln-zA-Z]\w|^[\w.*]*[ :/]`)

// couldBeMCP reports whether a regular expression may select some MCP tool,
// whose name starts with mcp__ and has no spaces or punctuation.
func couldBeMCP(pattern string) bool {
	return slices.ContainsFunc(strings.Split(pattern, "|"), func(part string) bool {
		return !notForMCP().MatchString(part)
	})
}

func (x *hookExam) checkServer(key, server string) {
	builtIn := strings.HasPrefix(server, "plugin_") || strings.HasPrefix(server, "claude") || server == "ide"
	if builtIn || slices.Contains(x.servers, server) {
		return
	}
	f := Finding{
		Severity: Advice, Kind: "absent-server",
		Message: fmt.Sprintf("no MCP server named %s is configured here", server),
		Cost:    "the hook has no effect until one is",
	}
	if near := spell.Nearest(server, x.servers); near != "" {
		f.Remedy = fmt.Sprintf("did you mean %s?", near)
	}
	x.report(key, f)
}

func (x *hookExam) checkIf() {
	text := x.If.String()
	if text == "" {
		return
	}
	f := Finding{Severity: Fault, Kind: "if", Cost: neverRuns}
	rule, err := settings.NewRule(x.Event, text)
	if tight := strings.Replace(strings.TrimSpace(text), " (", "(", 1); err != nil {
		f.Message = err.Error()
		if _, err := settings.NewRule(x.Event, tight); err == nil {
			x.report("if", f, set(x.Hook, "if", quote(tight)))
		} else {
			x.report("if", f)
		}
		return
	}
	isMCP := strings.Count(rule.Tool, "__") >= 2 && mcpServer().MatchString(rule.Tool)
	switch near := spell.Nearest(rule.Tool, tools); {
	case !isMCP && near != rule.Tool:
		f.Message = fmt.Sprintf(`"if" needs the full name of a tool, which %s is not`, rule.Tool)
		if near != "" {
			x.report("if", f, set(x.Hook, "if", quote(near+text[len(rule.Tool):])))
		} else {
			x.report("if", f)
		}
	case !x.Matcher.Match(rule.Tool) && (rule.Tool != "Task" || !x.Matcher.Match("Agent")):
		f.Message = fmt.Sprintf(`"if" is about %s, which the matcher %q does not select`, rule.Tool, x.Matcher)
		x.report("if", f)
	case isMCP:
		x.checkServer("if", mcpServer().FindStringSubmatch(rule.Tool)[1])
	}
}
