package doctor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/cmdline"
)

// bashism returns the offset of code that bash can run and this machine's /bin/sh cannot.
func (x *hookExam) bashism(code string) (offset int, found bool) {
	sh, _ := os.Readlink(filepath.Join(x.Site.Root, "/bin/sh")) // what is not a link is not dash
	file, err := cmdline.Parse(code, syntax.LangBash)
	if err != nil || filepath.Base(sh) != "dash" {
		return 0, false
	}
	for node := range syntax.Preorder(file) {
		if failsInDash(node) {
			return int(node.Pos().Offset()), true
		}
	}
	_, err = cmdline.Parse(code, syntax.LangPOSIX)
	foreign, found := errors.AsType[syntax.LangError](err)
	return int(foreign.Pos.Offset()), found
}

// failsInDash finds what dash can read, but not run.
func failsInDash(node syntax.Node) bool {
	if _, ok := node.(*syntax.TestClause); ok {
		return true
	}
	words := literals(node)
	return len(words) > 0 && (words[0] == "source" ||
		(words[0] == "[" || words[0] == "test") && slices.Contains(words, "=="))
}

func notForDash(kind, code string) Finding {
	line, _, _ := strings.Cut(code, "\n")
	return Finding{
		Severity: Fault, Kind: kind,
		Message: fmt.Sprintf("/bin/sh is dash here, which cannot run this bash: %.40s", line),
		Cost:    "the hook misjudges, or fails on, every event that gets this far",
	}
}

// literals returns the words of a simple command, with "" for any that is not plain.
func literals(node syntax.Node) (words []string) {
	if call, ok := node.(*syntax.CallExpr); ok {
		for _, arg := range call.Args {
			words = append(words, arg.Lit())
		}
	}
	return words
}

// succeeds reports whether a statement is one of the ways to ignore a failure.
func succeeds(s *syntax.Stmt) bool {
	words := literals(s.Cmd)
	return len(words) > 0 && slices.Contains([]string{"true", ":", "echo"}, words[0]) ||
		slices.Equal(words, []string{"exit", "0"})
}

// tested returns the subshells and embedded programs whose exit status a shell
// script uses itself, so that it is not the hook's.
func tested(s *source) (inner []syntax.Node) {
	file, err := cmdline.Parse(string(s.data), syntax.LangBash)
	if !s.shell || err != nil {
		return nil
	}
	var conditions []*syntax.Stmt
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.IfClause:
			conditions = append(conditions, node.Cond...)
		case *syntax.CmdSubst:
			inner = append(inner, node)
		case *syntax.BinaryCmd:
			if node.Op == syntax.AndStmt || node.Op == syntax.OrStmt {
				conditions = append(conditions, node.X)
			}
		}
	}
	seen := map[syntax.Node]bool{} // in a chain, each condition holds the one before
	for _, condition := range conditions {
		syntax.Walk(condition, func(node syntax.Node) bool {
			switch node.(type) {
			case *syntax.Word, *syntax.Subshell:
				inner = append(inner, node)
			}
			fresh := !seen[node]
			seen[node] = true
			return fresh
		})
	}
	return inner
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
