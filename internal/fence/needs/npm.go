package needs

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/fence"
)

// npmInstalls are the subcommands of npm that fill node_modules.
const npmInstalls = `install ci uninstall update dedupe prune`

// npmDetours are the settings with which npm would run other code than scripts, run those
// with another shell, or write elsewhere than in the project and its cache.
const npmDetours = `script-shell git global location logs-dir userconfig globalconfig`

// installs returns [fence.Grant.Installs]. Beside npm, the command may do only what is
// plain to see and stays in the project, as in `rm -rf node_modules && npm ci | tail`.
func (n *needs) installs() []string {
	var npm *effect.Command
	for i := range n.report.Effects {
		if e := &n.report.Effects[i]; npm == nil && e.Kind == effect.Runs && isNpmInstall(e.Command) {
			npm = e.Command
		}
	}
	if npm == nil || len(n.Stops) > 0 || !n.inProject(workDir(npm)) || npm.Line.Has("-g") {
		return nil
	}
	needsSupervisor := func(e effect.Effect) bool { return !isScriptOf(e.Command, npm) && !n.isPlain(&e, npm) }
	isOthers := func(gap effect.Gap) bool { return gap.Command != npm && !isScriptOf(gap.Command, npm) }
	settings := n.npmSettings(npm)
	isSet := func(name string) bool { return settings[name] != "" }
	if slices.ContainsFunc(n.report.Effects, needsSupervisor) || slices.ContainsFunc(n.report.Gaps, isOthers) ||
		slices.ContainsFunc(strings.Fields(npmDetours), isSet) {
		return nil
	}
	cache := strings.Replace(cmp.Or(settings["cache"], "~/.npm"), "~", n.site.Home(), 1)
	if !path.IsAbs(cache) {
		cache = path.Join(npm.Dir, cache)
	}
	return []string{n.site.Follow(workDir(npm), true), n.site.Follow(cache, true)}
}

func isNpmInstall(c *effect.Command) bool {
	return c.Program == "npm" && c.Line != nil && slices.Contains(strings.Fields(npmInstalls), c.Line.Command) &&
		isInstalled(c) && !c.Altered && !c.InScript && !slices.ContainsFunc(c.Words, effect.HasHole)
}

func isScriptOf(c, npm *effect.Command) bool {
	return c != nil && c.Parent != nil && (c.Parent == npm || isScriptOf(c.Parent, npm))
}

// isPlain reports whether an effect is npm's own start, or one that a supervisor would have no say on.
func (n *needs) isPlain(e *effect.Effect, npm *effect.Command) bool {
	switch c := e.Command; {
	case e.Inert || e.Path == "/dev/null":
		return true
	case e.Kind == effect.Runs:
		isLocal := c.Reach == program.Looks || c.Reach == program.Changes
		return c == npm || isLocal && !isUnseen(e) && c.Program != "git" // which runs what a repository's settings name
	case e.Kind == effect.Reads || e.Kind == effect.Writes || e.Kind == effect.Deletes:
		inside := e.Known() && n.inProject(path.Dir(e.Path))
		return inside && (!e.Recursive || e.Kind == effect.Deletes)
	}
	return false
}

// npmSettings returns the settings that npm would find in its files, its variables and its options.
func (n *needs) npmSettings(npm *effect.Command) map[string]string {
	settings := map[string]string{}
	set := func(assignment string) {
		name, value, _ := strings.Cut(assignment, "=")
		name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
		settings[name] = cmp.Or(strings.Trim(value, " \t\r\n\"'"), "true")
	}
	for _, dir := range [...]string{n.site.Home(), n.site.Project(), workDir(npm)} {
		text, _ := fence.ReadSmall(dir + "/.npmrc")
		for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
			set(line)
		}
	}
	const prefix = "npm_config_"
	for _, variable := range slices.Concat(os.Environ(), npm.Line.Env) {
		if strings.HasPrefix(strings.ToLower(variable), prefix) {
			set(variable[len(prefix):])
		}
	}
	for i, word := range npm.Words {
		if option, ok := strings.CutPrefix(word, "--"); ok {
			if !strings.Contains(option, "=") && i+1 < len(npm.Words) {
				option += "=" + npm.Words[i+1]
			}
			set(option)
		}
	}
	return settings
}
