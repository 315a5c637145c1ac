package agent

import (
	"encoding/json"
	"errors"
	"os"
	"time"
)

// record appends messages to the transcript, in the part of Claude Code's
// format that hooks read.
func (s *Session) record(messages ...Message) {
	if s.agent.Transcript == "" {
		return
	}
	f, err := os.OpenFile(s.agent.Transcript, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		for _, m := range messages {
			err = errors.Join(err, json.NewEncoder(f).Encode(s.transcriptLine(m)))
		}
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		s.notify("The transcript is incomplete: " + err.Error())
	}
}

func (s *Session) transcriptLine(m Message) any {
	type object = map[string]any
	content := []object{}
	for _, r := range m.Results {
		content = append(content, object{
			"type": "tool_result", "tool_use_id": r.CallID, "content": r.Text, "is_error": r.IsError,
		})
	}
	if m.Text != "" {
		content = append(content, object{"type": "text", "text": m.Text})
	}
	for _, c := range m.Calls {
		content = append(content, object{"type": "tool_use", "id": c.ID, "name": c.Tool, "input": c.Input})
	}
	return object{
		"type": m.Role, "message": object{"role": m.Role, "content": content}, "timestamp": time.Now().UTC(),
		"sessionId": s.common.SessionID, "cwd": s.common.Cwd, "isSidechain": s.common.AgentID != "",
	}
}
