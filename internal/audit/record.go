// Package audit keeps the record of what Pawl saw and decided: hash-chained
// JSON Lines, with secrets redacted and large values cut.
package audit

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/jsonvalue"
)

// version is that of the format of records, and of the files beside them.
const version = 1

// timeFormat has a fixed width, so that times sort as text.
const timeFormat = "2006-01-02T15:04:05.000000Z"

// A Sink stores records. It is safe for concurrent use.
type Sink interface {
	// Append returns once the record is stored. It stores what [Scrub] makes
	// of the record, and modifies nothing in the original but Seq and Defied.
	Append(ctx context.Context, r *Record) error
}

// Kind says what a record is about.
type Kind string

// The kinds. The trail itself writes Retention and Repair.
const (
	Decision     Kind = "decision" // a tool call was judged
	Result       Kind = "result"   // a tool call succeeded
	Failure      Kind = "failure"  // a tool call failed; Reason has the error
	Change       Kind = "change"   // a tool call changed files or refs; Effects says which
	Block        Kind = "block"    // the fence kept a command from doing something
	Undo         Kind = "undo"     // a person put such changes back
	SessionStart Kind = "session_start"
	SessionEnd   Kind = "session_end"
	Prompt       Kind = "prompt"
	StopCheck    Kind = "stop_check"
	ConfigChange Kind = "config_change"
	PolicyChange Kind = "policy_change" // a team's policy was put in force
	PolicyBroken Kind = "policy_broken" // a team's policy could not be; Reason says why
	Adjustment   Kind = "adjustment"    // a person changed a budget's total
	Approval     Kind = "approval"
	Rejection    Kind = "rejection"
	Settlement   Kind = "settlement" // totals changed after a call's decision
	Alarm        Kind = "alarm"      // a call that was denied ran all the same
	Allowance    Kind = "allowance"  // a person let calls through with `pawl allow`, or took that back
	Trust        Kind = "trust"
	Retention    Kind = "retention" // old files were removed
	Repair       Kind = "repair"    // damage was found before a write
)

// Kinds lists every kind.
func Kinds() []Kind {
	return []Kind{
		Decision, Result, Failure, Block, Change, Undo, SessionStart, SessionEnd, Prompt, StopCheck,
		ConfigChange, PolicyChange, PolicyBroken, Adjustment, Approval, Rejection, Settlement, Trust, Retention, Repair,
		Alarm, Allowance,
	}
}

// KindsButResults lists the kinds that a list for people shows: a result or a
// settlement mostly repeats its call.
func KindsButResults() []Kind {
	return slices.DeleteFunc(Kinds(), func(k Kind) bool { return k == Result || k == Settlement })
}

// A Record is one entry of the trail. Only Kind is required.
type Record struct {
	Seq  int64     // its place in the chain that holds it, from 1; set by the sink
	ID   string    // unique, and kept when a record is shipped; made if empty
	Time time.Time // now, if zero
	Kind Kind

	Agent        string // the client, such as "claude"
	Session      string
	Subagent     string // the subagent's id
	SubagentType string
	Project      string
	Cwd          string
	Person       string // on a team's trail
	Machine      string

	Call      string          // the client's id for the tool call
	Tool      string          // the full name
	Input     jsonvalue.Value // the tool's input; for other kinds, their details
	Rewritten jsonvalue.Value // the input that Pawl sent on instead
	Output    jsonvalue.Value

	Verdict hook.Verdict
	Rules   []string // the ids of the rules that matched, the deciding one first
	Effects []string // what the call would do, as phrases
	Reason  string
	Took    time.Duration
	Fence   string // what held a shell command, as in "landlock+seccomp"; empty if the fence is not on
	Remarks

	Money   *Money   // nil unless the record is about a metered call or an adjustment
	Request *Request // nil unless it is about a request for approval
	Lift    *Lift    // nil unless it is a refusal that `pawl allow` can lift

	Partial bool // Input or Output was redacted or cut; set by Scrub

	// Approved means that the call was asked about and then ran. It is never
	// stored: a [Reader] sets it if it holds the call's result.
	Approved bool
	// Defied means that this is the result of a call whose last verdict was a
	// denial. It is never stored: a team's [Sink] sets it.
	Defied bool
}

