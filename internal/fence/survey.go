package fence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/pawl/internal/paths"
)

// A survey lists what in the home can only be found by looking: the credentials that
// are known by their name alone, such as another repository's .env, and the hidden
// folders that are repositories. Looking is slow, so the result is stored.
type survey struct {
	secrets, repositories []string
}

// The limits of a survey. It goes to the nearest folders first.
const (
	surveyDepth   = 4 // of the folders, counted from the home
	surveyFolders = 3000
	surveySecrets = 200
	surveyAge     = time.Minute
)

func surveyFile(state string) string { return filepath.Join(state, "fence", "survey") }

// loadSurvey returns the stored survey, and makes one if there is none.
func loadSurvey(home, state string) (s survey) {
	data, _ := os.ReadFile(surveyFile(state))
	err := decode(data, func(key string, values []string) bool {
		switch key {
		case "secrets":
			s.secrets = values
		case "repositories":
			s.repositories = values
		}
		return !slices.ContainsFunc(values, func(path string) bool { return !strings.HasPrefix(path, home+"/") })
	})
	if err != nil {
		return makeSurvey(home, state)
	}
	return s
}

// RefreshSurvey looks through the home again, unless that was done a moment ago. It
// is for when a command has ended and nobody is waiting.
func RefreshSurvey(home, state string) {
	info, err := os.Stat(surveyFile(state))
	if err == nil && time.Since(info.ModTime()).Abs() > surveyAge {
		makeSurvey(resolve(home), state)
	}
}

func makeSurvey(home, state string) (s survey) {
	queue := []string{"~"}
	for i := 0; i < len(queue) && i < surveyFolders; i++ {
		dir := queue[i]
		entries, _ := os.ReadDir(home + dir[1:])
		for _, entry := range entries {
			path := dir + "/" + entry.Name()
			isFile := entry.Type()&(os.ModeDir|os.ModeSymlink) == 0
			switch {
			case entry.Name() == ".git" && isHiddenRepository(dir):
				s.repositories = append(s.repositories, home+dir[1:])
			case entry.IsDir() && isWorthSurveying(path):
				queue = append(queue, path)
			case isFile && len(s.secrets) < surveySecrets && holdsSecret(path, home):
				s.secrets = append(s.secrets, home+path[1:])
			}
		}
	}
	// If it cannot be stored, the next command makes its own.
	_ = WriteFile(surveyFile(state), encode(func(e *encoder) {
		e.line("secrets", s.secrets...)
		e.line("repositories", s.repositories...)
	}))
	return s
}

func isHiddenRepository(dir string) bool {
	return strings.HasPrefix(dir, "~/.") && dir != "~/.config" && !slices.Contains(strings.Fields(toolClones), dir[2:])
}

// isWorthSurveying leaves out build output, and all but the top of tools' folders.
func isWorthSurveying(dir string) bool {
	depth := strings.Count(dir, "/")
	switch {
	case paths.Output.Has(dir) || paths.Temporary.Has(dir) || paths.Secret.Has(dir):
		return false
	case strings.HasPrefix(dir, "~/.config/"):
		return depth == 2
	case strings.Contains(dir, "/."), dir == "~/Library":
		return depth == 1 && dir != "~/Library"
	}
	return depth <= surveyDepth && !paths.IgnoredOutput.Has(dir)
}

func holdsSecret(path, home string) bool {
	if strings.HasPrefix(path, "~/.") && strings.Count(path, "/") == 1 {
		return false // every plan names these
	}
	if paths.Doubtful.Has(path) {
		return hasSecretText(home + path[1:])
	}
	return paths.IsSecret(path) && !strings.HasSuffix(path, "/debug.keystore") // Android's has a public password
}
