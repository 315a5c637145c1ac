package tools

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/pawl/agent"
	"example.com/pawl/internal/proc"
)

type searchInput struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty" jsonschema:"where to look; the working directory by default"`
}

// Glob lists the files under dir whose names fit a pattern.
func Glob(dir string) agent.Tool {
	const description = "List the files whose path fits a pattern, such as **/*.go."
	tool := agent.NewTool("Glob", description, func(ctx context.Context, in searchInput) (string, error) {
		if !doublestar.ValidatePattern(in.Pattern) {
			return "", doublestar.ErrBadPattern
		}
		return search(ctx, in.Path, func(out *proc.Buffer, path string) {
			rel, err := filepath.Rel(in.Path, path)
			if err == nil && doublestar.MatchUnvalidated(in.Pattern, filepath.ToSlash(rel)) {
				fmt.Fprintln(out, path)
			}
		})
	})
	return inDir(dir, "path", tool)
}

// Grep lists the files under dir that match a regular expression. It shows no
// content, which leaves it to Read, and to the hooks on Read, to reveal any.
func Grep(dir string) agent.Tool {
	const description = "List the files that match a regular expression, each with the first matching line's number."
	tool := agent.NewTool("Grep", description, func(ctx context.Context, in searchInput) (string, error) {
		re, err := regexp.Compile("(?m)" + in.Pattern)
		if err != nil {
			return "", err
		}
		return search(ctx, in.Path, func(out *proc.Buffer, path string) {
			text, _ := readFile(path) // what cannot be read does not match
			if at := re.FindStringIndex(text); at != nil {
				fmt.Fprintf(out, "%s:%d\n", path, 1+strings.Count(text[:at[0]], "\n"))
			}
		})
	})
	return inDir(dir, "path", tool)
}

// search visits the files under root, but for git's own, until the output is full.
func search(ctx context.Context, root string, visit func(out *proc.Buffer, path string)) (string, error) {
	if _, err := os.Stat(root); err != nil {
		return "", err
	}
	out := &proc.Buffer{Limit: maxOutput}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case out.Cut():
			return fs.SkipAll
		case err != nil:
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.Type().IsRegular():
			visit(out, path)
		}
		return ctx.Err()
	})
	return cmp.Or(kept(out), "No files found"), err
}
