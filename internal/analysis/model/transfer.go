package model

import (
	"strings"

	"example.com/pawl/internal/analysis/lang/database"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// socket follows nc and its like.
func (c invocation) socket() {
	database.SendToCache(c.Process, c.Stdin())
	c.ActAsDescribed()
}

// transfer follows the uploads among the commands of sftp, ftp and lftp.
func (c invocation) transfer() {
	script := value.Join(append(c.Args(c.Values("--execute")), c.Input()...), "\n").String()
	server := effect.Request{Host: "the server behind " + c.Name}
	if hosts := c.At("connects"); len(hosts) > 0 {
		server = effect.ParseURL(hosts[0].Text)
		c.Connect(server)
	}
	for _, line := range strs.Split(script, "\n;") {
		words := value.Literals(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(line)))
		if len(words) < 2 || !c.Record.Spend(len(line)) {
			continue
		}
		verb, paths := strings.TrimLeft(words[0].Text, "-@"), value.OperandsOf(words[1:])
		switch {
		case len(paths) == 0:
		case verb == "lcd":
			c.Process.Dir = c.Resolve(c.ToolPath(paths[0].Text), true).Named
		case verb == "mput":
			c.upload(paths, server)
		case strs.OneOf(verb, "put reput send append"),
			verb == "mirror" && strs.AnyOf(value.Texts(words), "-R --reverse"):
			c.upload(paths[:1], server)
		}
	}
}

// upload sends the files that each pattern matches.
func (c invocation) upload(patterns []value.Value, server effect.Request) {
	for i, pattern := range patterns {
		patterns[i].Text = c.ToolPath(pattern.Text)
	}
	for _, p := range c.Globs(patterns) {
		c.Send(c.Pack(p.Text, nil), server)
	}
}
