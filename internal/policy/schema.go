package policy

import "slices"

// A Section is one kind of entry in pawl.toml. The sections drive validation
// and the published JSON Schema alike.
type Section struct {
	Name   string
	Doc    string
	Single bool    // written [name], not [[name]]
	Keys   [][]Key // nil if any key is allowed
}

// A Key is one key of a [Section].
type Key struct {
	Name     string
	Type     Type
	Doc      string
	Required bool
	OneOf    []string // the values allowed, if they are few
	Keys     [][]Key  // of each of its Tables
}

// Type is the type of a [Key]'s value.
type Type uint8

// The types.
const (
	Text     Type = iota
	Texts         // a string or a list of them
	Number        // a number, or a decimal in a string
	Amount        // a Number, or an expression in a string
	Flag          // true or false
	Day           // a date, bare or in a string
	Calls         // a table with the keys of [TriggerKeys]
	Examples      // a list of commands and tables
	Tables        // a list of tables
	Switch        // true, false, or the options that make it true
	Anything
)

// TriggerKeys say which calls an entry is about.
var TriggerKeys = []Key{
	{Name: "tool", Type: Texts, Doc: "Tool names or globs. A bare name also matches an MCP tool."},
	{Name: "runs", Type: Texts, Doc: "Commands, however they are spelled, wrapped or chained."},
	{Name: "reads", Type: Texts, Doc: "Paths that are read."},
	{Name: "writes", Type: Texts, Doc: "Paths that are created, changed or deleted."},
	{Name: "deletes", Type: Texts, Doc: "Paths that are deleted or emptied."},
	{Name: "connects", Type: Texts, Doc: "Hosts that are connected to."},
	{Name: "reveals", Type: Texts, Doc: "Secrets that reach the output or the network."},
	{Name: "unknown", Type: Texts, Doc: "Reasons why the effects cannot be told."},
	{Name: "except", Type: Texts, Doc: "Commands, paths or hosts to leave out."},
	{Name: "when", Doc: "A condition. A missing field or a wrong type denies the call."},
}

var (
	idKey     = []Key{{Name: "id", Required: true, Doc: "The name that refusals and the audit trail use."}}
	maybeID   = []Key{{Name: "id", Doc: "The name that messages use."}}
	reasonKey = []Key{{Name: "reason", Doc: "What the model is told."}}

	exampleKeys = []Key{
		{Name: "stops", Type: Examples, Doc: "Calls that this entry must catch, run by `pawl test`."},
		{Name: "passes", Type: Examples, Doc: "Calls that this entry must let through."},
	}
	toolKeys = []Key{
		{Name: "tool", Type: Texts, Required: true, Doc: "Tool names or globs. A bare name also matches an MCP tool."},
		{Name: "when", Doc: "A condition that narrows the calls further."},
	}
	windowKeys = []Key{
		{
			Name: "window", Required: true,
			Doc: `A sliding window such as "24h", or "day", "week", "month", "all" or "session".`,
		},
		{Name: "zone", Doc: `The time zone of a day, a week or a month, such as "Europe/Berlin": UTC by default.`},
		{
			Name: "release",
			Doc:  "A condition on a failed call's error, under which the call is taken to have had no effect.",
		},
	}
	askKeys = []Key{
		{Name: "covers", Type: Texts, Doc: "The fields that an approval is for: the whole input by default."},
		{Name: "webhook_fields", Type: Texts, Doc: "The fields of the input that webhooks about an approval carry."},
	}
	freshKey    = []Key{{Name: "fresh", Doc: `The greatest age of the facts that this entry reads, such as "5m".`}}
	decimalsKey = []Key{{Name: "decimals", Type: Number, Doc: "The most decimal places that an amount may have."}}
	silentKey   = []Key{{Name: "silent", Type: Flag, Doc: "Do not tell the model that its input was changed."}}
	timeoutKey  = []Key{{Name: "timeout", Doc: `How long the command may take, such as "30s".`}}
)

