package hook

import (
	"iter"
	"slices"
	"time"
)

// A Name says which event this is.
type Name string

// The events of Claude Code's protocol.
const (
	SessionStart         Name = "SessionStart"
	Setup                Name = "Setup"
	SessionEnd           Name = "SessionEnd"
	UserPromptSubmit     Name = "UserPromptSubmit"
	UserPromptExpansion  Name = "UserPromptExpansion"
	Stop                 Name = "Stop"
	StopFailure          Name = "StopFailure"
	Interrupt            Name = "Interrupt"
	PreToolUse           Name = "PreToolUse"
	PreSkillShellCommand Name = "PreSkillShellCommand"
	PermissionRequest    Name = "PermissionRequest"
	PermissionDenied     Name = "PermissionDenied"
	PostToolUse          Name = "PostToolUse"
	PostToolUseFailure   Name = "PostToolUseFailure"
	PostToolBatch        Name = "PostToolBatch"
	SubagentStart        Name = "SubagentStart"
	SubagentStop         Name = "SubagentStop"
	TaskCreated          Name = "TaskCreated"
	TaskCompleted        Name = "TaskCompleted"
	TeammateIdle         Name = "TeammateIdle"
	PreCompact           Name = "PreCompact"
	PostCompact          Name = "PostCompact"
	PreModelSwitch       Name = "PreModelSwitch"
	PostModelSwitch      Name = "PostModelSwitch"
	ConfigChange         Name = "ConfigChange"
	InstructionsLoaded   Name = "InstructionsLoaded"
	CwdChanged           Name = "CwdChanged"
	FileChanged          Name = "FileChanged"
	DirectoryAdded       Name = "DirectoryAdded"
	WorktreeCreate       Name = "WorktreeCreate"
	WorktreeRemove       Name = "WorktreeRemove"
	Elicitation          Name = "Elicitation"
	ElicitationResult    Name = "ElicitationResult"
	Notification         Name = "Notification"
	MessageDisplay       Name = "MessageDisplay"
)

// GatesTool reports whether the event announces a tool call that has yet to
// run. A guard that cannot decide such an event must deny it.
func (n Name) GatesTool() bool {
	return n == PreToolUse || n == PreSkillShellCommand || n == PermissionRequest
}

// Power is what a hook's exit status 2 achieves on an event.
type Power uint8

// The powers.
const (
	Observes Power = iota // nothing: the event goes ahead
	Comments              // the reason reaches the model, after the fact
	Blocks                // what the event announces does not happen
)

// A Form is the JSON shape in which an event takes a verdict.
type Form uint8

// The forms.
const (
	NoForm         Form = iota
	BlockForm           // {"decision": "block", "reason": ...}
	PermissionForm      // permissionDecision, inside hookSpecificOutput
	BehaviorForm        // decision.behavior, inside hookSpecificOutput
)

// A Spec describes one event. Its slices are shared: do not modify them.
type Spec struct {
	Name    Name
	Fields  []string // the payload's typed keys, beside those that every event has
	Matcher string   // the key that a matcher tests; empty if matchers are ignored
	Exit2   Power
	Form    Form
	Outputs []string // the keys honoured in hookSpecificOutput, beside the verdict

	PlainContext bool          // stdout that is not JSON becomes context
	AsksModel    bool          // prompt and agent handlers run
	NoHTTP       bool          // http handlers do not run
	Timeout      time.Duration // the default timeout, where shorter than the handler type's
}

var (
	contextOnly = []string{"additionalContext"}
	taskFields  = []string{"task_id", "task_subject", "task_description", "teammate_name", "team_name"}
	modelFields = []string{"from_model", "to_model", "source"}
	formOutputs = []string{"action", "content"}
	watchPaths  = []string{"watchPaths"}
)

