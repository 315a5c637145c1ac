//go:build !linux && !darwin

package launch

import (
	"errors"

	"example.com/pawl/internal/fence"
)

func isScript([]string) bool { return false }

func serveFence([]string) {}

func run(*fence.Job, fence.Prefix) error {
	return errors.New("there is a fence only on Linux and macOS")
}
