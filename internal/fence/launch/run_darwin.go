package launch

import (
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/seatbelt"
)

func isScript([]string) bool { return false }

func serveFence([]string) {}

// run returns only if it fails.
func run(job *fence.Job, _ fence.Prefix) error {
	fence.RefreshSurvey(job.Home, job.State)
	plan, err := fence.NewPlan(job)
	if err != nil {
		return err
	}
	profile, err := seatbelt.Profile(plan)
	if err != nil {
		return err
	}
	job.Store(fence.Report{Held: fence.HeldBySeatbelt})
	return replace(append([]string{seatbelt.Program, "-p", profile}, job.Argv...))
}
