package scripted

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
)

func readMessages(r *http.Request, body []byte) (question, error) {
	var req struct {
		Model    string
		Stream   bool
		Messages []struct {
			Role    string
			Content content
		}
		Tools []struct {
			Name   string
			Schema json.RawMessage `json:"input_schema"`
		}
	}
	err := json.Unmarshal(body, &req)
	q := question{stream: req.Stream, aside: r.Header.Get("X-Claude-Code-Agent-Id") != ""}
	q.Model = req.Model
	for _, tool := range req.Tools {
		if tool.Schema != nil { // the others are hosted, such as web search
			q.Tools = append(q.Tools, tool.Name)
		}
	}
	for _, message := range req.Messages {
		q.hear(message.Role, message.Content.text())
		for _, b := range message.Content {
			if b.Type == "tool_result" {
				q.results = append(q.results, Result{ID: b.ToolUseID, IsError: b.IsError, Content: b.Content.text()})
			}
		}
	}
	return q, err
}

func writeMessages(w http.ResponseWriter, q question, r reply) {
	blocks, stop := []object{}, "end_turn"
	if r.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": r.Text})
	}
	for i, call := range r.Calls {
		use := object{"type": "tool_use", "id": r.callIDs[i], "name": call.Tool, "input": call.arguments()}
		blocks = append(blocks, use)
		stop = "tool_use"
	}
	stop = cmp.Or(r.Stop, stop)
	usage := object{"input_tokens": 10, "output_tokens": 10}
	// A resumed session merges messages that share an id, so ids never repeat.
	message := object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": q.Model,
		"content": blocks, "stop_reason": stop, "usage": usage,
	}
	if !q.stream {
		writeJSON(w, http.StatusOK, message)
		return
	}

	message["content"], message["stop_reason"] = []object{}, nil
	events := []object{{"type": "message_start", "message": message}}
	for i, b := range blocks {
		events = append(events, blockEvents(i, b)...)
	}
	writeEvents(w, append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"})...)
}

func blockEvents(index int, b object) []object {
	head := maps.Clone(b)
	var delta object
	if b["type"] == "text" {
		head["text"], delta = "", object{"type": "text_delta", "text": b["text"]}
	} else {
		head["input"], delta = object{}, object{"type": "input_json_delta", "partial_json": encode(b["input"])}
	}
	return []object{
		{"type": "content_block_start", "index": index, "content_block": head},
		{"type": "content_block_delta", "index": index, "delta": delta},
		{"type": "content_block_stop", "index": index},
	}
}
