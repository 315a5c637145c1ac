// Package model has Go code for the programs that a description cannot say enough about.
// A model sees its command line and its process, and nothing of the shell that started it.
package model

import (
	"example.com/pawl/internal/analysis/invoke"
	"example.com/pawl/internal/analysis/model/git"
)

// Named returns the code that a description's key "model" names, or nil.
func Named(name string) invoke.Model {
	for i := range models {
		if m := &models[i]; m.name == name {
			return func(c *invoke.Invocation) { m.follow(invocation{c}) }
		}
	}
	return nil
}

// An invocation has the models as its methods.
type invocation struct{ *invoke.Invocation }

// models is an array and no map, so that nothing is built when the program starts.
var models = [...]struct {
	name   string
	follow func(invocation)
}{
	{"after-dashes", invocation.afterDashes},
	{"awk", invocation.awk},
	{"cat", invocation.cat},
	{"chmod", invocation.chmod},
	{"compose-config", invocation.composeConfig},
	{"compress", invocation.compress},
	{"container", invocation.container},
	{"copy", invocation.copyFiles},
	{"create", invocation.scaffold},
	{"curl", invocation.curl},
	{"cut", invocation.cut},
	{"decode", invocation.decode},
	{"each-command", invocation.eachCommand},
	{"echo", invocation.echo},
	{"env", invocation.env},
	{"envsubst", invocation.envsubst},
	{"fd", invocation.fd},
	{"fetch-and-run", invocation.fetchAndRun},
	{"find", invocation.find},
	{"forge-api", invocation.forgeAPI},
	{"git", invocation.git},
	{"grep", invocation.grep},
	{"httpie", invocation.httpie},
	{"jq", invocation.jq},
	{"just", invocation.just},
	{"link", invocation.link},
	{"list", invocation.listFiles},
	{"make", invocation.make},
	{"mkdir", invocation.mkdir},
	{"mktemp", invocation.mktemp},
	{"move", invocation.moveFiles},
	{"one-liner", invocation.oneLiner},
	{"package-script", invocation.packageScript},
	{"parallel", invocation.parallel},
	{"patch", invocation.applyPatch},
	{"path", invocation.pathName},
	{"printenv", invocation.printenv},
	{"printf", invocation.printf},
	{"ps", invocation.ps},
	{"python", invocation.python},
	{"rmdir", invocation.rmdir},
	{"robocopy", invocation.robocopy},
	{"run-in-project", invocation.runInProject},
	{"sed", invocation.sed},
	{"set-scripts", invocation.setScripts},
	{"socket", invocation.socket},
	{"tar", invocation.tar},
	{"tee", invocation.tee},
	{"terraform", invocation.terraform},
	{"tr", invocation.tr},
	{"transfer", invocation.transfer},
	{"truncate", invocation.truncate},
	{"unzip", invocation.unzip},
	{"wget", invocation.wget},
	{"workspace", invocation.inWorkspace},
	{"xargs", invocation.xargs},
	{"zip", invocation.zip},
}

func (c invocation) git() {
	git.Follow(c.Invocation, git.FileModels{Move: c.moveFiles, Patch: c.applyPatch})
}
