package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	claude "example.com/pawl/internal/client/claude/setup"
	"example.com/pawl/internal/install"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/tamper"
)

// site returns the machine and the project that holds the working directory.
func (a *app) site() (install.Site, error) {
	l, err := a.layout()
	return install.Site{Layout: l, Getenv: os.Getenv}, err
}

// configChangeCommand is for pawl-hook; see [tamper.Command].
func configChangeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    tamper.Command + " PROJECT FILE PROGRAM",
		Hidden: true,
		Args:   cobra.ExactArgs(3),
		RunE: func(_ *cobra.Command, args []string) error {
			l, err := layout.New(args[0])
			if err != nil {
				return err
			}
			if harm := claude.Weakened(install.Site{Layout: l, Getenv: os.Getenv}, args[1], args[2]); harm != nil {
				_, err = fmt.Fprintln(a.stdout, harm)
			}
			return err
		},
	}
}
