package doctor

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/environ"
)

// A source is a hook's command line, or a script that it runs, in any language.
// The checks here read it as text, and so keep to what is unmistakable.
type source struct {
	path     string // empty for the command line
	data     []byte
	text     string // with comments blanked, so that offsets are data's
	shell    bool
	editable bool
}

// A pattern is a regular expression that is compiled when it is first used, so
// that the other commands of pawl do not pay for it.
type pattern func() *regexp.Regexp

func lazy(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// comment matches a line of comment, one that ends a line, or a Python docstring.
var comment = lazy(`(?m)(\A|:\r?\n|^#.*\n)\s*"""(?s:.*?)"""|^[ \t]*(#|//|/\*|\* ).*$|[ \t]+(#|//) [^'"\n]*$`)

func withoutComments(text string) string {
	blanked := []byte(text)
	for _, at := range comment().FindAllStringIndex(text, -1) {
		for i := at[0]; i < at[1]; i++ {
			if blanked[i] != '\n' {
				blanked[i] = ' '
			}
		}
	}
	return string(blanked)
}

// reportIn adds a finding at an offset in a source. Edits are in its text.
func (x *hookExam) reportIn(s *source, offset int, f Finding, edits ...settings.Edit) {
	switch {
	case s.path != "":
		f.Path, f.Line = s.path, 1+strings.Count(s.text[:offset], "\n")
		if len(edits) > 0 {
			f.fix = fix{path: s.path, data: s.data, edits: edits, automatic: s.editable}
		}
		x.add(f)
	case len(edits) > 0 && x.Args == nil:
		x.report("command", f, x.setWords(string(settings.Apply([]byte(s.text), edits)), nil)...)
	default:
		x.report("command", f)
	}
}

// find returns the first match in the hook's code, as offsets of its groups.
func (x *hookExam) find(re pattern) (*source, []int) {
	for _, s := range x.code {
		if at := re().FindStringSubmatchIndex(s.text); at != nil {
			return s, at
		}
	}
	return nil, nil
}

func (x *hookExam) has(re pattern) bool {
	s, _ := x.find(re)
	return s != nil
}

func (x *hookExam) mentions(text string) bool {
	return slices.ContainsFunc(x.code, func(s *source) bool { return strings.Contains(s.text, text) })
}

// exits matches a way to end with a status, in the usual languages.
func exits(status string) string {
	return `(?:\b(?:exit|Exit|SystemExit|exitCode)\b[ (=]+)(` + status + `)\b`
}

// pair matches a key with a text for its value, in JSON or a literal like it.
func pair(key, value string) string {
	return `\b` + key + `[\\"']*\s*[:=]>?\s*\\*["'](` + value + `)\\*["']`
}

var (
	exitsOne     = lazy(exits("1"))
	exitsTwo     = lazy(exits("2") + `|\breturn 2\b|(?i:exit\w*|block\w*|status|code|rc)\s*=\s*2\b`)
	saysNo       = lazy(`permissionDecision|\bbehavior\b|` + pair("decision", "block"))
	refusalWords = lazy(`(?i)(^|[^-])block|den(y|ied)|refus|reject|forbid|not (allowed|permitted)|` +
		`danger|exceed|protected`)
	troubleWords = lazy(`(?i)command -v|\bwhich\b|not found|install|requir|usage|missing|error|fail|invalid|` +
		`cannot|could not|except|catch|warn|remind|non-block|empty|-t 0|` +
		`-z "?\$\{?\w*(input|payload|event|json)|\b(cd|mkdir|mktemp)\b|>>`)
)

// refuses reports whether the hook's code has a way to block.
func (x *hookExam) refuses() bool { return x.has(exitsTwo) || x.has(saysNo) || x.isPawl() }

func (x *hookExam) checkCode() {
	x.checkExits()
	x.checkVariables()
	x.checkStdin()
	x.checkJQ()
	x.checkAnswer()
	x.checkKeys()
	x.checkContext()
}

func (x *hookExam) checkExits() {
	if s, at := x.find(exitsTwo); s != nil && x.Event == hook.PermissionRequest && !x.has(saysNo) && !x.FailClosed {
		x.reportIn(s, at[0], Finding{
			Severity: Fault, Kind: "ignored-answer", Message: "PermissionRequest ignores exit status 2",
			Cost:   "the hook refuses nothing",
			Remedy: "move the hook to PreToolUse",
		})
	}
	if x.spec.Exit2 != hook.Blocks || x.FailClosed || x.Event == hook.WorktreeCreate || x.Async {
		return
	}
	refuses := x.refuses()
	for _, s := range x.code {
		inner := tested(s)
		for _, at := range exitsOne().FindAllStringSubmatchIndex(s.text, 100) {
			holds := func(n syntax.Node) bool { return int(n.Pos().Offset()) < at[0] && at[0] < int(n.End().Offset()) }
			if slices.ContainsFunc(inner, holds) {
				continue
			}
			near := leadUp(s.text, at[0])
			refusal, trouble := refusalWords().MatchString(near), troubleWords().MatchString(near)
			if trouble && (!refusal || refuses) || !refusal && refuses || saysNo().MatchString(near) {
				continue
			}
			f := Finding{
				Severity: Fault, Kind: "exit-1",
				Message: "exit status 1 is an error that blocks nothing; only 2 refuses", Cost: failsOpen,
			}
			if !refusal && !x.guards() {
				f.Severity, f.Remedy = Advice, "exit 2, if this is meant to block"
				x.reportIn(s, at[0], f)
			} else {
				x.reportIn(s, at[0], f, settings.Edit{Start: at[2], End: at[3], Text: "2"})
			}
		}
	}
}

// leadUp returns the line that holds an offset, up to there, and the two before
// it, but nothing from before an earlier exit.
func leadUp(text string, offset int) string {
	lines := strings.Split(text[max(0, offset-400):offset], "\n")
	near := strings.Join(lines[max(0, len(lines)-3):], "\n")
	if i := strings.LastIndex(strings.TrimSuffix(near, "exit"), "exit"); i >= 0 {
		return near[i:]
	}
	return near
}

// imagined matches a read of a variable that is believed to hold a part of the event.
var imagined = lazy(`(?:\$\{?|\benv\.|(?i:env|environ|getenv)(?:\.get)?[\[(]\s*["'])` +
	`((?:USER_)?PROMPT|(?:CLAUDE_|HOOK_)?TOOL_(?:INPUT|NAME|OUTPUT|RESULT|RESPONSE|ARGS|PARAMS|USE)\w*|` +
	`(?:CLAUDE_|HOOK_)(?:FILE|FILE_PATHS?|COMMAND|PROMPT|USER_PROMPT|INPUT|HOOK_INPUT|EVENT|EVENT_TYPE|NOTIFICATION)` +
	`)\b(:?[-=+])?`)

// imaginedInline adds names that a script may well be given, but a command line is not.
var imaginedInline = lazy(`\$\{?(FILES?|FILE_?PATHS?|file_path|ARGUMENTS)\b(:?[-=+])?`)

// borrows matches a script that takes in code of its author's from elsewhere,
// which may set any variable and reshape any answer.
var borrows = lazy(`(?m)(^|[;&])\s*(source|\.|eval) |\b(from|require|import)[ ("']+\.|` +
	`^from \w*(lib|util|common|helper|hook)`)

var readsStdin = lazy(`(?i)stdin|\$\(cat\b|\bread -r|readFileSync\(0`)

func (x *hookExam) checkVariables() {
	for _, s := range x.code {
		reads := imagined().FindAllStringSubmatchIndex(s.text, 100)
		if s.path == "" {
			reads = append(reads, imaginedInline().FindAllStringSubmatchIndex(s.text, 100)...)
		}
		for _, at := range reads {
			name := s.text[at[2]:at[3]]
			_, isSet := environ.Lookup(x.environment(), name)
			isSet = isSet || x.has(borrows) && !strings.HasPrefix(name, "CLAUDE_") && name != "HOOK_TOOL_INPUT"
			assigned := lazy(`(^|[^\w{$])` + name +
				`\s*=[^=]|\b(read|for|local|mapfile|readarray|printf -v)\b[\w '-]* ` + name + `\b`)
			if isSet || x.has(assigned) || x.adapted && name == "HOOK_TOOL_INPUT" || at[4] >= 0 && x.has(readsStdin) {
				continue
			}
			f := Finding{
				Severity: Fault, Kind: "unset-variable", Message: "Claude Code never sets " + name,
				Cost:   "the hook judges empty text",
				Remedy: "read the event, which is JSON, from standard input",
			}
			if x.has(readsStdin) && s.path != "" && !s.shell {
				f.Severity = Advice // it is probably a fallback
			}
			if name == "HOOK_TOOL_INPUT" {
				f.fix = x.adapt()
			}
			x.reportIn(s, at[0], f)
		}
	}
}

// adapter is the command that gives a hook the short forms.
var adapter = []string{"pawl", "adapt", "--"}

var plainCommand = lazy(`^[^=;|&<>()\n` + "`" + `]*$`)

// adapt returns the fix that runs the hook under `pawl adapt`.
func (x *hookExam) adapt() fix {
	if !x.onPath(adapter[0]) || x.Shell != "" {
		return fix{}
	}
	if x.Args != nil {
		return editSettings(x.File, x.setWords(adapter[0], slices.Concat(adapter[1:], []string{x.Command}, x.Args))...)
	}
	command := x.Command
	if !plainCommand().MatchString(command) || len(x.code) == 1 || strings.Contains(command, "HOOK_TOOL_INPUT") {
		command = "sh -c " + shellQuote(command)
	}
	return editSettings(x.File, x.setWords(strings.Join(adapter, " ")+" "+command, nil)...)
}

var usesJQ = lazy(`(?m)(?:^|[|(])\s*jq `)

// checkJQ looks for the one helper that most shell hooks need and systems lack.
func (x *hookExam) checkJQ() {
	if s, at := x.find(usesJQ); s != nil && s.shell && !x.onPath("jq") && !x.mentions("-v jq") &&
		!x.mentions("which jq") {
		x.reportIn(s, at[1], Finding{
			Severity: Fault, Kind: missingCommand, Message: "jq is not on the PATH", Cost: "the hook judges empty text",
			Remedy: "install it",
		})
	}
}

var opensStdin = lazy(`(?:readFileSync|open)\((["']/dev/stdin["'])|\b(?:cat|jq)\b[^<|\n]* (/dev/stdin)`)

func (x *hookExam) checkStdin() {
	s, at := x.find(opensStdin)
	if s == nil || x.adapted {
		return
	}
	edit := settings.Edit{Start: at[4], End: at[5], Text: "-"}
	if at[2] >= 0 {
		edit = settings.Edit{Start: at[2], End: at[3], Text: "0"}
	}
	x.reportIn(s, at[0], Finding{
		Severity: Fault, Kind: "dev-stdin",
		Message: "the event comes on a socket, which cannot be opened as /dev/stdin on Linux",
		Cost:    "the hook never sees the event",
	}, edit)
}

var (
	nestedKey = lazy(`\b(permissionDecision|updatedInput|additionalContext|updatedToolOutput)` +
		`(?:[\\"']*\s*(?::|=>)|["']\]\s*=)`)
	nesting       = lazy(`hookSpecificOutput`)
	eventName     = lazy(pair("hookEventName", `\w+`))
	wrongDecision = lazy(pair("decision", `deny|denied|reject|BLOCK|DENY`))
	wrongVerdict  = lazy(pair("permissionDecision", `block|denied|reject|DENY|Deny|BLOCK`))
	haltsOnly     = lazy(`\bcontinue[\\"']+\s*:\s*(?i:false)`)
)

// checkAnswer finds JSON that Claude Code ignores, or rejects.
func (x *hookExam) checkAnswer() {
	f := Finding{Severity: Fault, Kind: "ignored-answer", Cost: "the answer has no effect"}
	if x.has(exitsTwo) || x.has(borrows) { // the JSON may be for some other client, or only a part
		f.Severity = Advice
	}
	envelope := fmt.Sprintf(`{"hookSpecificOutput": {"hookEventName": %q, `, x.Event)
	if s, at := x.find(nestedKey); s != nil && !x.has(nesting) {
		key := s.text[at[2]:at[3]]
		f.Message, f.Remedy = key+" counts only inside hookSpecificOutput", "print "+envelope+quote(key)+": ...}}"
		if key == "updatedInput" && x.Event == hook.PreToolUse {
			f.Severity, f.Cost, f.fix = Fault, "the tool runs on the original input", x.adapt()
			f.Remedy += " with the whole input, which it replaces"
		}
		if key != "updatedInput" || !x.adapted {
			x.reportIn(s, at[0], f)
		}
		return
	}
	x.checkEventName(f, envelope)
	if s, at := x.find(wrongVerdict); s != nil {
		f.Message = "permissionDecision must be allow, ask, defer or deny"
		x.reportIn(s, at[0], f, settings.Edit{Start: at[2], End: at[3], Text: "deny"})
	}
	if s, at := x.find(wrongDecision); s != nil && !x.refuses() && x.spec.Form != hook.NoForm &&
		printsPair(s.text, at[0]) {
		f.Message = `a decision that refuses is "block"`
		x.reportIn(s, at[0], f, settings.Edit{Start: at[2], End: at[3], Text: "block"})
	}
	if s, at := x.find(haltsOnly); s != nil && x.Event == hook.PreToolUse && !x.refuses() {
		f.Message, f.Cost = `"continue": false ends the turn only after the tool has run`, failsOpen
		f.Remedy = "also exit 2, or print a deny"
		x.reportIn(s, at[0], f)
	}
}

// printsPair tells a key in an object from a variable of the same name.
func printsPair(text string, key int) bool {
	before := strings.TrimRight(text[:key], "\\\"' \t\r\n")
	return strings.HasSuffix(before, "{") || strings.HasSuffix(before, ",")
}

func (x *hookExam) checkEventName(f Finding, envelope string) {
	if s, at := x.find(nesting); s != nil && !x.mentions("hookEventName") {
		f.Message = "hookSpecificOutput needs a hookEventName"
		f.Remedy = "start the answer with " + strings.TrimSuffix(envelope, ", ")
		x.reportIn(s, at[0], f)
	} else if s, at := x.find(eventName); s != nil && !x.mentions(string(x.Event)) && !x.mentions("hook_event_name") {
		f.Message = fmt.Sprintf("the answer names the event %s, but the hook is on %s", s.text[at[2]:at[3]], x.Event)
		f.Remedy = "name the event that the hook is on"
		x.reportIn(s, at[0], f)
	}
}
