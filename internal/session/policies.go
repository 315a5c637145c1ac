package session

import (
	"strconv"
	"strings"
)

// policies is the journal of the folders whose own pawl.toml applied to a call.
// Each line is the call's id, a tab and the folder, both quoted.
func (s Session) policies() journal { return s.journal(policiesFolder) }

// NotePolicyFolders records the folders whose policies applied to a call, so that
// they also see its result and the end of the turn.
func (s Session) NotePolicyFolders(callID string, folders []string) {
	var lines strings.Builder
	for _, folder := range folders {
		lines.WriteString(strconv.Quote(callID) + "\t" + strconv.Quote(folder) + "\n")
	}
	s.policies().append(lines.String())
}

// PolicyFoldersOf returns the folders that were noted for a recent call.
func (s Session) PolicyFoldersOf(callID string) []string {
	return folders(s.policies().read(wholeJournal, callWindow), strconv.Quote(callID))
}

// PolicyFolders returns the folders that were noted for any call. It may repeat them.
func (s Session) PolicyFolders() []string {
	return folders(s.policies().read(wholeJournal, wholeJournal), "")
}

// folders returns the folders in those of the lines that have the prefix.
func folders(lines, prefix string) []string {
	var found []string
	for line := range strings.SplitSeq(lines, "\n") {
		_, quoted, _ := strings.Cut(line, "\t")
		if folder, err := strconv.Unquote(quoted); err == nil && strings.HasPrefix(line, prefix) {
			found = append(found, folder)
		}
	}
	return found
}
