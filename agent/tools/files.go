package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/agent"
	"example.com/pawl/internal/jsonvalue"
)

const (
	maxFile = 10 << 20
	maxRead = 256 << 10 // of one Read
)

type readInput struct {
	Path   string `json:"file_path"`
	Offset uint32 `json:"offset,omitempty" jsonschema:"the first line, counted from 1"`
	Limit  uint32 `json:"limit,omitempty" jsonschema:"how many lines; 2000 by default"`
}

type object = map[string]any

// Read reads files. A relative path is in dir.
func Read(dir string) agent.Tool {
	tool := agent.NewTool("Read", "Read a text file.", func(_ context.Context, in readInput) (object, error) {
		text, err := readFile(in.Path)
		if err != nil {
			return nil, err
		}
		all := slices.Collect(strings.Lines(text))
		first := min(int(max(in.Offset, 1))-1, len(all))
		part := all[first:min(first+int(cmp.Or(in.Limit, 2000)), len(all))]
		content := strings.Join(part, "")
		if len(content) > maxRead {
			return nil, fmt.Errorf("those lines hold more than %d KiB; ask for fewer with offset and limit",
				maxRead>>10)
		}
		return object{"type": "text", "file": object{
			"filePath": in.Path, "content": content,
			"startLine": first + 1, "numLines": len(part), "totalLines": len(all),
		}}, nil
	})
	tool.Render = func(response json.RawMessage) string {
		v, _ := jsonvalue.Parse(response)
		file := v.Get("file")
		text, read, total := file.Get("content").Str(), file.Get("numLines").Text(), file.Get("totalLines").Text()
		if read != total || total == "0" {
			text += fmt.Sprintf("\n(%s of %s lines)", read, total)
		}
		return text
	}
	return inDir(dir, "file_path", tool)
}

type writeInput struct {
	Path    string `json:"file_path"`
	Content string `json:"content"`
}

// Write creates and replaces files. A relative path is in dir.
func Write(dir string) agent.Tool {
	const description = "Create a file, or replace all of one."
	tool := agent.NewTool("Write", description, func(_ context.Context, in writeInput) (object, error) {
		kind := "update"
		if info, err := os.Stat(in.Path); errors.Is(err, fs.ErrNotExist) {
			kind = "create"
		} else if err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file", in.Path)
		}
		if err := os.MkdirAll(filepath.Dir(in.Path), 0o777); err != nil {
			return nil, err
		}
		result := object{"type": kind, "filePath": in.Path, "content": in.Content}
		return result, os.WriteFile(in.Path, []byte(in.Content), 0o666)
	})
	tool.Render = written
	return inDir(dir, "file_path", tool)
}

type editInput struct {
	Path string `json:"file_path"`
	Old  string `json:"old_string"`
	New  string `json:"new_string"`
	All  bool   `json:"replace_all,omitempty"`
}

// Edit replaces text in files. A relative path is in dir.
func Edit(dir string) agent.Tool {
	const description = "Replace text in a file. Unless replace_all is set, old_string must occur exactly once."
	tool := agent.NewTool("Edit", description, func(_ context.Context, in editInput) (object, error) {
		text, err := readFile(in.Path)
		if strings.Contains(text, "\r\n") && !strings.Contains(in.Old+in.New, "\r") {
			in.Old, in.New = strings.ReplaceAll(in.Old, "\n", "\r\n"), strings.ReplaceAll(in.New, "\n", "\r\n")
		}
		switch n := strings.Count(text, in.Old); {
		case err != nil:
			return nil, err
		case n == 0 || in.Old == "":
			return nil, errors.New("old_string is not in the file")
		case n > 1 && !in.All:
			return nil, fmt.Errorf("old_string occurs %d times; give more of the text, or set replace_all", n)
		}
		response := object{"filePath": in.Path, "oldString": in.Old, "newString": in.New, "replaceAll": in.All}
		return response, os.WriteFile(in.Path, []byte(strings.ReplaceAll(text, in.Old, in.New)), 0o666)
	})
	tool.Render = written
	return inDir(dir, "file_path", tool)
}

func written(response json.RawMessage) string {
	v, _ := jsonvalue.Parse(response)
	if path := v.Get("filePath").Str(); path != "" {
		return "Wrote " + path
	}
	return ""
}

func readFile(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return "", fmt.Errorf("%s is not a regular file of at most %d MiB", path, maxFile>>20)
	}
	data, err := os.ReadFile(path)
	return string(data), err
}

// inDir makes the path under key absolute before hooks see it, so that they
// judge the very path that the tool then uses.
func inDir(dir, key string, tool agent.Tool) agent.Tool {
	check := tool.Prepare
	tool.Prepare = func(input json.RawMessage) (json.RawMessage, error) {
		input, err := check(input)
		if err != nil {
			return nil, err
		}
		v, _ := jsonvalue.Parse(input) // checked above
		path := v.Get(key).Str()
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			home, err := os.UserHomeDir()
			if err != nil {
				return nil, err
			}
			path = filepath.Join(home, rest)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		path, err = filepath.Abs(path)
		return v.With(key, jsonvalue.NewString(path)).Append(nil), err
	}
	return tool
}
