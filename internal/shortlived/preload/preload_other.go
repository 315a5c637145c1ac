//go:build !linux

package preload

import "errors"

// Program always fails, since only Linux can be asked.
func Program(string) error { return errors.ErrUnsupported }
