package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/jsonvalue"
)

// callAll runs the calls of one message, one after another.
func (s *Session) callAll(ctx context.Context, calls []Call) {
	var batch []hook.ToolCall
	for _, call := range calls {
		c := &toolCall{Session: s, Call: call}
		text, err := c.run(ctx)
		if err != nil {
			text = err.Error()
		}
		result := Result{CallID: call.ID, Text: text, IsError: err != nil}
		s.next.Results = append(s.next.Results, result)
		if s.agent.OnCall != nil {
			s.agent.OnCall(c.Call, result)
		}
		if c.tool != nil {
			batch = append(batch, hook.ToolCall{
				ToolName: c.Tool, ToolInput: c.Input, ToolUseID: c.ID, ToolResponse: jsonvalue.AppendString(nil, text),
			})
		}
	}
	answer := s.fireAnyway(ctx, hook.PostToolBatch, func(e *hook.Event) { e.ToolCalls = batch })
	s.remind(answer.Context)
	if answer.Verdict == hook.Deny {
		s.halt = because(ErrHalted, answer.Reason)
	}
}

// A toolCall is one call on its way through hooks, permission and the tool.
type toolCall struct {
	*Session
	Call
	tool *Tool // nil until the call is known to be well formed
}

// describe fills in a tool event.
func (c *toolCall) describe(e *hook.Event) {
	e.ToolName, e.ToolInput, e.ToolUseID, e.MCPServer = c.Tool, c.Input, c.ID, c.tool.Server
}

func (c *toolCall) run(ctx context.Context) (string, error) {
	if err := cmp.Or(ctx.Err(), c.halt); err != nil {
		return "", fmt.Errorf("not run: %w", err)
	}
	i := slices.IndexFunc(c.tools, func(t Tool) bool { return t.Name == c.Tool })
	if i < 0 {
		return "", fmt.Errorf("there is no tool %q", c.Tool)
	}
	input, err := c.tools[i].prepare(c.Input)
	if err != nil {
		return "", fmt.Errorf("invalid input: %w", err)
	}
	c.tool, c.Input = &c.tools[i], input
	if err := c.authorize(ctx); err != nil {
		return "", err
	} else if ctx.Err() != nil {
		return "", c.blocked(ctx.Err().Error())
	}

	start := time.Now()
	response, err := c.tool.Run(ctx, c.Input)
	name := hook.PostToolUse
	if err != nil {
		name = hook.PostToolUseFailure
	}
	answer := c.fireAnyway(ctx, name, func(e *hook.Event) {
		c.describe(e)
		e.ToolResponse, e.DurationMS = response, float64(time.Since(start).Milliseconds())
		if err != nil {
			e.Error, e.IsInterrupt = err.Error(), ctx.Err() != nil
			e.NoEffect = errors.Is(err, hook.ErrRejected)
		}
	})
	if answer.Verdict == hook.Deny {
		c.remind(fmt.Sprintf("%s:%s hook feedback: %s", name, c.Tool, answer.Reason))
	}
	c.remind(answer.Context)
	switch {
	case err != nil && answer.UpdatedOutput != nil:
		return "", errors.New(c.tool.render(answer.UpdatedOutput))
	case err != nil:
		return "", err
	case answer.UpdatedOutput != nil:
		response = answer.UpdatedOutput
	}
	return c.tool.render(response), nil
}

// blocked and unpermitted word a refusal as Claude Code does, which is how a
// guard knows at PostToolBatch that the call never ran, and frees its budget.
func (c *toolCall) blocked(reason string) error {
	return fmt.Errorf("PreToolUse:%s hook error: %s", c.Tool, reason)
}

func (c *toolCall) unpermitted(why, reason string) error {
	return because(errors.New("Permission to use "+c.Tool+" was refused "+why), reason)
}

// authorize returns why the call may not run, if it may not.
func (c *toolCall) authorize(ctx context.Context) error {
	answer := c.fire(ctx, hook.PreToolUse, c.describe)
	c.remind(answer.Context)
	switch {
	case answer.Verdict == hook.Defer:
		c.halt = because(ErrDeferred, c.Tool)
		return c.blocked("the call is deferred")
	case answer.Verdict >= hook.Deny:
		return c.blocked(answer.Reason)
	}
	if err := c.rewrite(answer); err != nil {
		return err
	}
	switch {
	case answer.Verdict == hook.Ask && c.agent.Ask == nil:
		return c.unpermitted("because a hook wants a person to approve it, and nobody is there", answer.Reason)
	case answer.Verdict == hook.Allow, answer.Verdict == hook.Pass && c.allowed():
		return nil
	}
	return c.requestPermission(ctx, answer)
}

func (c *toolCall) rewrite(answer hook.Answer) error {
	if answer.UpdatedInput == nil {
		return nil
	}
	input, err := c.tool.prepare(answer.UpdatedInput)
	if err != nil {
		return c.blocked("the rewritten input is invalid: " + err.Error())
	}
	c.Input = input
	return nil
}

func (c *toolCall) allowed() bool {
	return slices.ContainsFunc(c.agent.Allow, func(name string) bool {
		server := strings.TrimSuffix(name, "__*")
		namesServer := strings.Count(server, "__") == 1 && strings.HasPrefix(c.Tool, server+"__")
		return name == "*" || name == c.Tool || namesServer
	})
}

// requestPermission asks the PermissionRequest hooks, and then the person. A
// hook cannot answer for a person whom another hook has asked for.
func (c *toolCall) requestPermission(ctx context.Context, earlier hook.Answer) error {
	answer := c.fire(ctx, hook.PermissionRequest, c.describe)
	var refusal error
	switch {
	case answer.Verdict == hook.Deny:
		refusal = c.unpermitted("by a hook", answer.Reason)
		if answer.Interrupt {
			c.halt = because(ErrHalted, answer.Reason)
		}
	case answer.Verdict == hook.Allow && earlier.Verdict != hook.Ask:
		return c.rewrite(answer)
	case c.agent.Ask == nil:
		refusal = c.unpermitted("because it is not among the allowed tools, and nobody is there to ask", "")
	default:
		c.fire(ctx, hook.Notification, func(e *hook.Event) {
			e.NotificationType, e.Message = "permission_prompt", "The agent needs your permission to use "+c.Tool
		})
		if c.agent.Ask(ctx, c.Call, earlier.Reason) {
			return nil
		}
		refusal = c.unpermitted("by the person", "")
	}
	c.fire(ctx, hook.PermissionDenied, func(e *hook.Event) {
		c.describe(e)
		e.Reason = refusal.Error()
	})
	return refusal
}