var sections = [...]Section{
	{
		Name: "rule", Doc: "A verdict on calls, by their tool, effects and input.",
		Keys: [][]Key{idKey, TriggerKeys, reasonKey, freshKey, askKeys, exampleKeys, {
			{
				Name: "verdict", Required: true, OneOf: []string{"deny", "ask", "allow", "watch"},
				Doc: "What happens. Watch only records.",
			},
			{Name: "instead", Doc: "What the model should do instead."},
			{Name: "after", Type: Calls, Doc: "The rule applies only once such a call has been made in the session."},
			{Name: "requires", Type: Calls, Doc: "The rule applies until such a call has succeeded in the session."},
			{Name: "since", Type: Calls, Doc: "Such a call undoes what `requires` saw."},
		}},
	},
	{
		Name: "limit", Doc: "A bound on one argument of one call.",
		Keys: [][]Key{idKey, toolKeys, reasonKey, silentKey, decimalsKey, freshKey, askKeys, exampleKeys, {
			{Name: "field", Required: true, Doc: "A dotted path. items[*].price checks each element."},
			{Name: "max", Type: Amount, Doc: "The greatest amount allowed: a number, or an expression over facts."},
			{Name: "min", Type: Number, Doc: "The least amount allowed: 0 by default."},
			{Name: "over", OneOf: []string{"deny", "ask", "clamp"}, Doc: "What happens above max: deny by default."},
		}},
	},
	{
		Name: "budget", Doc: "A bound on a total across calls, agents and processes.",
		Keys: [][]Key{idKey, TriggerKeys, windowKeys, reasonKey, decimalsKey, freshKey, askKeys, exampleKeys, {
			{Name: "sum", Doc: "The field to add up. Leave it out to count calls."},
			{Name: "per", Type: Texts, Doc: "The fields whose values each get a total of their own."},
			{
				Name: "max", Type: Amount, Required: true,
				Doc: "The greatest total allowed: a number, or an expression over facts.",
			},
			{
				Name: "over", OneOf: []string{"deny", "ask"},
				Doc: "What happens to a call that does not fit: deny by default.",
			},
		}},
	},
	{
		Name: "duplicate", Doc: "A refusal of the same call twice.",
		Keys: [][]Key{idKey, toolKeys, windowKeys, reasonKey, {
			{Name: "fields", Type: Texts, Doc: "The fields that make two calls the same: all of them by default."},
		}},
	},
	{
		Name: "fact", Doc: "Tool results to remember for the session, as facts.ID in conditions.",
		Keys: [][]Key{idKey, toolKeys, {
			{Name: "key", Doc: "The field, of the result or else the input, that tells results apart: facts.ID[key]."},
			{Name: "value", Doc: "The part of the result to keep: all of it by default."},
		}},
	},
	{
		Name: "rewrite", Doc: "A change to one field of a call's input.",
		Keys: [][]Key{idKey, toolKeys, silentKey, exampleKeys, {
			{Name: "field", Required: true, Doc: "A dotted path."},
			{Name: "set", Type: Anything, Doc: "The value that the field gets."},
			{Name: "redact", Type: Flag, Doc: "Replace the secrets in the field."},
			{Name: "normalize", Type: Flag, Doc: "Make the path in the field absolute and clean."},
		}},
	},
	{
		Name: "exception", Doc: "A narrow case in which a rule does not apply.",
		Keys: [][]Key{TriggerKeys, {
			{Name: "rule", Type: Texts, Required: true, Doc: "The ids of the rules."},
			{Name: "reason", Required: true, Doc: "Why this case is safe."},
			{Name: "expires", Type: Day, Doc: "The last day on which the exception holds, in UTC."},
		}},
	},
	{
		Name: "prompt", Doc: "A pattern that blocks a turn.",
		Keys: [][]Key{idKey, reasonKey, {
			{Name: "matches", Required: true, Doc: "A regular expression, in RE2 syntax."},
		}},
	},
	{
		Name: "context", Doc: "Text that the model is given.",
		Keys: [][]Key{maybeID, timeoutKey, {
			{Name: "text", Doc: "The text itself."},
			{Name: "file", Doc: "A file that holds the text."},
			{Name: "run", Doc: "A command that prints the text."},
			{
				Name: "on", Type: Texts, OneOf: []string{OnStart, OnSubagent, OnPrompt},
				Doc: "When it is given: at start and to subagents by default.",
			},
			{Name: "paths", Type: Texts, Doc: "Give it when one of these paths is first read or written."},
		}},
	},
	{
		Name: "before_stop", Doc: "A check that must pass before the turn may end.",
		Keys: [][]Key{idKey, timeoutKey, {
			{Name: "run", Required: true, Doc: "The command."},
			{Name: "tries", Type: Number, Doc: "How often the model is sent back: 3 by default."},
			{Name: "paths", Type: Texts, Doc: "Check only turns that changed one of these paths."},
		}},
	},
	{
		Name: "format", Doc: "A command that is run on the files that the agent changed.",
		Keys: [][]Key{idKey, timeoutKey, {
			{Name: "run", Required: true, Doc: "The command. The files are added as arguments."},
			{Name: "paths", Type: Texts, Required: true, Doc: "The files that it is for."},
			{Name: "on", OneOf: []string{OnStop, OnEdit}, Doc: "When it runs: once, as the turn ends, by default."},
		}},
	},
	{
		Name: "notify", Doc: "A command that tells a person what happened.",
		Keys: [][]Key{maybeID, {
			{Name: "run", Required: true, Doc: "The command. The message is added as an argument."},
			{
				Name: "on", Type: Texts, OneOf: []string{OnDeny, OnAsk, OnStop},
				Doc: "What it reports: all three by default.",
			},
		}},
	},
	{
		Name: "program",
		Doc:  "How a program reads its arguments, and what it does.", Keys: [][]Key{programKeys, descriptionKeys},
	},
	{Name: "packs", Single: true, Doc: "A setting for a built-in pack, or for one of its rules by id."},
	{Name: "fence", Single: true, Doc: "What the fence opens to every shell command.", Keys: [][]Key{fenceKeys}},
	{
		Name: "undo", Single: true, Doc: "The store that lets calls be undone. Not for a project's file.",
		Keys: [][]Key{{
			{Name: "enabled", Type: Flag, Doc: "False turns undo off, unless another file says true."},
			{Name: "keep", Doc: `How long a call can be undone: "14d" by default.`},
			{Name: "max_mb", Type: Number, Doc: "The most room that the store takes: 2048 by default."},
		}},
	},
	{
		Name: "audit", Single: true, Doc: "The retention of the audit trail. Not for a project's file.",
		Keys: [][]Key{{
			{Name: "keep", Doc: `How long records are kept: "90d" by default.`},
			{Name: "max_mb", Type: Number, Doc: "The size past which the oldest records go early: 2048 by default."},
		}},
	},
}

// Sections describes the whole language. The result must not be modified.
func Sections() []Section { return sections[:] }

func findSection(name string) *Section {
	if i := slices.IndexFunc(sections[:], func(s Section) bool { return s.Name == name }); i >= 0 {
		return &sections[i]
	}
	return nil
}

func sectionNames() []string {
	names := make([]string, len(sections))
	for i := range sections {
		names[i] = sections[i].Name
	}
	return names
}
