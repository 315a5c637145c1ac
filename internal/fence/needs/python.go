package needs

import (
	"os"
	"path"
	"slices"

	"example.com/pawl/internal/effect"
)

// addEnvironments opens each Python environment outside the project that a command runs from, has
// activated, or is pointed at. Wherever it lies, it holds installed packages, as a tool's folder does.
func (n *needs) addEnvironments(c *effect.Command) {
	words := c.Words
	if c.Line != nil {
		words = slices.Concat(words, c.Line.Env)
	}
	for _, dir := range n.outsidePaths(words, workDir(c)) {
		if path.Base(path.Dir(dir)) == "bin" { // as in ENV/bin/pip
			dir = path.Dir(path.Dir(dir))
		}
		if dir = n.site.Follow(dir, true); isEnvironment(dir) {
			// Not all of it: `python -m venv .` makes an environment of a folder that holds work too.
			add(&n.Trees, effect.QuoteGlob(dir)+"/{bin,lib,lib64,include,share,etc,conda-meta}")
		}
	}
}

func isEnvironment(dir string) bool {
	return slices.ContainsFunc([]string{"/pyvenv.cfg", "/conda-meta"}, func(marker string) bool {
		_, err := os.Stat(dir + marker)
		return err == nil
	})
}
