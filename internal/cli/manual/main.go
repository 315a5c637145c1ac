// Command manual writes pawl's shell completions and man pages for a release,
// under DIR/completions and DIR/man.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"example.com/pawl/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIR")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(dir string) error {
	completions, man := filepath.Join(dir, "completions"), filepath.Join(dir, "man")
	for _, d := range []string{completions, man} {
		// A page of a command that is gone must not be shipped.
		if err := errors.Join(os.RemoveAll(d), os.MkdirAll(d, 0o755)); err != nil {
			return err
		}
	}
	root := cli.Tree()
	return errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(completions, "pawl.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_pawl")),
		root.GenFishCompletionFile(filepath.Join(completions, "pawl.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "pawl.ps1")),
		writePages(root, man),
	)
}

// writePages writes the page of a command and of each one below it.
func writePages(cmd *cobra.Command, dir string) error {
	escapeHelp(cmd)
	cmd.DisableAutoGenTag = true
	var page bytes.Buffer
	zip := gzip.NewWriter(&page)
	header := &doc.GenManHeader{Source: "Pawl", Manual: "Pawl manual"}
	if err := errors.Join(doc.GenMan(cmd, header, zip), zip.Close()); err != nil {
		return err
	}
	name := strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1.gz"
	if err := os.WriteFile(filepath.Join(dir, name), page.Bytes(), 0o644); err != nil {
		return err
	}
	for _, sub := range cmd.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		if err := writePages(sub, dir); err != nil {
			return err
		}
	}
	return nil
}

// escapeHelp keeps help text as it is written: the generator reads it as
// Markdown, which would lose the marks in mcp__billing__* or <id>.
func escapeHelp(cmd *cobra.Command) {
	cmd.Long = escape(cmd.Long)
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(f)
		f.Usage = escape(usage)
	})
}

// escape leaves code spans and indented lines alone, as Markdown does.
func escape(text string) string {
	marks := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "[", `\[`)
	var b strings.Builder
	inSpan := false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "\t") {
			b.WriteString("    " + line)
			continue
		}
		for part := range strings.SplitAfterSeq(line, "`") {
			if !inSpan {
				part = marks.Replace(part)
			}
			b.WriteString(part)
			inSpan = inSpan != strings.HasSuffix(part, "`")
		}
	}
	return b.String()
}
