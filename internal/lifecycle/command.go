package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/proc"
)

// rootOf returns the directory that an entry's commands and files start from.
// If the agent has moved to a worktree, that is where its changes are.
func (r *Runner) rootOf(origin *policy.Origin) string {
	root := cmp.Or(origin.Root, r.World.Project())
	if w, ok := layout.WorktreeOf(cmp.Or(r.Event.Cwd, root)); ok {
		return w.Twin(root)
	}
	return root
}

// run runs one of the policy's commands. The arguments are added to its line as
// words, never as text.
func (r *Runner) run(
	ctx context.Context, origin *policy.Origin, c policy.Command, stdout, stderr io.Writer, args ...string,
) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	line := strings.TrimSpace(c.Run)
	if len(args) > 0 && !strings.Contains(line, "$@") && !takesOne(line) {
		line += ` "$@"`
	}
	cmd := proc.Shell(ctx, line, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.rootOf(origin), stdout, stderr
	err := proc.Run(cmd)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("no result within %s", c.Timeout)
	}
	return err
}

// takesOne reports whether a command line places just its first argument.
func takesOne(line string) bool {
	return !strings.Contains(line, "$@") && (strings.Contains(line, "$1") || strings.Contains(line, "${1"))
}

// maxTail is how much of a failing command's output is passed on.
const maxTail = 4000

// try runs a command, and returns "" or a report of how it failed.
func (r *Runner) try(ctx context.Context, origin *policy.Origin, c policy.Command, args ...string) string {
	// More is kept than is shown, so that the cut cannot hide a secret from the redactor.
	output := &proc.Buffer{Limit: 4 * maxTail, Tail: true}
	err := r.run(ctx, origin, c, output, output, args...)
	if err == nil {
		return ""
	}
	tail := r.Redactor.Text(strings.TrimSpace(output.String()))
	if len(tail) > maxTail {
		tail = "[...]" + strings.ToValidUTF8(tail[len(tail)-maxTail:], "")
	}
	return JoinLines(fmt.Sprintf("`%s` failed (%v).", c.Run, err), tail)
}

// Notify hands a message to the notices for a moment. It starts with a word, so
// that it cannot be taken for an option.
func (r *Runner) Notify(ctx context.Context, moment, message string) {
	for _, n := range r.Policy.Notices {
		if r.Local && n.Reports(moment) {
			if failure := r.try(ctx, &n.Origin, n.Command, message); failure != "" {
				r.Warn("could not notify: %s", failure)
			}
		}
	}
}
