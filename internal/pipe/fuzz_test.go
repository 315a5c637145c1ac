package pipe

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"example.com/pawl/decision"
)

// Whatever follows the opening, each answer is one line of JSON.
func FuzzRequests(f *testing.F) {
	f.Add(`{"id":2,"op":"decide","event":{"hook_event_name":"PreToolUse","tool_name":"refund","tool_input":{"amount":750}}}`)
	f.Add(`{"id":3,"op":"answer","request":"A","approve":true,"by":"mia"}` + "\n" + `{"id":4,"op":"echo","event":[1]}`)
	f.Add(`{"id":5,"op":"approval","request":"A","wait":0.001}` + "\n" + `{"op":"approvals"}`)
	const opening = `{"id":1,"op":"open","options":{"version":%d,"policy":%q,"state":%q}}` + "\n"
	state := f.TempDir()
	f.Fuzz(func(t *testing.T, lines string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		answers, out := io.Pipe()
		go func() {
			_ = Serve(ctx, strings.NewReader(fmt.Sprintf(opening, decision.Version, policy, state)+lines), out)
			out.Close()
		}()
		all, _ := io.ReadAll(answers)
		for line := range bytes.Lines(all) {
			if !json.Valid(line) || bytes.Contains(line, []byte("internal error")) {
				t.Errorf("got %s", line)
			}
		}
	})
}
