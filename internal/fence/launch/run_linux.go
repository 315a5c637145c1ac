package launch

import (
	"os"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/keeper"
)

// isScript reports whether an installer in a fence has started this program as its shell.
func isScript(args []string) bool {
	return len(args) == 3 && args[1] == "-c" && os.Getenv(keeper.AddressVariable) != ""
}

// serveFence ends or replaces the process if it is a part of a fence that has been started.
func serveFence(args []string) {
	switch {
	case len(args) > 2 && args[1] == keeper.Flag:
		os.Exit(keeper.Main(args[2:]))
	case isScript(args):
		refuse(keeper.RunScript(args[2]))
	}
}

// run returns only if it fails.
func run(job *fence.Job, prefix fence.Prefix) error {
	if job.Mode == fence.Looking {
		plan, err := fence.NewPlan(job)
		if err != nil {
			return err
		}
		if !plan.WatchReads {
			return keeper.Exec(job, plan)
		}
	}
	status, report, err := keeper.Run(job, !prefix.NoMounts)
	if err != nil {
		return err
	}
	if !prefix.Quiet {
		_, _ = os.Stderr.WriteString(fence.Note(report.Blocks)) // there is nowhere else to say it
	}
	keeper.Exit(status)
	return nil
}