var specs = [...]Spec{
	{
		Name: PreToolUse, Fields: []string{"tool_name", "tool_input", "tool_use_id", "mcp_server"},
		Matcher: "tool_name", Exit2: Blocks, Form: PermissionForm, AsksModel: true,
		Outputs: []string{"updatedInput", "additionalContext"},
	},
	{
		Name:    PostToolUse,
		Fields:  []string{"tool_name", "tool_input", "tool_response", "tool_use_id", "duration_ms", "mcp_server"},
		Matcher: "tool_name", Exit2: Comments, Form: BlockForm, AsksModel: true,
		Outputs: []string{"additionalContext", "updatedToolOutput", "classifierContext"},
	},
	{
		Name: PostToolUseFailure,
		Fields: []string{
			"tool_name", "tool_input", "tool_use_id", "error", "is_interrupt", "no_effect", "duration_ms", "mcp_server",
		},
		Matcher: "tool_name", Exit2: Comments, AsksModel: true, Outputs: contextOnly,
	},
	{
		Name: PostToolBatch, Fields: []string{"tool_calls"},
		Exit2: Blocks, Form: BlockForm, AsksModel: true, Outputs: contextOnly,
	},
	{
		Name: PreSkillShellCommand, Fields: []string{"tool_name", "tool_input", "tool_use_id", "command_name"},
		Matcher: "tool_name", Exit2: Blocks, Form: PermissionForm,
	},
	{
		Name: PermissionRequest, Fields: []string{"tool_name", "tool_input", "permission_suggestions", "mcp_server"},
		Matcher: "tool_name", Form: BehaviorForm, AsksModel: true,
	},
	{
		Name: PermissionDenied, Fields: []string{"tool_name", "tool_input", "tool_use_id", "reason", "mcp_server"},
		Matcher: "tool_name", AsksModel: true, Outputs: []string{"retry"},
	},

	{
		Name: SessionStart, Fields: []string{"source"}, Matcher: "source", PlainContext: true, NoHTTP: true,
		Outputs: []string{"additionalContext", "initialUserMessage", "sessionTitle", "watchPaths", "reloadSkills"},
	},
	{Name: Setup, Fields: []string{"trigger"}, Matcher: "trigger", NoHTTP: true, Outputs: contextOnly},
	{Name: SessionEnd, Fields: []string{"reason"}, Matcher: "reason", Timeout: 1500 * time.Millisecond},

	{
		Name: UserPromptSubmit, Fields: []string{"prompt", "source"}, Exit2: Blocks, Form: BlockForm,
		PlainContext: true, AsksModel: true, Timeout: 30 * time.Second,
		Outputs: []string{"additionalContext", "sessionTitle", "suppressOriginalPrompt"},
	},
	{
		Name: UserPromptExpansion, Fields: []string{"command_name", "command_args", "prompt"}, Matcher: "command_name",
		Exit2: Blocks, Form: BlockForm, PlainContext: true, AsksModel: true, Outputs: contextOnly,
	},
	{
		Name: Stop, Fields: []string{"stop_hook_active", "last_assistant_message"},
		Exit2: Blocks, Form: BlockForm, AsksModel: true, Outputs: contextOnly,
	},
	{Name: StopFailure, Fields: []string{"error", "last_assistant_message"}, Matcher: "error"},
	{Name: Interrupt, Fields: []string{"source", "reason"}},

	{Name: SubagentStart, Matcher: "agent_type", Outputs: contextOnly},
	{
		Name: SubagentStop, Fields: []string{"stop_hook_active", "agent_transcript_path", "last_assistant_message"},
		Matcher: "agent_type", Exit2: Blocks, Form: BlockForm, AsksModel: true, Outputs: contextOnly,
	},
	{Name: TaskCreated, Fields: taskFields, Exit2: Blocks, Form: BlockForm, AsksModel: true},
	{Name: TaskCompleted, Fields: taskFields, Exit2: Blocks, AsksModel: true},
	{Name: TeammateIdle, Fields: []string{"teammate_name", "team_name"}, Exit2: Blocks, AsksModel: true},

	{
		Name: PreCompact, Fields: []string{"trigger", "custom_instructions"},
		Matcher: "trigger", Exit2: Blocks, Form: BlockForm,
	},
	{Name: PostCompact, Fields: []string{"trigger", "compact_summary"}, Matcher: "trigger"},
	{Name: PreModelSwitch, Fields: modelFields, Exit2: Blocks, Form: PermissionForm},
	{Name: PostModelSwitch, Fields: modelFields, Outputs: contextOnly},

	{Name: ConfigChange, Fields: []string{"source", "file_path"}, Matcher: "source", Exit2: Blocks, Form: BlockForm},
	{Name: InstructionsLoaded, Fields: []string{"file_path", "memory_type", "load_reason"}, Matcher: "load_reason"},
	{Name: CwdChanged, Fields: []string{"old_cwd", "new_cwd"}, Outputs: watchPaths},
	{Name: FileChanged, Fields: []string{"file_path", "event"}, Matcher: "file_path", Outputs: watchPaths},
	{Name: DirectoryAdded, Fields: []string{"directory", "source"}, Matcher: "source"},
	{Name: WorktreeCreate, Fields: []string{"name"}, Exit2: Blocks, Outputs: []string{"worktreePath"}},
	{Name: WorktreeRemove, Fields: []string{"worktree_path"}},

	{
		Name: Elicitation, Fields: []string{"mcp_server_name", "message", "mode", "requested_schema"},
		Matcher: "mcp_server_name", Exit2: Blocks, Outputs: formOutputs,
	},
	{
		Name: ElicitationResult, Fields: []string{"mcp_server_name", "mode", "action", "content"},
		Matcher: "mcp_server_name", Exit2: Blocks, Outputs: formOutputs,
	},
	{Name: Notification, Fields: []string{"message", "notification_type"}, Matcher: "notification_type"},
	{
		Name: MessageDisplay, Fields: []string{"delta", "final"},
		Timeout: 10 * time.Second, Outputs: []string{"displayContent"},
	},
}

// Lookup describes the named event. An unknown event has no fields or powers.
func Lookup(name Name) (spec Spec, known bool) {
	for i := range specs {
		if specs[i].Name == name {
			return specs[i], true
		}
	}
	return Spec{Name: name}, false
}

// Specs yields every known event.
func Specs() iter.Seq[Spec] { return slices.Values(specs[:]) }
