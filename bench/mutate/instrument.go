package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// switchboard is the package that every condition is passed through. It breaks the
// one that MUTANT names, and appends each outcome that it first sees to MUTANT_LOG.
const switchboard = `package mutant

import ("os"; "strconv"; "strings"; "sync")

var number, becomes, _ = strings.Cut(os.Getenv("MUTANT"), " ")
var broken, unbroken = strconv.Atoi(number)
// It is opened at once, since the code may go on to give up that right.
var log, _ = os.OpenFile(os.Getenv("MUTANT_LOG"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
var seen sync.Map

func Of[T ~bool](n int, value T) T {
	if log != nil {
		line := strconv.Itoa(n) + " " + strconv.FormatBool(bool(value)) + "\n"
		if _, again := seen.LoadOrStore(line, true); !again {
			log.WriteString(line)
		}
	}
	if unbroken == nil && n == broken {
		return T(becomes == "true" || becomes == "opposite" && !bool(value))
	}
	return value
}
`

// goList returns what a template prints for each package that the patterns match.
func goList(template string, patterns []string) ([]string, error) {
	cmd := exec.Command("go", append([]string{"list", "-f", template}, patterns...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), err
}

// instrument writes copies of the packages' files into dir, with each condition
// passed through the switchboard. It returns a description of each condition, and
// the overlay that has the go command use the copies.
func instrument(dir string, patterns []string) (conditions []string, overlay string, err error) {
	files, err := goList(`{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, patterns)
	if err != nil {
		return nil, "", err
	}
	root, _ := filepath.Abs(".")
	copies := map[string][]byte{filepath.Join(root, "internal/mutant/mutant.go"): []byte(switchboard)}
	for _, name := range files {
		if copies[name], err = rewrite(name, root, &conditions); err != nil {
			return nil, "", err
		}
	}
	replace := make(map[string]string)
	for name, text := range copies {
		replace[name] = filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		if err := os.WriteFile(replace[name], text, 0o644); err != nil {
			return nil, "", err
		}
	}
	overlay = filepath.Join(dir, "overlay.json")
	text, _ := json.Marshal(map[string]any{"Replace": replace})
	return conditions, overlay, os.WriteFile(overlay, text, 0o644)
}

// rewrite returns a file with its conditions instrumented, and adds them to the list.
func rewrite(name, root string, conditions *[]string) ([]byte, error) {
	source, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, strings.TrimPrefix(name, root+"/"), source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	type insertion struct {
		offset int
		text   string
	}
	offset := func(p token.Pos) int { return files.Position(p).Offset }
	insertions := []insertion{{offset(file.Name.End()), `; import "example.com/pawl/internal/mutant"`}}
	for _, c := range conditionsIn(file) {
		start, end := offset(c.Pos()), offset(c.End())
		opening := fmt.Sprintf(" mutant.Of(%d, ", len(*conditions))
		insertions = append(insertions, insertion{start, opening}, insertion{end, ")"})
		*conditions = append(*conditions, fmt.Sprintf("%s: %.90q", files.Position(c.Pos()), source[start:end]))
	}
	if len(insertions) == 1 {
		return source, nil
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(b.offset, a.offset) })
	for _, in := range insertions {
		source = slices.Insert(source, in.offset, []byte(in.text)...)
	}
	return source, nil
}

// conditionsIn returns what each if and each case of a plain switch tests, and every
// operand of && and ||. A condition that is made of such operands counts as those.
func conditionsIn(file *ast.File) []ast.Expr {
	var found []ast.Expr
	add := func(exprs ...ast.Expr) {
		for _, e := range exprs {
			if !isLogical(e) {
				found = append(found, e)
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.GenDecl:
			return n.Tok != token.CONST
		case *ast.IfStmt:
			add(n.Cond)
		case *ast.BinaryExpr:
			if isLogical(n) {
				add(n.X, n.Y)
			}
		case *ast.SwitchStmt:
			if n.Tag == nil {
				for _, clause := range n.Body.List {
					add(clause.(*ast.CaseClause).List...)
				}
			}
		}
		return true
	})
	return found
}

func isLogical(e ast.Expr) bool {
	binary, ok := ast.Unparen(e).(*ast.BinaryExpr)
	return ok && (binary.Op == token.LAND || binary.Op == token.LOR)
}
