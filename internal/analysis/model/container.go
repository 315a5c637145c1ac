package model

import (
	"cmp"
	"path"
	"strings"

	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// container follows docker run: only what is mounted outlives the command.
func (c invocation) container() {
	argv, mounts := c.Wrapped(), c.mounted()
	if entry := c.Values("--entrypoint"); len(entry) > 0 {
		argv = append(c.Args(entry[:1]), argv...)
	}
	variables := c.PassedVariables()
	c.MoveTo(effect.Throwaway)
	c.Vars, c.Mounts, c.Process.Dir = variables, mounts, path.Join("/", c.Value("-w --workdir"))
	c.Wrap(argv)
}

// composeConfig follows docker compose config, which fills in variables and files of them.
func (c invocation) composeConfig() {
	var files []effect.File
	for _, p := range c.Values("--file") {
		files = append(files, c.Resolve(p.Text, true))
	}
	usual := []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}
	if f, ok := c.Nearest(true, usual...); ok && files == nil {
		files = []effect.File{f}
	}
	var shown []value.Value
	if c.Has("--environment") {
		shown = append(shown, c.WholeEnvironment())
	}
	for _, f := range files {
		text := c.Disk.Content(f).String()
		if !c.Has("--no-interpolate") {
			shown = append(shown, c.filledIn(value.Literal(text)))
		}
		for _, word := range strs.Split(text, " \t\r\n\"'[],") {
			if isDotenv(effect.File{Path: "/" + word}) && !strings.Contains(word, ":") &&
				!c.Has("--no-env-resolution") {
				shown = append(shown, c.Read(path.Join(effect.Native(path.Dir(f.Path)), word)))
			}
		}
	}
	c.Output(value.Opaque(shown...))
}

// mounted returns the mounts that can be written to, or that hold secrets.
func (c invocation) mounted() []process.Mount {
	var mounts []process.Mount
	add := func(source, inside string, readOnly bool) {
		volume := effect.File{Path: path.Clean(inside), Remote: "the volume " + source}
		m := process.Mount{Inside: volume.Path, Outside: volume}
		if strings.ContainsAny(source, "/."+effect.Hole) {
			m.Outside = c.Resolve(source, true)
		}
		if source != "" && inside != "" && (!readOnly || c.Site.IsSecret(m.Outside)) {
			mounts = append(mounts, m)
		}
	}
	for _, volume := range c.Values("-v --volume") {
		source, rest, _ := strings.Cut(volume.Text, ":")
		inside, mode, _ := strings.Cut(rest, ":")
		add(source, inside, mode == "ro")
	}
	for _, m := range c.Values("--mount") {
		keys := map[string]string{}
		for pair := range strings.SplitSeq(m.Text, ",") {
			key, text, _ := strings.Cut(pair, "=")
			keys[key] = text
		}
		_, readOnly := keys["readonly"]
		add(cmp.Or(keys["source"], keys["src"]), cmp.Or(keys["target"], keys["dst"], keys["destination"]), readOnly)
	}
	return mounts
}
