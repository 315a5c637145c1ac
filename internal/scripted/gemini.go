package scripted

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"
)

func readGemini(r *http.Request, body []byte) (question, error) {
	var req struct {
		Tools []struct {
			FunctionDeclarations []struct{ Name string }
		}
		Contents []struct {
			Role  string
			Parts []struct {
				Text             string
				FunctionResponse *struct {
					ID       string
					Response struct{ Output, Error content }
				}
			}
		}
	}
	err := json.Unmarshal(body, &req)
	model, method, _ := strings.Cut(path.Base(r.URL.Path), ":")
	q := question{stream: method == "streamGenerateContent"}
	q.Model = model
	for _, tool := range req.Tools {
		for _, function := range tool.FunctionDeclarations {
			q.Tools = append(q.Tools, function.Name)
		}
	}
	for _, message := range req.Contents {
		for _, part := range message.Parts {
			q.hear(message.Role, part.Text)
			if f := part.FunctionResponse; f != nil {
				// The client puts the tool's name before the id that it was given.
				id := f.ID[max(0, strings.LastIndex(f.ID, callIDPrefix)):]
				told := f.Response
				content := told.Output.text() + told.Error.text()
				q.results = append(q.results, Result{ID: id, IsError: told.Error != nil, Content: content})
			}
		}
	}
	return q, err
}

func writeGemini(w http.ResponseWriter, q question, r reply) {
	var parts []object
	if r.Text != "" {
		parts = append(parts, object{"text": r.Text})
	}
	for i, call := range r.Calls {
		function := object{"id": r.callIDs[i], "name": call.Tool, "args": call.arguments()}
		parts = append(parts, object{"functionCall": function})
	}
	body := object{
		"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	}
	if q.stream {
		writeEvents(w, body)
	} else {
		writeJSON(w, http.StatusOK, body)
	}
}
