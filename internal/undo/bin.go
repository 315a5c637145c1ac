package undo

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"

	"example.com/pawl/internal/undo/tree"
)

// emptyBin saves what is in a call's bin, and notes its loss among the changes that the call has made.
func (t *transaction) emptyBin(ctx context.Context, c *openCall, enough func() bool) error {
	if _, err := os.Lstat(c.bin); err != nil {
		return nil //nolint:nilerr // nearly every call leaves none
	}
	bin := Physical(c.bin)
	binned, err := t.statesAt(ctx, Target{Path: bin, Recursive: true}, enough)
	if err != nil {
		return err
	}
	var changes []tree.Change
	for link, before := range binned {
		path := strings.TrimPrefix(link, bin)
		if _, watched := c.watchOf(path); path == "" || watched || c.names(path) {
			continue // it was saved before the call
		}
		now, err := t.statesAt(ctx, Target{Path: path}, enough)
		if err != nil {
			return err
		}
		if after := now[path]; before.Kind != tree.Dir || after.Kind == tree.Absent {
			changes = append(changes, tree.Change{Path: path, Before: before, After: after})
		}
	}
	if err := c.note(frameOfSeen(tree.Net(changes))); err != nil {
		return err
	}
	return os.RemoveAll(bin)
}

// statesAt saves a target, and returns the state of each path in it.
func (t *transaction) statesAt(ctx context.Context, target Target, enough func() bool) (map[string]tree.State, error) {
	options := t.targetOptions(ctx, target, enough)
	options.Ignore = nil // a bin lies in Pawl's state
	ix := tree.New(target.Path)
	if _, err := ix.Scan(ctx, options); err != nil {
		return nil, fmt.Errorf("cannot save %s: %w", target.Path, err)
	}
	return maps.Collect(ix.All()), nil
}
