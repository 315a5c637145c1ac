//go:build unix

package analysis_test

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/world"
)

// The words are made of pieces that cannot join into a command or a redirection.
var (
	preamble = `a='x y'; e=; p=dir/f.tar.gz; s='  l  r '; g='*.txt'; v=(1 'b c' ''); unset u; set -- 'p q' r; `
	pieces   = strings.Fields(`
		x dir/ . - = , \* \$a \\ \" '' "" 'q' '$a' '*' "\$" "\x" "'" $'\t' $'\x41\101'
		${a} "$a" ${e} "$e" ${s} "$s" ${u} "${u}" ${g} "$g" ${1} "$2" ${3} $@ "$@" $* "$*" "x$@y" ${#}
		${v[1]} "${v[@]}" ${v[@]} "${v[*]}" ${#v[@]} "${v[@]:1}" "${@:2}" ${#a}
		${u:-d} ${e:-$a} "${e:-$a}" ${e-d} ${a:+"$s"} ${u:+z} "${e:+z}" ${u:-'i'}
		${p#*.} ${p##*.} ${p%.*} ${p%%.*} ${p%/*} ${p/f/g} ${p//./_} ${p:4} ${p:1:2} ${a^^}
		{m,n} {,o} {1..3} {08..10} {c..a} {k} {m,{n,o}p}
		* ? *.txt [ab]* [!a]* .* dir/* */ "dir"/*
		$(echo⎵$a) "$(echo⎵"$s")" $(printf⎵'%s\n'⎵1⎵2) $(basename⎵$p) $(dirname⎵$p) \⎵
		"⎵" ${u:-i⎵j}`)
)

func randomWords(r *rand.Rand) string {
	words := make([]string, 1+r.IntN(3))
	for i := range words {
		if r.IntN(12) == 0 {
			words[i] = "~/"
		}
		for range 1 + r.IntN(3) {
			words[i] += pieces[r.IntN(len(pieces))]
		}
	}
	// Bash reads ** as *, and the analysis reads it as Zsh does.
	return strings.NewReplacer("⎵", " ", "**", "*").Replace(strings.Join(words, " "))
}

// TestExpansionAgreesWithBash has a function print its arguments in Bash, and
// compares them with those that the analysis finds.
func TestExpansionAgreesWithBash(t *testing.T) {
	t.Parallel()
	const cases = 3000
	bash, err := exec.LookPath("bash")
	if err != nil || exec.Command(bash, "-c", "shopt -s globskipdots").Run() != nil {
		t.Skip("needs Bash 5.2 or later")
	}
	dir := t.TempDir()
	scene.Write(t, dir, map[string]string{"a.txt": "", "b c.txt": "", ".hidden": "", "dir/f": "", "dir/x": "", "x": ""})
	r := rand.New(rand.NewPCG(1, 2))
	commands := make([]string, cases)
	for i := range commands {
		commands[i] = "show " + randomWords(r)
	}
	cmd := exec.Command(bash, "--norc")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "LC_ALL=C", "PATH=/usr/bin:/bin"}
	cmd.Stdin = strings.NewReader(`show() { for w; do printf '%s\1' "$w"; done; printf '\2'; }; ` + preamble + "\n" +
		strings.Join(commands, "\n"))
	output, err := cmd.Output()
	answers := strings.Split(string(output), "\x02")
	if err != nil || len(answers) != cases+1 {
		t.Fatalf("bash gave %d answers: %v", len(answers)-1, err)
	}
	w := &world.Local{HomeDir: dir, ProjectDir: dir, ShellPath: bash}
	for i, command := range commands {
		want := strings.Split(answers[i], "\x01")
		effects := slices.DeleteFunc(analyze(w, preamble+command),
			func(e effect.Effect) bool { return e.Kind != effect.Runs })
		if got := effects[len(effects)-1].Command.Words[1:]; !slices.Equal(got, want[:len(want)-1]) {
			t.Errorf("%s\n got %q\nwant %q", command, got, want[:len(want)-1])
		}
	}
}
