package guard

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/ledger"
)

// seekApproval stands in for a prompt that nobody can answer: the call passes if
// a person has approved it, and is otherwise denied with a request's code.
func (x *exchange) seekApproval(ctx context.Context) error {
	d := &x.Decision
	role, err := x.joinRoutes(ctx)
	if err != nil {
		return err
	}
	if role == covered {
		d.Answer(hook.Pass, "Approved a moment ago.")
		return nil
	}
	request := x.request()
	a, err := x.Ledger.Ask(ctx, x.now, request)
	if role == leading {
		err = errors.Join(err, x.tellRoutes(ctx, err == nil && a.State == ledger.Used))
	}
	if err != nil {
		return err
	}
	a.Shared = request.Shared
	x.Approval = &a
	switch a.State {
	case ledger.Used:
		d.Answer(hook.Pass, fmt.Sprintf("Approved by %s with the code %s.", a.By, a.Code))
	case ledger.Rejected:
		d.Answer(hook.Deny, fmt.Sprintf("%s rejected this call (%s)%s Do not send it again.", a.By, a.Code, noted(a)))
	default:
		d.Answer(hook.Deny, "Nobody can be asked here: "+x.howToApprove(a)+", after which the same call passes once.")
	}
	return nil
}

// noted ends a sentence with the note of an answer, if it has one.
func noted(a ledger.Approval) string {
	if a.Note == "" {
		return "."
	}
	return fmt.Sprintf(", with the note %q.", a.Note)
}

func (x *exchange) howToApprove(a ledger.Approval) string {
	if a.Shared || a.Caller != "" {
		return "an approver can answer on the team's dashboard, or run `pawl approve " + a.Code + " --server URL`"
	}
	return fmt.Sprintf("a person can run `pawl approve %s`", a.Code)
}

// wordForCustomer replaces the reason of a call that waits for approval, or was
// rejected, with words that a model can pass on to somebody who has no terminal
// and should not learn the policy.
func (x *exchange) wordForCustomer() {
	a := x.Approval
	if !x.ForCustomers || a == nil || x.Verdict != hook.Deny {
		return
	}
	switch a.State {
	case ledger.Pending:
		x.Reason = fmt.Sprintf("This needs a person's approval, and has been sent for review under the reference %s. "+
			"Nothing has been done yet. Tell the user so, and do not try to get it done in another way. "+
			"Once it is approved, the same call will go through.", a.Code)
		x.warn("holds this call: %s.", x.howToApprove(*a))
	case ledger.Rejected:
		x.Reason = x.Redactor.Text(fmt.Sprintf("A person has reviewed this under the reference %s and rejected it%s "+
			"Nothing has been done. Tell the user so, and do not try again.", a.Code, noted(*a)))
	}
}

func (x *exchange) request() ledger.Request {
	d, e, tool := &x.Decision, x.event, x.deciding.Tool
	input := x.deciding.Input
	if d.Rewritten.Kind() != jsonvalue.Missing {
		input = d.Rewritten
	}
	shown, _ := x.Redactor.JSON(input)
	question := d.Question(tool, input, shown)
	agreed := fmt.Appendf(nil, "%q %q %s", tool, e.Cwd, question.Agreed)
	if len(x.readings) > 1 {
		agreed = fmt.Appendf(agreed, " %s", x.readings)
	}
	digest := sha256.Sum256(agreed)
	request := ledger.Request{
		Digest: hex.EncodeToString(digest[:]), Rules: question.Rules, Shared: question.Shared,
		Tool: tool, Input: shown.String(), Reason: x.Redactor.Text(d.Grounds()),
		Dir: e.Cwd, Session: e.SessionID, Call: e.ToolUseID,
	}
	if question.Fields.Kind() != jsonvalue.Missing {
		request.Fields = question.Fields.String()
	}
	return request
}

// requestRecord returns what the record of a decision says of its approval, or nil.
func (x *exchange) requestRecord() *audit.Request {
	a := x.Approval
	if a == nil {
		return nil
	}
	return &audit.Request{Code: a.Code, State: string(a.State), By: a.By, Note: a.Note}
}
