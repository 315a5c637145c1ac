package model

import "strings"

// terraform judges applying a plan that the call made with -destroy as apply
// -destroy, and an answer that is piped in as -auto-approve.
func (c invocation) terraform() {
	const destroyPlan = "destroy plan "
	switch {
	case !strings.HasSuffix(c.Command, "plan"):
		if len(c.Rest()) == 0 && c.In != nil {
			c.Parent.Line = c.With(nil, "--auto-approve")
		}
		for _, plan := range c.Rest() {
			if c.Record.Noted(destroyPlan + plan.Text) {
				c.Parent.Line = c.With([]string{plan.Text}, "--destroy")
			}
		}
	case c.Has("--destroy"):
		c.Record.Note(destroyPlan + c.Value("--out"))
	}
	c.ActAsDescribed()
}
