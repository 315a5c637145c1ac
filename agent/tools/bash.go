// Package tools has a shell and file tools for an [agent.Agent]. They have the
// names, inputs and responses of Claude Code's, so hooks written for it apply.
package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"example.com/pawl/agent"
	"example.com/pawl/internal/environ"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/proc"
)

// maxOutput is how much of each stream, or of a search, the model is given.
const maxOutput = 30_000

type bashInput struct {
	Command     string `json:"command"`
	Description string `json:"description,omitempty"`
	Timeout     uint32 `json:"timeout,omitempty" jsonschema:"in milliseconds; two minutes by default, ten at most"`
}

type bashResponse struct {
	Stdout      string `json:"stdout"`
	Stderr      string `json:"stderr"`
	Interrupted bool   `json:"interrupted"`
}

// Bash runs commands in dir, without the model's API key in their environment.
// If envFile is not empty, each command first reads that shell file.
func Bash(dir, envFile string) agent.Tool {
	return BashThrough(dir, envFile, func(command string) []string { return []string{"bash", "-c", command} })
}

// BashThrough is [Bash] with another way to start a command, such as a sandbox. The
// function returns the program and the arguments that run it.
func BashThrough(dir, envFile string, launch func(command string) []string) agent.Tool {
	const description = "Run a Bash command. " +
		"Each starts afresh in the working directory, and nothing that it starts outlives it."
	tool := agent.NewTool("Bash", description, func(ctx context.Context, in bashInput) (bashResponse, error) {
		limit := min(cmp.Or(time.Duration(in.Timeout)*time.Millisecond, 2*time.Minute), 10*time.Minute)
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %v", limit))
		defer cancel()
		stdout, stderr := &proc.Buffer{Limit: maxOutput}, &proc.Buffer{Limit: maxOutput}
		argv := launch(in.Command)
		cmd := proc.Command(ctx, argv[0], argv[1:]...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, environ.Inherited(), stdout, stderr
		if envFile != "" {
			cmd.Env = append(cmd.Env, "BASH_ENV="+envFile)
		}
		err := proc.Run(cmd)
		out := bashResponse{Stdout: kept(stdout), Stderr: kept(stderr)}
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = fmt.Errorf("Exit code %d", exit.ExitCode()) //nolint:staticcheck // hooks look for Claude Code's words
		}
		if err != nil {
			return out, errors.New(lines(err.Error(), out.Stdout, out.Stderr))
		}
		return out, nil
	})
	tool.Render = func(response json.RawMessage) string {
		v, _ := jsonvalue.Parse(response)
		if v.Get("stdout").Kind() != jsonvalue.String {
			return ""
		}
		return cmp.Or(lines(v.Get("stdout").Str(), v.Get("stderr").Str()), "(no output)")
	}
	return tool
}

func kept(b *proc.Buffer) string {
	text := strings.TrimRight(b.String(), "\n")
	if b.Cut() {
		text += "\n(the rest is cut off)"
	}
	return text
}

func lines(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}
