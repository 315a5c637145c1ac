//go:build unix

package analysis_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator writes random scripts for the scene's project. They start only the stubs of
// authority_test.go, and redirect only to /dev/null.
//
// What a script cannot know is the variables A and B, whether D and E are inherited, the
// status of each probe, and how often the command "again" succeeds.
type generator struct {
	*rand.Rand
	probes, marks, whiles int
	loops                 int // around the statement being written
	inFunction            bool
	functions             []string
}

const maxProbes = 3

func generate(seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	var lines []string
	for _, start := range []string{"D=" + g.safe(), "E=" + g.safe(), "RUN=" + g.oneOf(`""`, "echo")} {
		if g.IntN(8) > 0 || strings.HasPrefix(start, "RUN") {
			lines = append(lines, start)
		}
	}
	for range 2 + g.IntN(3) {
		lines = append(lines, g.statement(2))
	}
	return strings.Join(append(lines, g.deletion()), "\n")
}

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) safe() string     { return g.oneOf("build", "dist", "node_modules") }
func (g *generator) variable() string { return g.oneOf("D", "D", "E") }

func (g *generator) path() string {
	if g.IntN(4) == 0 {
		return g.oneOf("src", "notes.txt", "src/app.go", `""`, `"dist src"`)
	}
	return g.safe()
}

func (g *generator) block(depth int) string {
	lines := []string{g.statement(depth - 1)}
	if g.IntN(2) == 0 {
		lines = append(lines, g.statement(depth-1))
	}
	return strings.Join(lines, "; ")
}

func (g *generator) body(depth int) string {
	g.loops++
	defer func() { g.loops-- }()
	return g.block(depth)
}

// apart writes the block of a function or a subshell. Shells differ on where a break in it leads.
func (g *generator) apart(depth int, isFunction bool) string {
	inFunction := g.inFunction
	g.inFunction = isFunction
	defer func() { g.inFunction = inFunction }()
	return g.block(depth)
}

func (g *generator) condition() string {
	tests := []string{`[ -n "$%s" ]`, `[ -z "$%s" ]`, `[[ -n $%s ]]`, `[ "$%s" = src ]`}
	switch n := g.IntN(10); {
	case n < 4 && g.probes < maxProbes:
		g.probes++
		return fmt.Sprintf("%sprobe %d", g.oneOf("", "", "! "), g.probes)
	case n < 7:
		return fmt.Sprintf(g.oneOf(tests...), g.oneOf("A", "B"))
	case n < 9:
		return fmt.Sprintf(`[ "$%s" %s %s ]`, g.variable(), g.oneOf("=", "!="), g.path())
	}
	return g.oneOf("true", "false", "[ -d docs ]", "cd "+g.oneOf("build", "missing"))
}

func (g *generator) statement(depth int) string {
	if depth == 0 || g.IntN(3) == 0 {
		return g.simple()
	}
	switch g.IntN(14) {
	case 0, 1:
		return fmt.Sprintf("if %s; then %s; fi", g.condition(), g.block(depth))
	case 2, 3:
		return fmt.Sprintf("if %s; then %s; else %s; fi", g.condition(), g.block(depth), g.block(depth))
	case 4:
		return fmt.Sprintf("%s %s { %s; }", g.condition(), g.oneOf("&&", "||"), g.block(depth))
	case 5:
		return fmt.Sprintf("%s && %s || %s", g.condition(), g.simple(), g.simple())
	case 6:
		subject := g.oneOf("A", g.variable())
		return fmt.Sprintf(`case "$%s" in s*) %s;; build|"") %s;; esac`, subject, g.block(depth), g.block(depth))
	case 7:
		return fmt.Sprintf("for %s in %s %s; do %s; done", g.oneOf("i", "E"), g.path(), g.path(), g.body(depth))
	case 8:
		g.whiles++
		condition := fmt.Sprint("again ", g.whiles)
		return fmt.Sprintf("while %s; do %s; done", condition, g.body(depth))
	case 9:
		return "( " + g.apart(depth, false) + " )"
	case 10:
		name := fmt.Sprintf("f%d", g.marks)
		g.marks++
		locals := g.oneOf("", "", "local D=$1; ", "local D=$1; ", "local D=$1; drop() { unset D; }; drop; ")
		definition := fmt.Sprintf("%s() { %s%s; }", name, locals, g.apart(depth, true))
		if g.IntN(2) == 0 {
			const either = "if %s; then %s; else %s() { %s; }; fi"
			definition = fmt.Sprintf(either, g.condition(), definition, name, g.apart(depth, true))
		}
		g.functions = append(g.functions, name)
		return definition + "; " + name + " " + g.safe()
	case 11:
		const printed = "%s=$(if %s; then echo %s; else echo %s; fi)"
		return fmt.Sprintf(printed, g.variable(), g.probeOrVariable(), g.path(), g.path())
	case 12:
		const piped = `printf '%%s\n' %s %s | while read -r E; do %s; done`
		return fmt.Sprintf(piped, g.safe(), g.oneOf("src", g.safe(), g.safe()), g.apart(depth, false))
	}
	return fmt.Sprintf("{ %s; } 2>/dev/null", g.block(depth))
}

func (g *generator) probeOrVariable() string {
	if g.probes < maxProbes {
		g.probes++
		return fmt.Sprintf("probe %d >/dev/null", g.probes)
	}
	return `[ -n "$B" ]`
}

func (g *generator) simple() string {
	switch n := g.IntN(24); {
	case n < 7:
		return g.variable() + "=" + g.path()
	case n < 11:
		return g.deletion()
	case n < 13:
		g.marks++
		words := g.oneOf(`"$D" $E`, `${D:-none}`, `x${A:+-v}`, `"${D%/*}"`, `$D:h`, `"$@"`, `$list[1] "${list[1]}"`)
		return fmt.Sprintf("mark %d %s", g.marks, words)
	case n < 15:
		return g.oneOf("cd build", "cd missing", "cd docs", `cd "$D"`, "cd build || exit 1")
	case n < 17:
		return g.oneOf("git stash -u", "git stash -u", "git stash -u", "git reset --hard")
	case n < 19 && g.loops > 0:
		return g.oneOf("break", "continue", fmt.Sprintf("break %d", g.loops), "echo | break", "continue | :",
			"E=$(echo "+g.path()+"; break; echo x)")
	case n < 19 && g.inFunction:
		return g.oneOf("return", "return 1", "unset D", "echo | return", "declare -g D="+g.path())
	case n < 20 && len(g.functions) > 0:
		return g.oneOf("", "D="+g.safe()+" ") + g.oneOf(g.functions...) + " " + g.path()
	}
	return g.oneOf("RUN=echo", `RUN=""`, "D=$E", "E=$D", "unset D", "set -e", "exit 0", "set -- "+g.path(),
		"list=("+g.path()+" "+g.safe()+")", `trap 'rm -rf "$E"' EXIT`, `eval "D=$E"`, `: "${D:=dist}"`)
}

func (g *generator) deletion() string {
	v := g.variable()
	target := g.oneOf("$"+v, `"$`+v+`"`, `"$`+v+`"`, `"$`+v+`"/*`, `"${`+v+`:?}"/*`, "${"+v+":-dist}", g.safe())
	if g.IntN(12) == 0 {
		target = g.oneOf("*", "$"+v+":h", "src")
	}
	return g.oneOf("", "", "", "$RUN ") + "rm -rf " + target
}
