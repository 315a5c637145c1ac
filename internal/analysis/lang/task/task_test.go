package task

import (
	"strings"
	"testing"
)

type story struct{ text, args, want string }

var makefiles = []story{
	{"\ufeff.PHONY: a\r\na: b # c\r\n\t@echo a\r\n\r\nb:\r\n\t-rm b\r\nc:\r\n\trm c", "", "rm b; echo a"},
	{"a:\n\techo a\n.DEFAULT_GOAL := b\nb: ; echo $@", "", "echo b"},
	{"a:\n\techo a", "missing", ""},
	{"D ?= dist\nE := $(D)/e\nE += f\nclean:\n\t$(RM) -r ${E} $$HOME $(OUT)", "clean D=x",
		"rm -f -r x/e f $HOME ${OUT}"},
	{"S = a.c b.c\nx:\n\trm $(S:.c=.o) $(addprefix o/,$(S)) $(shell pwd) $(word 1,a)", "x",
		"rm a.o b.o o/a.c o/b.c $(pwd) ${unknown}"},
	{"x:\n\t$(foreach d,a b,rm $(d);)\n\t$(MAKE) -C s \\\n\t y", "x", "rm a; rm b;; make -C s \\\n\t y"},
	{"E = dev\nx:\nifeq ($(E),prod)\n\techo p\nelse\n\techo d\nendif", "x", "echo d"},
	{"x:\nifeq ($(E),prod)\n\techo p\nelse\n\techo d\nendif", "x", "echo p; echo d"},
	{"define wipe\nrm $(1)\nls\nendef\nx:\n\t$(call wipe,a)", "x", "rm a; ls"},
	{"drop-%:\n\tdropdb $*", "drop-app", "dropdb app"},
	{"include more\na: a more", "a", "echo more"},
	{".ONESHELL:\nx: D = a\nx:\n\tcd $(D)\n\trm b", "x", "cd a\nrm b"},
}

var justfiles = []story{
	{"# c\nd := 'a' / \"b\"\n[private]\n@x: y\n  rm {{ d }}\n\ny:\n  -ls", "", "ls; rm a/b"},
	{"alias r := rm\nrm p q='b:c' *z: (log p)\n\trm {{p}} {{q}} {{z}}\nlog m:\n\techo {{m}}", "r a",
		"echo a; rm a b:c "},
	{"d := 'a'\nx:\n  rm {{d}} {{env('HOME')}} {{`pwd`}} {{uuid()}}", "d=b x", "rm b ${HOME} $(pwd) ${unknown}"},
	{"x:\n  #!/usr/bin/env python3\n  if a:\n    b()", "x",
		"/usr/bin/env python3 <<'END_OF_RECIPE'\nif a:\n  b()\nEND_OF_RECIPE"},
	{"import 'more'\nx: x more", "x", "echo more"},
}

func open(path string) (string, bool) { return "more:\n\techo more\n", path == "more" }

func check(t *testing.T, read func(string, []string, Open) ([]string, error), stories []story) {
	t.Helper()
	for _, s := range stories {
		commands, err := read(s.text, strings.Fields(s.args), open)
		if got := strings.Join(commands, "; "); err != nil || got != s.want {
			t.Errorf("%s\n got %q, %v\nwant %q", s.text, got, err, s.want)
		}
	}
}

func makeAlone(text string, args []string, open Open) ([]string, error) {
	return Make(text, args, nil, open)
}

func TestMake(t *testing.T) { check(t, makeAlone, makefiles) }
func TestJust(t *testing.T) { check(t, Just, justfiles) }

func TestScripts(t *testing.T) {
	const manifest = `{"scripts": {"prea": "1", "a": "2", "posta": "3", "preb": "4"}}`
	read := func(text string, args []string, _ Open) ([]string, error) { return Scripts(text, args[0], args[1:]) }
	check(t, read, []story{{"\ufeff" + manifest, "a it's", `1; 2 'it'"'"'s'; 3`}, {manifest, "b", ""}})
	if _, err := Scripts("{", "a", nil); err == nil {
		t.Error("broken JSON gave no error")
	}
}

func TestEndlessDefinitionsAreRefused(t *testing.T) {
	if _, err := makeAlone("A = $(A) $(A)\nx:\n\t$(A)", nil, nil); err == nil {
		t.Error("Make: no error")
	}
	if _, err := Just("a := a + a\nx:\n  {{a}}", nil, nil); err == nil {
		t.Error("Just: no error")
	}
}

func FuzzReaders(f *testing.F) {
	for _, s := range append(makefiles, justfiles...) {
		f.Add(s.text, s.args)
	}
	f.Fuzz(func(t *testing.T, text, args string) {
		for _, read := range []func(string, []string, Open) ([]string, error){makeAlone, Just} {
			if commands, err := read(text, strings.Fields(args), open); err != nil && commands != nil {
				t.Errorf("both commands and an error: %v", err)
			}
		}
	})
}
