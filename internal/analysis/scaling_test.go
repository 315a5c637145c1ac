package analysis_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"example.com/pawl/internal/analysis"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/effect/site"
)

// numbered repeats text n times, with each # replaced by the count.
func numbered(text string, n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return b.String()
}

// A shape is a command in which one part is repeated.
type shape struct{ name, start, part, end string }

func (s shape) command(n int) string { return s.start + numbered(s.part, n) + s.end }

var shapes = []shape{
	{"variables", "", "v#=x; ls; ", ""},
	{"exports", "", "export v#=x; ls; ", ""},
	{"errexit", "set -e; ", "v#=x; touch f#; ", ""},
	{"branches", "", "if acme; then v#=x; touch f#; fi; ", ""},
	{"functions", "", "f#() { ls; }; f#; ", ""},
	{"appends", "", "echo line# >> log; ", "sh log"},
	{"copies", "", "cp notes.txt c#; rm c#; ", ""},
	{"backups", "cp notes.txt kept; rm notes.txt; ", "cp README.md c#; rm c#; touch d#; ", ""},
	{"globs", "", "touch f#; ls src/*; ", ""},
	{"string", "", "s+=x; ", "echo $s"},
	{"array", "", "a+=(x); ", `echo "${a[@]}"`},
	{"subscripts", "", "a[#]=x; echo ${a[#]}; ", ""},
	{"output", "{ ", "echo #; ", "} | sort"},
	{"operands", "rm -f", " dist/f#", ""},
	{"options", "acme", " --o#=x", ""},
	{"secrets", "echo", " $T#_TOKEN", " > /dev/null"},
	{"pieces", "echo ", `"a"$v#`, ""},
	{"case", "case $X in ", "p#) v#=x;; ", "esac"},
	{"traps", "", "trap 'rm -f dist/#' EXIT; ", ""},
	{"heredoc", "cat >> a <<E\n", "line # $HOME\n", "E"},
	{"commits", "", "git add f#; git commit -m #; ", "rm -r src"},
	{"pushd", "", "pushd .; ", ""},
	{"path", "ls > ", "d#/", "f"},
	{"reads", "printf '", `#\n`, `' | while read a; do echo $a; done`},
	{"python", "python3 -c '", "x# = open(\"f#\").read()\n", "'"},
	{"sql", "psql -c '", "DELETE FROM t# WHERE a = 1;", "'"},
	{"assignments", "", "V=# ls; ", ""},
	{"locals", "f() { ", "local v#=x; ", "}; f"},
	{"keys", "declare -A a; ", "a[k#]=x; echo ${a[k#]}; ", ""},
	{"moves", "", "touch a#; mv a# b#; ", ""},
	{"patches", "", "git diff > build/p#; git checkout src; ", ""},
	{"kept copies", "", "cp notes.txt c#; rm notes.txt; mv c# notes.txt; ", ""},
	{"tags", "", "git tag v#; ", "git branch -D spike"},
	{"settings", "", "git config a.b# c; ", ""},
	{"aliases", "", "alias a#=ls; a#; ", ""},
	{"clones", "", "git clone https://example.com/r#; sh scripts/clean.sh; ", ""},
	{"plans", "", "terraform apply p#; ", ""},
	{"arguments", "set --", " a#", "; for a; do shift; done"},
	{"chain", "", "ls f# && ", "ls"},
	{"alternatives", "", "acme # || ", "ls"},
	{"early exits", "", "acme # || exit 1; ", ""},
	{"checks", "", "acme #; [ $? = 0 ] || exit; ", ""},
	{"elifs", "if a; then :; ", "elif acme #; then v=#; ", "fi"},
	{"substitutions", "", "v#=$(echo #); ", ""},
	{"redirections", "ls", " > build/f#", ""},
	{"archive", "tar cf build/a.tar", " f#", ""},
	{"sed", "sed README.md", " -e s/a#/b/", ""},
	{"find", "find", " src/a#", " -name a -delete"},
}

// TestWorkGrowsWithTheInput follows each shape at two sizes, and compares the memory that
// is allocated. Four times the input may take a little over four times that, but not sixteen.
func TestWorkGrowsWithTheInput(t *testing.T) {
	w := unchanging{local(scene.Build(t)), map[string]string{}}
	allocated := func(command string) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		effects := analyze(w, command)
		runtime.ReadMemStats(&after)
		if strings.Contains(targets(effects), "unknown limit") {
			t.Errorf("%.50s is past a limit", command)
		}
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for _, s := range shapes {
		allocated(s.command(1)) // which reads the descriptions
		if growth := allocated(s.command(600)) / allocated(s.command(150)); growth > 7 {
			t.Errorf("%s: four times the input takes %.1f times the memory", s.name, growth)
		}
	}
}

// BenchmarkScaling does the same for time. That of each repeated part should be about the same at both sizes.
func BenchmarkScaling(b *testing.B) {
	w := unchanging{local(scene.Build(b)), map[string]string{}}
	for _, s := range shapes {
		for _, n := range []int{400, 1600} {
			command := s.command(n)
			b.Run(fmt.Sprint(s.name, "/", n), func(b *testing.B) {
				for b.Loop() {
					analyze(w, command)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/part")
			})
		}
	}
}

func BenchmarkLargeWrite(b *testing.B) {
	w := local(scene.Build(b))
	write := call("Write", "file_path", "src/app.go")
	write.Input = write.Input.With("content", call("", "a", strings.Repeat("x := \"y\"\n", 11_000)).Input.Get("a"))
	for b.Loop() {
		analysis.Analyze(b.Context(), write, site.New(w))
	}
}