// Remarks name the rules whose part in a decision its verdict does not show.
// Each is among the record's Rules too.
type Remarks struct {
	// WouldDeny and WouldAsk only watched, and would have given that verdict.
	WouldDeny []string `json:"would_deny,omitempty"`
	WouldAsk  []string `json:"would_ask,omitempty"`
	// Overridden would have stopped the call, but for a person's approval or exception.
	Overridden []string `json:"overridden,omitempty"`
}

// Judged reports whether the record's verdict means anything.
func (r *Record) Judged() bool {
	return r.Kind == Decision || r.Kind == Prompt || r.Kind == StopCheck || r.Verdict != hook.Pass
}

// EndsCall reports whether the record is the result of a call that has an id.
func (r *Record) EndsCall() bool { return (r.Kind == Result || r.Kind == Failure) && r.Call != "" }

// newID returns 128 bits that begin with the time, which keeps a database's index compact.
func newID(now time.Time) string {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], uint64(now.UnixMilli())<<16|rand.Uint64()>>48)
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	return hex.EncodeToString(id[:])
}

// MarshalJSON returns the record as it is stored, without the chain's hashes
// and with what a [Reader] has added.
func (r *Record) MarshalJSON() ([]byte, error) {
	line := r.appendBody(appendStart(make([]byte, 0, 512), r.Seq))
	if r.Approved {
		line = append(appendKey(line, "approved"), "true"...)
	}
	return append(line, '}'), nil
}

// UnmarshalJSON is [Parse].
func (r *Record) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(data)
	if err == nil {
		*r = *parsed
	}
	return err
}

func appendStart(dst []byte, seq int64) []byte {
	return strconv.AppendInt(append(dst, lineStart...), seq, 10)
}

// appendBody appends the fields that do not depend on the chain. Readers rely
// on the order: an index groups records by the text from kind up to took_us,
// and all that can nest comes after that.
func (r *Record) appendBody(dst []byte) []byte {
	dst = appendText(dst, "id", r.ID)
	dst = append(appendTime(append(dst, timeKey...), r.Time), '"')
	dst = appendText(dst, "kind", string(r.Kind))
	dst = appendText(dst, "agent", r.Agent)
	dst = appendText(dst, "project", r.Project)
	dst = appendText(dst, "person", r.Person)
	dst = appendText(dst, "machine", r.Machine)
	if r.Judged() {
		dst = appendText(dst, "verdict", r.Verdict.String())
	}
	dst = appendList(dst, "rules", r.Rules)
	dst = appendList(dst, "would_deny", r.WouldDeny)
	dst = appendList(dst, "would_ask", r.WouldAsk)
	dst = appendList(dst, "overridden", r.Overridden)
	dst = strconv.AppendInt(append(dst, tookKey...), r.Took.Microseconds(), 10)
	dst = appendText(dst, "session", r.Session)
	dst = appendText(dst, "subagent", r.Subagent)
	dst = appendText(dst, "subagent_type", r.SubagentType)
	dst = appendText(dst, "cwd", r.Cwd)
	dst = appendText(dst, "call", r.Call)
	dst = appendText(dst, "tool", r.Tool)
	dst = appendText(dst, "fence", r.Fence)
	dst = appendText(dst, "reason", r.Reason)
	dst = appendList(dst, "effects", r.Effects)
	dst = appendMoney(dst, r.Money)
	dst = appendRequest(dst, r.Request)
	dst = appendLift(dst, r.Lift)
	dst = appendValue(dst, "input", r.Input)
	dst = appendValue(dst, "rewritten", r.Rewritten)
	dst = appendValue(dst, "output", r.Output)
	if r.Partial {
		dst = append(appendKey(dst, "partial"), "true"...)
	}
	return dst
}

