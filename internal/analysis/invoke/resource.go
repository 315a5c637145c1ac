package invoke

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// server returns text that two commands share only if they reach the same server.
func (c *Invocation) server() string {
	env := slices.Sorted(slices.Values(c.Env))
	return strings.Join(slices.Concat([]string{"@" + c.Remote}, env, value.Texts(c.At("server"))), " ")
}

// track follows the resources that the description says are made and removed.
func (c *Invocation) track() {
	kind := c.Setting("resource")
	if kind == "" || slices.ContainsFunc(value.Texts(c.At("server")), effect.HasHole) {
		return
	}
	server, removed := c.server(), c.At("removes")
	for _, name := range c.At("makes") {
		c.Disk.Create(disk.Resource{Server: server, Kind: kind, Name: name.Text})
	}
	c.Effect().Disposable = len(removed) > 0 &&
		!slices.ContainsFunc(removed, func(name value.Value) bool {
			return !c.Disk.HasCreated(disk.Resource{Server: server, Kind: kind, Name: name.Text})
		})
}
