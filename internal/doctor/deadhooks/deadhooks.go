// Package deadhooks holds projects whose hooks do nothing. The doctor's own
// tests diagnose them, and its end-to-end tests play them to the real client.
package deadhooks

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed cases.txtar
var archive []byte

// A Case is one such project.
type Case struct {
	Name    string
	Kind    string // of the fault that the doctor must find
	Fixable bool
	Refund  bool // the hook is about a refund, not a command

	files []txtar.File
}

// All returns every case.
func All() (cases []Case) {
	for _, file := range txtar.Parse(archive).Files {
		parts := strings.SplitN(file.Name, "/", 3)
		if name := parts[0] + "/" + parts[1]; len(cases) == 0 || cases[len(cases)-1].Name != name {
			cases = append(cases, Case{
				Name: name, Kind: parts[0], Fixable: !strings.HasSuffix(name, "-by-hand"),
				Refund: strings.HasSuffix(name, "-refund"),
			})
		}
		last := &cases[len(cases)-1]
		last.files = append(last.files, txtar.File{Name: parts[2], Data: file.Data})
	}
	common, cases := cases[0], cases[1:]
	for i := range cases {
		cases[i].files = slices.Concat(common.files, cases[i].files)
	}
	return cases
}

// Write creates the case's files. In them, <CR> stands for a carriage return.
func (c Case) Write(home, project string) error {
	for _, file := range c.files {
		path, text := filepath.Join(project, file.Name), strings.ReplaceAll(string(file.Data), "<CR>", "\r")
		if rest, ok := strings.CutPrefix(file.Name, "~/"); ok {
			path = filepath.Join(home, rest)
		}
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") && filepath.Ext(path) != ".plain" {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			return err
		}
	}
	return nil
}