// appendTime appends a time in [timeFormat], by way of the one layout for which package time has a fast path.
func appendTime(dst []byte, t time.Time) []byte {
	dst = t.UTC().AppendFormat(dst, time.RFC3339)
	zone := len(dst) - len("Z")
	dst = strconv.AppendInt(dst[:zone], int64(1e6+t.Nanosecond()/1e3), 10)
	dst[zone] = '.' // in place of the 1, which kept the leading zeros
	return append(dst, 'Z')
}

func appendKey(dst []byte, key string) []byte {
	return append(append(append(dst, `,"`...), key...), `":`...)
}

func appendText(dst []byte, key, text string) []byte {
	if text == "" {
		return dst
	}
	return jsonvalue.AppendString(appendKey(dst, key), text)
}

func appendValue(dst []byte, key string, v jsonvalue.Value) []byte {
	if v.Kind() == jsonvalue.Missing {
		return dst
	}
	return v.Append(appendKey(dst, key))
}

func appendList(dst []byte, key string, list []string) []byte {
	if len(list) == 0 {
		return dst
	}
	dst = appendKey(dst, key)
	separator := byte('[')
	for _, text := range list {
		dst, separator = jsonvalue.AppendString(append(dst, separator), text), ','
	}
	return append(dst, ']')
}

// Parse reads one record. It does not check the chain.
func Parse(line []byte) (*Record, error) {
	v, err := jsonvalue.Parse(line)
	if err != nil {
		return nil, err
	}
	return decode(v)
}

func decode(v jsonvalue.Value) (*Record, error) {
	switch got := v.Get("v").Text(); got {
	case strconv.Itoa(version):
	case "":
		return nil, errors.New("not an audit record")
	default:
		return nil, fmt.Errorf("the record has format %s, and this Pawl reads format %d", got, version)
	}
	r := new(Record)
	for _, m := range v.Members() {
		if err := r.set(m.Key, m.Value); err != nil {
			return nil, fmt.Errorf("the record's %s: %w", m.Key, err)
		}
	}
	return r, nil
}

func (r *Record) set(key string, v jsonvalue.Value) (err error) {
	switch key {
	case "seq":
		r.Seq, err = strconv.ParseInt(v.Text(), 10, 64)
	case "time":
		r.Time, err = time.Parse(time.RFC3339, v.Str())
	case "kind":
		r.Kind = Kind(v.Str())
	case "verdict":
		err = r.Verdict.UnmarshalText([]byte(v.Str()))
	case "took_us":
		var n int64
		n, err = strconv.ParseInt(v.Text(), 10, 64)
		r.Took = time.Duration(n) * time.Microsecond
	case "rules":
		r.Rules = texts(v)
	case "fence":
		r.Fence = v.Str()
	case "would_deny":
		r.WouldDeny = texts(v)
	case "would_ask":
		r.WouldAsk = texts(v)
	case "overridden":
		r.Overridden = texts(v)
	case "approved":
		r.Approved = v.IsTrue()
	case "effects":
		r.Effects = texts(v)
	case "money":
		r.Money = readMoney(v)
	case "lift":
		r.Lift = readLift(v)
	case "request":
		r.Request = readRequest(v)
	case "input":
		r.Input = v
	case "rewritten":
		r.Rewritten = v
	case "output":
		r.Output = v
	case "partial":
		r.Partial = v.IsTrue()
	case "reason":
		r.Reason = v.Str()
	default:
		for _, name := range r.names() {
			if name.key == key {
				*name.text = v.Str()
			}
		}
	}
	return err
}

type namedText struct {
	key  string
	text *string
}

// names returns the fields that identify something.
func (r *Record) names() [11]namedText {
	return [...]namedText{
		{"id", &r.ID}, {"agent", &r.Agent}, {"session", &r.Session}, {"subagent", &r.Subagent},
		{"subagent_type", &r.SubagentType}, {"project", &r.Project}, {"cwd", &r.Cwd},
		{"person", &r.Person}, {"machine", &r.Machine}, {"call", &r.Call}, {"tool", &r.Tool},
	}
}

func texts(v jsonvalue.Value) []string {
	var list []string
	for _, item := range v.Items() {
		list = append(list, item.Str())
	}
	return list
}
